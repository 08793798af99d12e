"""Each real turn gives one start and one end in Foundry, to the right combatant."""

import pytest

from tests.slow import every_system
from tests.vtt.tabletops import eventually
from turnlog import commands
from turnlog.v1.combatant_pb2 import Sheet
from turnlog.v1.turn_pb2 import PLACE_STATUS_ACTIVE, PROMPT_KIND_DECLARE

DECLARATIONS = {
    "adnd2e": {"action": "weapon", "weapon": "battle axe"},
    "advancer": {"action": "melee"},
    "greyhawk": {"actions": ["melee"]},
    "side": {"action": "fight"},
}
TOTALS = {"ada": 25, "bo": 15, "orc": 10, "rat": 5}
ONE_ROUND = "+Ada -Ada +Bo -Bo +Orc -Orc +Rat -Rat"


class Table:
    """Ada, Bo, Orc and Rat in a linked Combat. Play goes on in turnlog, as from another screen."""

    def __init__(self, gm, server, client, system_id, hidden=False):
        self.gm, self.client, self.system_id = gm, client, system_id
        gm.add("Ada", 20, owner="Ann")
        gm.add("Bo", 20, owner="Bob")
        gm.add("Orc", 15, hidden=hidden)
        gm.add("Rat", 4)
        self.fight = gm.link(client, server, system_id)

    @property
    def view(self):
        return self.client.get_encounter(self.fight)

    def send(self, *sent):
        return self.client.submit(self.fight, *sent).view

    def start_in_order(self, *first):
        totals = [commands.set_initiative(key, total) for key, total in TOTALS.items()]
        self.send(*first, *totals, commands.start_fight())

    def step(self):
        view = self.view
        due = [
            key
            for p in view.prompts
            if p.kind == PROMPT_KIND_DECLARE and not p.optional
            for key in p.subject_ids
        ]
        return self.send(
            commands.declare(due, DECLARATIONS[self.system_id]) if due else commands.move_on(view.turn)
        )

    def choose(self, option_id):
        prompt = next(p for p in self.view.prompts if option_id in [option.id for option in p.options])
        self.send(commands.choose(prompt.id, option_id))

    def play_rounds(self, count):
        """Gives the real turns as the views show them, and ends the fight once those rounds are over."""
        view, real = self.send(commands.start_fight()), []
        names = {who.id: who.sheet.name for who in view.combatants}
        while True:
            places = [place for slot in view.slots for place in slot.places]
            acting = [
                names[p.combatant_id] for p in places if p.status == PLACE_STATUS_ACTIVE and not p.extra
            ]
            real += [sign + name for sign in "+-" for name in acting]
            if view.round > count:
                self.send(commands.end_fight())
                return " ".join(real)
            view = self.step()

    def is_marked(self):
        """Waits for the marker, which passes over turns that are over before Foundry hears of them."""
        view = self.view
        places = [place for slot in view.slots for place in slot.places]
        acting = [p.combatant_id.title() for p in places if p.status == PLACE_STATUS_ACTIVE and not p.extra]
        eventually(self.gm.turn, (view.round, acting[0] if acting else None))

    def has_had(self, events, witness="region"):
        eventually(lambda: self.gm.turn_events(witness), events)


@pytest.fixture
def table(foundry, server, client):
    def table(system_id, game="dnd5e", version=14, hidden=False):
        return Table(foundry("GM", game, version=version, window=False), server, client, system_id, hidden)

    return table


def test_the_stand_in_gives_events_to_every_row_that_the_marker_passes_and_none_on_the_way_back(foundry):
    gm = foundry("GM", "dnd5e", window=False)
    for key, total in TOTALS.items():
        gm.add(key.title(), 5, initiative=total)
    gm.do("combat.startCombat()")
    for change, more in (
        ({"turn": 2}, "+Ada -Ada +Bo -Bo +Orc"),
        ({"turn": 1}, ""),
        ({"turn": None}, ""),
        ({"turn": 2}, "+Bo -Bo +Orc"),
        ({"round": 2, "turn": None}, "-Orc +Rat -Rat +Ada"),
    ):
        wanted = more if more.startswith("+Ada") else f"{gm.turn_events('game')} {more}".strip()
        gm.page.evaluate("change => combat.update(change)", change)
        eventually(lambda: gm.turn_events("game"), wanted)


