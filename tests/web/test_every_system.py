import re
from itertools import cycle
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.slow import every_system
from tests.web.fight import button, dialog, entry
from turnlog import commands
from turnlog.v1 import turn_pb2
from turnlog.v1.combatant_pb2 import VISIBILITY_HIDDEN
from turnlog.v1.system_pb2 import FIELD_TYPE_BOOLEAN, FIELD_TYPE_CHOICE
from turnlog_service.rulesets import registry as rulesets
from turnlog_service.systems import registry

CAST = (
    entry("Ash", player_character=True),
    entry("Bree", player_character=True),
    entry("Ogre"),
    entry("Lurker", visibility=VISIBILITY_HIDDEN),
)


def fill_in(form, fields, sample):
    """Enters one of the system's own sample declarations, knowing only the form's description."""
    for field in (field for field in fields if field.name in sample):
        value = sample[field.name]
        need = field.only_if
        if need.values and need.field not in sample and "" not in need.values:
            fill_in(form, fields, {need.field: need.values[0]})
        control = form.get_by_label(field.label, exact=True)
        chips = form.get_by_role("group", name=field.label, exact=True)
        if field.type == FIELD_TYPE_BOOLEAN:
            control.set_checked(value)
        elif field.type != FIELD_TYPE_CHOICE:
            control.fill(str(value))
        elif chips.count():
            labels = {choice.id: choice.label for choice in field.choices}
            for choice in value if field.repeated else [value]:
                button(chips, labels[choice]).press("Enter")
        else:
            control.select_option(value)


def answer(page, view, prompt, fields, samples):
    """By keyboard, since a spot that was just clicked takes no other click for a moment."""
    page.bring_to_front()
    panel = page.get_by_role("region", name="What to do")
    name = next((who.sheet.name for who in view.combatants if who.id in prompt.combatant_ids), "")
    if prompt.kind == turn_pb2.PROMPT_KIND_DECLARE:
        button(panel.get_by_role("group", name=f"{name} declares"), re.compile("…$")).press("Enter")
        fill_in(dialog(page), fields, next(samples))
        target = button(page, f"Declare for {name}")
    elif prompt.kind == turn_pb2.PROMPT_KIND_TURN:
        target = button(panel.get_by_role("group", name=f"Turn of {name}"), "End turn")
    else:
        buttons = panel.get_by_role("group", name=prompt.text, exact=True).first
        if prompt.kind == turn_pb2.PROMPT_KIND_ROLL:
            target = button(buttons, "Roll").or_(button(panel.locator(".rolls > .row"), "Roll"))
        else:
            target = button(buttons, prompt.options[0].label if prompt.options else re.compile("Start|Move"))
    target.press("Enter")


def drawn(page, revision):
    """The page's order, headline and whole markup once it shows a revision, in one call to the browser."""
    return page.locator(f'[data-revision="{revision}"]').evaluate(
        """board => [
            [...board.querySelectorAll(".timeline > li")].map(slot => [
                slot.querySelector(".label").textContent,
                [...slot.querySelectorAll(".name")].map(name => name.textContent),
                slot.hasAttribute("aria-current"),
            ]),
            board.querySelector(".headline").textContent,
            document.documentElement.outerHTML,
        ]"""
    )


def order_of(view):
    names = {who.id: who.sheet.name for who in view.combatants}
    return [
        [slot.label, [names[place.combatant_id] for place in slot.places], slot.id == view.active_slot_id]
        for slot in view.slots
    ]


# One system with declarations, one with fixed places, and one that picks as it goes.
@pytest.fixture(params=every_system(quick=["adnd2e", "dnd5e", "popcorn"]))
def system_id(request):
    return request.param


def test_three_browsers_play_two_rounds_and_a_grpc_watcher_agrees(new_fight, owner, system_id):
    fight = new_fight(system_id, cast=CAST, start=False)
    master, player, spectator = fight.game_master(), fight.player(), fight.spectator()
    fields = next(system for system in owner.list_systems() if system.id == system_id).declaration.fields
    samples = cycle(registry.installed()[system_id].samples)
    answered_by_player = set()

    for view in owner.watch_turn_order(fight.id):
        assert drawn(master, view.revision)[0] == order_of(view)
        acting = [who.sheet.name for who in view.combatants if who.id in view.active_combatant_ids]
        for page in (player, spectator):
            order, headline, markup = drawn(page, view.revision)
            active = [name for _, names, current in order if current for name in names]
            assert set(acting) - {"Lurker"} <= set(active)
            assert "Lurker" not in markup
            assert (headline == "Your turn") == (page is player and "Ash" in acting)
        if view.round > 2:
            break
        prompt = next(prompt for prompt in view.prompts if not prompt.optional)
        theirs = "ash" in prompt.combatant_ids
        if theirs:
            answered_by_player.add(view.round)
        answer(player if theirs else master, view, prompt, fields, samples)
        # A refusal would leave the watcher waiting for ever.
        expect(master.locator(f'[data-revision="{view.revision}"]')).to_have_count(0)

    assert answered_by_player == {1, 2}


@pytest.mark.slow
def test_every_systems_sample_fight_has_actions_that_its_ruleset_can_use(server, owner, open_page):
    page = open_page(f"{server.url}/#token={server.token}")
    saves = {ruleset.id: [save.id for save in ruleset.saves] for ruleset in owner.list_rulesets()}
    for system in owner.list_systems():
        button(page.get_by_role("group", name=system.name, exact=True), "Play a sample").press("Enter")
        expect(page.locator(".board")).to_be_visible()
        view = owner.get_encounter(page.url.rpartition("encounter=")[2])
        assert [len(who.sheet.actions) > 1 for who in view.combatants] == [True] * 6
        (save,) = (action.save for who in view.combatants for action in who.sheet.actions if action.save)
        assert save in saves[view.ruleset_id] or not saves[view.ruleset_id]
        for who in view.combatants if system.declaration.fields else ():
            for action in who.sheet.actions:
                owner.submit(view.encounter_id, commands.declare(who.id, action=action.name))
        page.go_back()


def test_the_page_names_no_system_and_no_ruleset():
    sources = list((Path(__file__).parents[2] / "clients/web/src").rglob("*.ts*"))
    # These two are also everyday words.
    ids = "|".join({*registry.installed(), *rulesets.installed()} - {"side", "plain"})
    assert sources
    assert [path.name for path in sources if re.search(rf"\b({ids})\b", path.read_text())] == []
