"""What a view says of a saved action: its summary, and when it is offered."""

from collections.abc import Iterator
from functools import lru_cache

from turnlog.text import word
from turnlog.v1 import view_pb2 as pb
from turnlog.v1.action_pb2 import Action, Category
from turnlog.v1.effect_pb2 import EffectPlan
from turnlog_service.encounter.sheets.saved_actions import is_attack
from turnlog_service.encounter.system import Timing


def _effect(plan: EffectPlan) -> str:
    rounds, recurring = plan.duration.rounds, plan.recurring
    remarks = (
        rounds and ("1 round" if rounds == 1 else f"{rounds} rounds"),
        recurring.damage and f"{recurring.damage} a round",
        recurring.save and "save ends",
    )
    name = f"{plan.name} {plan.value}" if plan.value else plan.name
    return f"{name} ({', '.join(remark for remark in remarks if remark)})" if any(remarks) else name


def _parts(action: Action) -> Iterator[object]:
    """Each is a text, or is false where the action has no such part."""
    yield ", ".join(action.multiattack)
    if action.attack_dice or action.HasField("attack_bonus"):
        yield f"{action.attack_dice or format(action.attack_bonus, '+')} to hit"
    else:
        yield "rolls to hit" if action.attack else action.damage and not action.save and "always hits"
    yield action.damage
    yield ", ".join(map(_effect, action.hit_effects))
    if action.save:
        dc = f"DC {action.save_dc} " if action.HasField("save_dc") else ""
        against = action.save_damage and f" against {action.save_damage}"
        yield f"{dc}{action.save.replace('_', ' ')} save{against}{' for half' if action.half_on_save else ''}"
    yield action.healing and f"heals {action.healing}{' temporary' if action.temporary else ''}"
    yield ", ".join(map(_effect, action.effects))
    yield ", ".join(
        (*action.tags, *(flag for flag in ("concentration", "reaction") if getattr(action, flag)))
    )
    yield action.uses and f"{action.uses} a day"
    yield action.recharge and f"recharge {action.recharge}{'-6' if action.recharge < 6 else ''}"
    yield action.counter and f"spends {action.counter}"
    yield action.legendary_cost and f"legendary, costs {action.legendary_cost}"
    yield action.category and word(Category.Name(action.category))
    yield action.HasField("speed") and f"speed {action.speed}"
    yield action.HasField("casting_time") and f"casting time {action.casting_time}"


def summary(action: Action) -> str:
    """Its figures, such as "+7 to hit; 1d8+4[slashing]", without its name and its text."""
    return "; ".join(str(part) for part in _parts(action) if part)


# The members of a group have the same actions.
@lru_cache(maxsize=512)
def action_view(serialized: bytes, timing: Timing) -> pb.ActionView:
    action = Action.FromString(serialized)
    harms = is_attack(action) or action.save or action.damage or action.multiattack
    shown = pb.ActionView(summary=summary(action))
    shown.between_fights = bool(action.healing or action.effects) and not harms
    if timing.between_turns:
        shown.out_of_turn = pb.OUT_OF_TURN_BETWEEN_TURNS
    elif not timing.kind:
        shown.out_of_turn, shown.declarable = pb.OUT_OF_TURN_REACTION, not action.reaction
    return shown
