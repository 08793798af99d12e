"""Wounds in place of hit points, as in Savage Worlds. The armour class on a sheet is Parry.

It leaves Bennies, Soak rolls, what the Shaken may do, and the rolls of the Incapacitated to the table.
"""

from collections.abc import Iterator
from functools import partial

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.message_factory import GetMessages
from msgspec.structs import replace

from turnlog.v1 import command_pb2 as cmd
from turnlog.v1.action_pb2 import CATEGORY_RANGED
from turnlog.v1.combatant_pb2 import HEALTH_UNHURT
from turnlog.v1.dice_pb2 import Roll
from turnlog.v1.event_pb2 import Attempt
from turnlog_service.encounter import forms, toolkit
from turnlog_service.encounter.ruleset import (
    SUCCESSES,
    Check,
    Condition,
    Contest,
    Modifier,
    Outcome,
    Ruleset,
    Verdict,
    d20,
    known,
    saves_at,
)
from turnlog_service.encounter.state import Combatant, Fight
from turnlog_service.encounter.system import Ask
from turnlog_service.encounter.table import Table

TARGET_NUMBER = RAISE = 4
MOST_WOUNDS = 3

# A larger plug-in would generate this message from a .proto file. Each trait is the sides of its die.
_file = FileDescriptorProto(name="wounds.proto", package="wounds", message_type=[{"name": "Stats"}])
for _number, _name in enumerate(("toughness", "fighting", "shooting", "agility", "spirit", "vigor"), 1):
    _file.message_type[0].field.add(name=_name, number=_number, type=FieldDescriptorProto.TYPE_UINT32)
_file.message_type[0].field.add(name="wild_card", number=9, type=FieldDescriptorProto.TYPE_BOOL)
Stats = GetMessages([_file])["wounds.Stats"]


def stat(who: Combatant, name: str) -> int | None:
    return known(forms.typed(Stats, who.stats), name)


def is_wild_card(who: Combatant) -> bool:
    return who.sheet.player_character or bool(stat(who, "wild_card"))


def trait_dice(who: Combatant, trait: str, bonus: int = 0) -> str:
    """The untrained roll a d4 at -2. A Wild Card also rolls a d6, and keeps the better."""
    sides = stat(who, trait) or 0
    die, bonus = (f"1d{sides}!", bonus) if sides > 1 else ("1d4!", bonus - 2)
    return d20(bonus, f"{{{die},1d6!}}kh1" if is_wild_card(who) else die)


def hits(number: int | None, face: int, total: int) -> Outcome:
    if number is None:
        return cmd.OUTCOME_UNSPECIFIED
    if total < number:
        return cmd.OUTCOME_MISS
    return cmd.OUTCOME_CRITICAL_HIT if total >= number + RAISE else cmd.OUTCOME_HIT


def trait_roll(fight: Fight, attempt: Attempt) -> Contest:
    dice = trait_dice(fight.combatants[attempt.target_id], attempt.save)
    return Contest(dice, partial(saves_at, TARGET_NUMBER), TARGET_NUMBER)


class Recovery(Check):
    def contest(self, fight: Fight, attempt: Attempt) -> Contest:
        return trait_roll(fight, attempt)

    def land(self, table: Table, attempt: Attempt, roll: Roll | None) -> None:
        if attempt.outcome in SUCCESSES:
            toolkit.change_vitals(table, table.fight.combatants[attempt.target_id].marked({"shaken": 0}))


class Wounds(Ruleset):
    id = "wounds"
    name = "Wounds"
    summary = "Trait dice against Parry or 4. Damage that reaches Toughness shakes, and each raise wounds."
    stats_type = Stats
    saves = ("agility", "spirit", "vigor")
    checks = {"recovery_roll": Recovery()}  # noqa: RUF012
    conditions = {  # noqa: RUF012
        "distracted": Condition("Takes 2 off trait rolls.", on_own_roll=lambda roll: Modifier(bonus=-2)),
        "vulnerable": Condition(
            "Is attacked at +2.", on_opposing_roll=lambda roll: Modifier(bonus=2 if roll.is_attack else 0)
        ),
    }
    unused_sheet_fields = ("max_hp", "resistances", "immunities", "vulnerabilities", "concentration_bonus")

    def attack(self, fight: Fight, attempt: Attempt) -> Contest:
        action, ranged = attempt.action, attempt.action.category == CATEGORY_RANGED
        actor, target = fight.combatants[attempt.actor_id], fight.combatants[attempt.target_id]
        dice = trait_dice(actor, "shooting" if ranged else "fighting", action.attack_bonus)
        number = TARGET_NUMBER if ranged else known(target.sheet, "armor_class")
        return Contest(action.attack_dice or dice, partial(hits, number), number)

    def save(self, fight: Fight, attempt: Attempt) -> Contest:
        return trait_roll(fight, attempt)

    def modifiers(self, fight: Fight, attempt: Attempt) -> Iterator[Modifier]:
        roller = fight.combatants[attempt.target_id if attempt.save else attempt.actor_id]
        yield Modifier(source="Wounds", bonus=-min(MOST_WOUNDS, roller.mark("wounds")))

    def verdict(self, attempt: Attempt, contest: Contest, roll: Roll) -> Verdict:
        """A 1 on both the trait die and the Wild Die fails, whatever is added."""
        usual = super().verdict(attempt, contest, roll)
        if [die.face for die in roll.dice] == [1, 1]:
            return usual._replace(outcome=cmd.OUTCOME_FAILURE if attempt.save else cmd.OUTCOME_MISS)
        return usual

    def damage_dice(self, expression: str, outcome: Outcome) -> str:
        return f"{expression}+1d6!" if outcome == cmd.OUTCOME_CRITICAL_HIT else expression

    def can_be_worn_down(self, who: Combatant) -> bool:
        return stat(who, "toughness") is not None

    def harmed(self, fight: Fight, who: Combatant, taken: int, critical: bool) -> Combatant:
        toughness = stat(who, "toughness")
        if toughness is None or taken < toughness:
            return who
        # Being shaken again is a wound, but adds none to those of raises.
        wounds = who.mark("wounds") + max((taken - toughness) // RAISE, who.mark("shaken"))
        out = who.defeated or wounds > (MOST_WOUNDS if is_wild_card(who) else 0)
        who = who.marked({"shaken": 1, "wounds": min(wounds, MOST_WOUNDS)})
        return who.with_hit_points(who.hp, who.temp_hp, defeated=out, hurt=wounds > 0)

    def healed(self, fight: Fight, who: Combatant, amount: int) -> tuple[Combatant, int]:
        """An amount of healing is a number of wounds."""
        gained = min(amount, who.mark("wounds"))
        who = who.marked({"wounds": who.mark("wounds") - gained})
        if gained and not who.mark("wounds"):
            who = replace(who, health=HEALTH_UNHURT)
        return who.with_hit_points(who.hp, who.temp_hp, defeated=who.defeated and not gained), gained

    def asks(self, fight: Fight) -> Iterator[Ask]:
        for key in fight.active.waiting_ids if fight.active else ():
            who, recovery = (
                fight.combatants[key],
                Attempt(target_id=key, save="spirit", check="recovery_roll"),
            )
            if (
                who.mark("shaken")
                and not who.defeated
                and (ask := toolkit.once_a_round(self, fight, recovery))
            ):
                yield ask
