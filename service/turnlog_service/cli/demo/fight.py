"""The demo's fight: one client plays everyone, and all that is printed comes from another that watches."""

import asyncio
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from random import Random

from rich.padding import Padding

from turnlog import AsyncClient, commands, names
from turnlog.v1 import turn_pb2
from turnlog.v1.action_pb2 import CATEGORY_SPELL, Action
from turnlog.v1.combatant_pb2 import HEALTH_DOWN, Entry
from turnlog.v1.command_pb2 import Command
from turnlog.v1.view_pb2 import PHASE_ENDED, CombatantView, View
from turnlog_service.cli.demo import cast
from turnlog_service.cli.output import render
from turnlog_service.cli.output.terminal import draw, say
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.ruleset import Ruleset
from turnlog_service.encounter.sheets.saved_actions import is_attack
from turnlog_service.testing import bot
from turnlog_service.transport.server import Config, serving

_HARMLESS = re.compile("move|ready|other")
_HIT_CHANCE = 0.7
# After this round every blow lands and damage doubles with each, so that any roster's fight ends.
_LAST_CALM_ROUND = 7
# The order's table, or the next sentence, says all that these do.
_UNTOLD = {
    *("declared", "turn_ended", "order_changed", "slot_skipped", "casting_completed", "choice_made"),
    *("attempt_paused", "attempt_resumed", "counter_set"),
}


def _cast(roster: Sequence[Entry], ruleset: Ruleset) -> list[Entry]:
    """A roster with no party faces the sample party, and one with no foes the sample foes."""
    heroes = [e for e in roster if e.sheet.player_character or e.sheet.side.casefold() == "party"]
    opposed = len(heroes) < len(roster) or len({entry.sheet.side.casefold() for entry in roster}) > 1
    return [
        *(() if heroes else cast.party(ruleset.saves)),
        *roster,
        *(() if opposed else cast.foes()),
    ]


def _fighting(view: View) -> list[CombatantView]:
    return [who for who in view.combatants if not who.vitals.defeated and who.vitals.health != HEALTH_DOWN]


def _harmful(who: CombatantView, prompt: turn_pb2.Prompt) -> list[Action]:
    offered = (action for action in who.sheet.actions if action.name in prompt.actions)
    return [action for action in offered if action.damage or action.multiattack]


def _declaration(rules: Rules, view: View, prompt: turn_pb2.Prompt, random: Random) -> Command:
    who = next(who for who in view.combatants if who.id == prompt.combatant_ids[0])
    # A spell cannot be declared without its time.
    ready = [a for a in _harmful(who, prompt) if a.category != CATEGORY_SPELL or a.HasField("casting_time")]
    if ready and view.round <= _LAST_CALM_ROUND:
        return commands.declare(who.id, action=random.choice(ready).name)
    return commands.declare(who.id, rules.system.samples[0])


def _made_up(view: View, actor: CombatantView) -> Action:
    """For someone with no action. The big hit harder, but no side wins in one round."""
    allies = sum(who.sheet.side == actor.sheet.side for who in view.combatants)
    opposed = sum(who.vitals.max_hp for who in view.combatants if who.sheet.side != actor.sheet.side)
    damage = f"{max(1, min(6, 1 + actor.vitals.max_hp // 25, opposed // (allies * 6)))}d6+3"
    if (late := view.round - _LAST_CALM_ROUND) > 0:
        return Action(name="Wild blow", damage=f"({damage})*{2 ** min(14, late)}", tags=["magical"])
    return Action(name="Blow", attack_bonus=5, damage=damage)


def _turn(view: View, prompt: turn_pb2.Prompt, random: Random) -> list[Command]:
    actor = next(who for who in view.combatants if who.id == prompt.combatant_ids[0])
    foes = [who for who in _fighting(view) if who.sheet.side != actor.sheet.side]
    done, late = commands.end_turn(view.turn, actor.id), view.round > _LAST_CALM_ROUND
    saved = [] if late else _harmful(actor, prompt)
    kinds = [option.id for option in prompt.options if late or not _HARMLESS.search(option.id)]
    if saved:
        action, kind = next((a for a in saved if a.name == prompt.declared_action), random.choice(saved)), ""
    elif kinds and (late or not any(a.damage for a in actor.sheet.actions)):
        action, kind = _made_up(view, actor), kinds[0]
    else:
        return [done]
    # An area catches two.
    targets = random.sample(foes, min(len(foes), 2 if action.save and not is_attack(action) else 1))
    use = commands.use_action(
        view.turn,
        action.name if saved else action,
        [who.id for who in targets],
        actor_ids=actor.id,
        roll_saves=True,
        kind=kind,
    )
    # Without hit points to count down, one blow decides.
    felled = [commands.set_vitals(who.id, defeated=True) for who in targets if not who.vitals.HasField("hp")]
    return [use, *felled]


