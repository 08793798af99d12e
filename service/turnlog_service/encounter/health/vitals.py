"""What healing and the game master's hand make of a combatant's vitals. Nothing here emits an event."""

from collections.abc import Sequence

from msgspec.structs import replace

from turnlog.v1.combatant_pb2 import Entry, Mark, Sheet
from turnlog.v1.command_pb2 import SetVitals
from turnlog_service.encounter import limits
from turnlog_service.encounter.ruleset import Ruleset
from turnlog_service.encounter.state import Combatant, Fight
from turnlog_service.refusal import invalid, over_limit

_MOST_MARKS = 10


def healed(
    ruleset: Ruleset, fight: Fight, who: Combatant, amount: int, temporary: bool
) -> tuple[Combatant, int]:
    """Also gives how much was really gained."""
    if who.dead:
        return who, 0
    if not temporary:
        return ruleset.healed(fight, who, amount)
    temp_hp = max(who.temp_hp, min(amount, limits.MAX_NUMBER))
    return who.with_hit_points(who.hp, temp_hp, who.defeated), temp_hp - who.temp_hp


def killed(who: Combatant) -> Combatant:
    return replace(who, dead=True, stable=False).with_hit_points(who.hp, who.temp_hp, defeated=True)


def stabilized(ruleset: Ruleset, fight: Fight, who: Combatant) -> Combatant:
    return replace(ruleset.recovered(fight, who, healed=False), stable=True)


def _checked_hp(hp: int, max_hp: int | None) -> int:
    if max_hp is not None and hp > max_hp:
        raise invalid(
            "BAD_HIT_POINTS", f"{hp} is more than the full {max_hp} hit points.", "Raise the maximum first."
        )
    return limits.number(hp, "Hit points")


def _marked(who: Combatant, marks: Sequence[Mark]) -> Combatant:
    given = marks[: _MOST_MARKS + 1]
    who = who.marked({limits.required_name(m.name, "A mark's name").casefold(): m.value for m in given})
    if max(len(who.marks), len(given)) > _MOST_MARKS:
        raise over_limit(f"A combatant may have at most {_MOST_MARKS} marks.", "Remove some.")
    return who


def arriving(who: Combatant, entry: Entry) -> Combatant:
    hp = _checked_hp(entry.hp, who.max_hp) if entry.HasField("hp") else who.max_hp
    who = replace(_marked(who, entry.marks), dead=entry.dead, stable=entry.stable)
    defeated = entry.dead or (hp == 0 and not who.sheet.player_character)
    return who.with_hit_points(hp, limits.number(entry.temp_hp, "Hit points"), defeated)


def resized(who: Combatant, sheet: Sheet) -> Combatant:
    """After an edit of their sheet. Someone who has never been short of hit points stays at the full
    number."""
    max_hp, hp = sheet.max_hp if sheet.HasField("max_hp") else None, who.hp
    if max_hp is not None:
        hp = max_hp if hp is None or (hp == who.max_hp and not who.drained) else min(hp, max_hp)
    return replace(who, max_hp=max_hp).with_hit_points(hp, who.temp_hp, who.defeated)


def corrected(ruleset: Ruleset, fight: Fight, who: Combatant, command: SetVitals) -> Combatant:
    hp, defeated = who.hp, who.defeated
    if command.HasField("hp"):
        hp = _checked_hp(command.hp, who.max_hp)
        defeated = (defeated and hp <= (who.hp or 0)) or (hp == 0 and not who.sheet.player_character)
    if command.HasField("defeated"):
        defeated = command.defeated
    elif who.dead and command.HasField("dead"):
        defeated = hp == 0 and not who.sheet.player_character
    dead = command.dead if command.HasField("dead") else who.dead and defeated
    if who.dead and not dead:
        who = replace(who, marks=())
    elif who.hp == 0 and hp and who.sheet.player_character:
        who = ruleset.recovered(fight, who, healed=True)
    temp_hp = limits.number(command.temp_hp, "Hit points") if command.HasField("temp_hp") else who.temp_hp
    return replace(_marked(who, command.marks), dead=dead).with_hit_points(hp, temp_hp, defeated or dead)