@pytest.mark.parametrize("system_id", every_system(quick=["adnd2e", "dnd5e", "popcorn"]))
def test_every_system_gives_each_real_turn_one_start_and_one_end(table, system_id):
    table = table(system_id, hidden=True)
    real = table.play_rounds(2)
    assert all(real.count(f"+{name}") >= 2 for name in ("Ada", "Bo", "Orc", "Rat"))
    for witness in ("region", "game", "effect"):
        table.has_had(real, witness)
    gm = table.gm
    assert gm.noted("token", "cleared") == [event[1:] for event in real.split() if event[0] == "+"]
    assert gm.noted("region", "tokenRoundStart").count("Ada") == 3
    assert gm.noted("region", "tokenRoundEnd").count("Ada") == 2
    assert (gm.noted("hook", "combatStart"), gm.noted("hook", "combatRound")) == ([1], [2, 3])
    for period in ("encounter", "initiative"):
        assert sorted(gm.noted("game", period)) == ["Ada", "Bo", "Orc", "Rat"]
    assert "Orc" not in gm.noted("hook", "combatTurnChange") and not gm.notices()


@pytest.mark.parametrize("game", ["pf2e", "later-pf2e"])
def test_pf2e_gets_each_turn_once_whatever_the_order_of_rows(table, game):
    table = table("popcorn", game, version=13, hidden=True)
    table.send(commands.start_fight())
    for key in ("rat", "orc", "bo", "ada", "bo"):
        table.choose(key)
        if key != "orc":
            table.is_marked()
        table.step()
    table.has_had("+Rat -Rat +Orc -Orc +Bo -Bo +Ada -Ada +Bo -Bo", "game")
    assert "Ada" in table.gm.noted("effects", "refreshed")


@pytest.mark.slow
@pytest.mark.parametrize("traits", [{"legendary_actions": 3}, {"lair": True}], ids=["legendary", "lair"])
def test_legendary_and_lair_actions_are_no_turns(table, traits):
    table = table("dnd5e")
    table.start_in_order(commands.edit_combatant("orc", Sheet(traits=traits)))
    extras = 0
    while (view := table.view).round == 1:
        table.is_marked()
        extras += any(p.extra and p.status == PLACE_STATUS_ACTIVE for s in view.slots for p in s.places)
        spending = [
            (p.id, p.options[1].id)
            for p in view.prompts
            if not p.optional and "egendary" in p.text and p.options
        ]
        table.send(commands.choose(*spending[0])) if spending else table.step()
    assert extras
    table.has_had(f"{ONE_ROUND} +Ada")
    marked = [name for name in table.gm.noted("hook", "combatTurnChange") if name]
    assert marked == ["Ada", "Bo", "Orc", "Rat", "Ada"]
    assert table.gm.noted("hook", "combatTurn")[-3:] == [1, 1, 1]


@pytest.mark.slow
def test_a_turn_that_is_delayed_or_moved_goes_on_later_and_is_no_new_turn(table):
    table = table("pf2e")
    table.start_in_order()
    table.choose("delay")
    table.choose("step_in")
    table.step()
    table.step()
    table.send(commands.move_in_order("orc"))
    table.step()
    table.step()
    table.has_had("+Ada +Bo -Bo -Ada +Orc +Rat -Rat -Orc +Bo")


@pytest.mark.slow
def test_a_turn_that_is_played_again_after_an_undo_or_a_reset_is_the_same_turn(table):
    table = table("dnd5e")
    gm = table.gm
    table.start_in_order()
    eventually(gm.turn, (1, "Ada"))
    assert gm.page.evaluate("combat.nextCombatant.name") == "Bo"
    for button, marked in (
        ("nextTurn", "Bo"),
        ("previousTurn", "Ada"),
        ("nextTurn", "Bo"),
        ("previousRound", "Ada"),
    ):
        gm.do(f"combat.{button}()")
        eventually(gm.turn, (1, marked))
    gm.do("combat.nextRound()")
    table.has_had(f"{ONE_ROUND} +Ada")


@pytest.mark.slow
def test_turns_that_pass_with_no_game_master_in_foundry_are_made_up_once_by_the_next(table, foundry):
    table = table("dnd5e")
    table.start_in_order()
    second = foundry("GM2", "dnd5e")
    table.has_had("+Ada")
    second.shows(table.view.revision)
    table.gm.page.close()
    for _ in range(4):
        table.step()
    second.do("write({kind: 'userConnected', id: 'id-GM', active: false})")
    eventually(second.turn_events, f"{ONE_ROUND} +Ada".removeprefix("+Ada "))
    second.page.reload()
    table.step()
    eventually(lambda: second.page.evaluate("Boolean(window.happened)") and second.turn_events(), "-Ada +Bo")
