"""Plays any system from its views alone, as a front end would."""

from random import Random

from turnlog.v1 import turn_pb2
from turnlog.v1.command_pb2 import OUTCOME_HIT, Command
from turnlog.v1.view_pb2 import View
from turnlog_service.encounter.system import System
from turnlog_service.testing.play import command


def answer(system: System, view: View, random: Random, damage: str = "") -> list[Command]:
    """Commands that answer what a game master's view is waiting for. With `damage`, each actor attacks."""
    awaited = [prompt for prompt in view.prompts if not prompt.optional]
    prompt = awaited[0]
    if prompt.kind == turn_pb2.PROMPT_KIND_START:
        return [command("start_fight")]
    if prompt.kind == turn_pb2.PROMPT_KIND_DECLARE:
        return [
            command("declare", combatant_ids=due.combatant_ids, declaration=random.choice(system.samples))
            for due in awaited
            if due.kind == turn_pb2.PROMPT_KIND_DECLARE
        ]
    if prompt.kind == turn_pb2.PROMPT_KIND_ROLL:
        return [command("roll_due")]
    if prompt.kind == turn_pb2.PROMPT_KIND_CHOOSE:
        return [command("choose", prompt_id=prompt.id, option_id=random.choice(prompt.options).id)]
    if prompt.kind == turn_pb2.PROMPT_KIND_MOVE_ON:
        return [command("move_on", turn=view.turn)]
    actor = next(who for who in view.combatants if who.id == prompt.combatant_ids[0])
    foes = [who for who in view.combatants if who.sheet.side != actor.sheet.side and who.vitals.hp]
    end = command("end_turn", turn=view.turn, combatant_id=actor.id)
    if not (damage and foes and prompt.options):
        return [end]
    attack = command(
        "record_action",
        turn=view.turn,
        actor_id=actor.id,
        kind=prompt.options[0].id,
        target_ids=[random.choice(foes).id],
        outcome=OUTCOME_HIT,
        damage={"expression": damage},
    )
    return [attack, end]