def _judgement(view: View, random: Random) -> Command | None:
    """The game master's word, where the ruleset has none."""
    for prompt in view.prompts:
        if prompt.kind == turn_pb2.PROMPT_KIND_CHOOSE:
            ids = [option.id for option in prompt.options]
            for lands, fails in (("hit", "miss"), ("failure", "success")):
                if lands in ids:
                    return commands.choose(prompt.id, lands if random.random() < _HIT_CHANCE else fails)
    return None


async def _play(client: AsyncClient, view: View, rules: Rules) -> None:
    random, acted = Random(), set[tuple[int, str]]()
    while len({who.sheet.side for who in _fighting(view)}) > 1:
        prompt = next(prompt for prompt in view.prompts if not prompt.optional)
        if judgement := _judgement(view, random):
            answer = [judgement]
        elif prompt.kind == turn_pb2.PROMPT_KIND_TURN:
            part = (view.turn, prompt.combatant_ids[0])
            answer = [commands.end_turn(*part)] if part in acted else _turn(view, prompt, random)
            acted.add(part)
        elif prompt.kind == turn_pb2.PROMPT_KIND_DECLARE:
            answer = [
                _declaration(rules, view, due, random) for due in view.prompts if due.kind == prompt.kind
            ]
        else:
            answer = bot.answer(rules.system, view, random)
        view = (await client.submit(view.encounter_id, *answer)).view
    await client.end_fight(view.encounter_id)


async def _tell(client: AsyncClient, created: View) -> None:
    async for revision in client.watch_events(created.encounter_id, after_revision=created.revision):
        kinds = [logged.event.WhichOneof("kind") for logged in revision.events]
        for kind, logged in zip(kinds, revision.events, strict=True):
            event = logged.event
            if kind == "round_opened":
                say()
            if kind == "order_settled" and len(event.order_settled.slots) > 1:
                settled = await client.get_encounter(created.encounter_id, revision=event.revision)
                draw(Padding.indent(render.order(settled, everyone=False), 2))
            elif kind == "rolled" and (
                "order_settled" in kinds or "action_recorded" in kinds or "judged" in kinds
            ):
                continue
            elif kind == "fight_ended":
                say()
                render.print_event(logged)
                return
            elif kind not in _UNTOLD and kind != "order_settled":
                render.print_event(logged, "" if kind in ("round_opened", "turn_began") else "    ")


async def _last_view(client: AsyncClient, encounter_id: str) -> View:
    views = client.watch_turn_order(encounter_id)
    return await anext(view async for view in views if view.phase == PHASE_ENDED)


def _sum_up(view: View) -> None:
    left = _fighting(view)
    winner = f"{left[0].sheet.side} won" if left else "Nobody won"
    say(f"{winner} in round {view.round}. Still standing: {len(left)} of {len(view.combatants)}.", "bold")
    if fallen := [who.sheet.name for who in view.combatants if who not in left]:
        say(f"Fallen: {names.listed(fallen)}.")
    say(f"The log has {view.revision} revisions, and its hash chain ends in {view.head}.", "dim")


async def run(rules: Rules, roster: Sequence[Entry], export: bool) -> bytes:
    """Gives the archive, if it is to be exported."""
    system, ruleset = rules.system, rules.ruleset
    with tempfile.TemporaryDirectory(prefix="turnlog-demo-") as folder:
        async with (
            serving(Config(data=Path(folder))) as server,
            AsyncClient(server.grpc_address, server.owner_token) as player,
            AsyncClient(server.grpc_address, server.owner_token) as watcher,
        ):
            view = await player.create_encounter(
                system.id,
                "Demo",
                ruleset_id=ruleset.id,
                commands=[commands.add_combatants(*_cast(roster, ruleset))],
            )
            say(f"{system.name}: {system.summary}", "bold")
            say(
                f"The service rolls, keeps the order and judges by the ruleset {ruleset.id}. "
                "The demo picks the actions.\n",
                "dim",
            )
            for side in view.sides:
                members = (who.sheet.name for who in view.combatants if who.sheet.side == side.name)
                say(f"{side.name}: {names.listed(members)}")
            tasks = [asyncio.create_task(work) for work in (_play(player, view, rules), _tell(watcher, view))]
            ending = asyncio.create_task(_last_view(watcher, view.encounter_id))
            try:
                await asyncio.gather(*tasks, ending)
            finally:
                for task in (*tasks, ending):
                    task.cancel()
            _sum_up(ending.result())
            if not export:
                return b""
            return b"".join([part.data async for part in player.export_encounter(view.encounter_id)])
