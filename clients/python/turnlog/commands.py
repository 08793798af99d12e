"""A builder for each command, to send several as one revision with `submit`.

Each is also a method of the clients, with the encounter's id first. `command.proto` has the contracts.
Where dice go, a number, an expression such as "2d6+3", or a `Dice` with entered faces will do.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from turnlog.arguments import Form, Several, form, several
from turnlog.v1 import combatant_pb2 as combatant
from turnlog.v1.action_pb2 import Action
from turnlog.v1.campaign_pb2 import Settlement
from turnlog.v1.combatant_pb2 import Entry, Sheet
from turnlog.v1.command_pb2 import OUTCOME_UNSPECIFIED, Command, Outcome, Settings
from turnlog.v1.dice_pb2 import Dice
from turnlog.v1.effect_pb2 import UNTIL_UNSPECIFIED, Recurring, Until

Amount: TypeAlias = int | str | Dice


def _command(kind: str, /, **fields: Any) -> Command:
    of_kind: dict[str, Any] = {kind: fields}
    return Command(**of_kind)


def _dice(amount: Amount | None) -> Dice | None:
    return Dice(expression=str(amount)) if isinstance(amount, int | str) else amount


def add_combatants(*entries: Entry | Sheet) -> Command:
    """Adds combatants. A name such as "Goblin x6" makes a numbered group."""
    return _command(
        "add_combatants", entries=[Entry(sheet=e) if isinstance(e, Sheet) else e for e in entries]
    )


def edit_combatant(
    combatant_id: str, sheet: Sheet, *, fields: Several = (), portable: bool = False
) -> Command:
    """Changes what is set in `sheet`, or else replaces the named `fields`."""
    return _command(
        "edit_combatant", combatant_id=combatant_id, sheet=sheet, fields=several(fields), portable=portable
    )


def hide(combatant_id: str, *, until_first_turn: bool = False) -> Command:
    """Keeps a combatant from the players."""
    visibility = combatant.VISIBILITY_ON_FIRST_TURN if until_first_turn else combatant.VISIBILITY_HIDDEN
    return edit_combatant(combatant_id, Sheet(visibility=visibility))


def reveal(combatant_id: str) -> Command:
    """Shows a hidden combatant to the players."""
    return edit_combatant(combatant_id, Sheet(visibility=combatant.VISIBILITY_VISIBLE))


def remove_combatants(combatant_ids: Several) -> Command:
    """Takes combatants out."""
    return _command("remove_combatants", combatant_ids=several(combatant_ids))


def set_side(
    name: str,
    *,
    stance: combatant.Stance.ValueType = combatant.STANCE_UNSPECIFIED,
    coalition: str = "",
    rename: str = "",
) -> Command:
    """Adds or changes a side."""
    side = combatant.Side(name=rename or name, stance=stance, coalition=coalition)
    return _command("set_side", name=name if rename else "", side=side)


def remove_side(name: str) -> Command:
    """Removes a side that has no members."""
    return _command("remove_side", name=name)


def set_group(name: str, *, separate_initiative: bool = False, rename: str = "") -> Command:
    """Adds or changes a group."""
    group = combatant.Group(name=rename or name, separate_initiative=separate_initiative)
    return _command("set_group", name=name if rename else "", group=group)


def remove_group(name: str) -> Command:
    """Dissolves a group."""
    return _command("remove_group", name=name)


def configure(
    *,
    name: str = "",
    settings: Settings | None = None,
    options: Form | None = None,
    ruleset_options: Form | None = None,
    external_ids: Mapping[str, str] | None = None,
) -> Command:
    """Replaces the name, all settings, or all options of the system or ruleset. What is left out stays."""
    forms = {"options": form(options), "ruleset_options": form(ruleset_options)}
    return _command("configure", name=name, settings=settings, external_ids=external_ids, **forms)


def start_fight(*, party_surprised: bool = False) -> Command:
    """Opens round 1. A campaign's fight first takes the party."""
    return _command("start_fight", party_surprised=party_surprised)


def declare(
    combatant_ids: Several = (),
    declaration: Form | None = None,
    *,
    action: str = "",
    group: str = "",
    repeat: bool = False,
    nothing: bool = False,
    round: int = 0,
    override: bool = False,
) -> Command:
    """Says what combatants mean to do this round: a saved action, or by the system's declaration form."""
    what = {"declaration": form(declaration), "action": action, "repeat": repeat, "nothing": nothing}
    return _command(
        "declare", combatant_ids=several(combatant_ids), group=group, round=round, override=override, **what
    )


def roll_due(*, prompt_id: str = "", combatant_id: str = "", faces: Sequence[int] = ()) -> Command:
    """Makes the rolls that are due, or enters the faces of one."""
    return _command("roll_due", prompt_id=prompt_id, combatant_id=combatant_id, faces=faces)


def choose(prompt_id: str, option_id: str) -> Command:
    """Answers a choice."""
    return _command("choose", prompt_id=prompt_id, option_id=option_id)


def record_action(
    turn: int,
    actor_id: str,
    kind: str,
    *,
    name: str = "",
    target_ids: Several = (),
    outcome: Outcome.ValueType = OUTCOME_UNSPECIFIED,
    reaction: bool = False,
    roll: Amount | None = None,
    damage: Amount | None = None,
    damage_type: str = "",
) -> Command:
    """Records an action in the turn `View.turn`, or a reaction."""
    action = {"turn": turn, "actor_id": actor_id, "kind": kind, "name": name, "reaction": reaction}
    result = {"outcome": outcome, "roll": _dice(roll), "damage": _dice(damage), "damage_type": damage_type}
    return _command("record_action", target_ids=several(target_ids), **action, **result)


def use_action(
    turn: int,
    action: str | Action = "",
    target_ids: Several = (),
    *,
    actor_ids: Several = (),
    group: str = "",
    faces: Sequence[int] = (),
    ask_for_faces: bool = False,
    roll_saves: bool = False,
    circumstances: Form | None = None,
    outcome: Outcome.ValueType = OUTCOME_UNSPECIFIED,
    reaction: bool = False,
    kind: str = "",
) -> Command:
    """Uses a saved action by its name, or one that is made up. It rolls, judges and applies the result."""
    return _command(
        "use_action",
        turn=turn,
        target_ids=several(target_ids),
        actor_ids=several(actor_ids),
        group=group,
        faces=faces,
        ask_for_faces=ask_for_faces,
        roll_saves=roll_saves,
        circumstances=form(circumstances),
        outcome=outcome,
        reaction=reaction,
        kind=kind,
        **{"name" if isinstance(action, str) else "made_up": action},
    )


def overrule(
    outcome: Outcome.ValueType, *, target_id: str = "", sequence: int = 0, reason: str = ""
) -> Command:
    """Changes the outcome of the latest attack or save, or of the `Judged` event with that sequence."""
    return _command("overrule", outcome=outcome, target_id=target_id, sequence=sequence, reason=reason)


def end_turn(turn: int, combatant_id: str = "") -> Command:
    """Ends the turn `View.turn`, or one actor's part in it."""
    return _command("end_turn", turn=turn, combatant_id=combatant_id)


def move_on(turn: int) -> Command:
    """Goes on from `View.turn` without the answers that are missing."""
    return _command("move_on", turn=turn)


def move_in_order(
    combatant_id: str,
    before_slot_id: str = "",
    *,
    whole_slot: bool = False,
    slot_id: str = "",
    swap_with_id: str = "",
) -> Command:
    """Moves a place before a slot or to the round's end, or swaps two, as a recorded override."""
    where = {"before_slot_id": before_slot_id, "swap_with_id": swap_with_id}
    return _command(
        "move_in_order", combatant_id=combatant_id, slot_id=slot_id, whole_slot=whole_slot, **where
    )


def set_initiative(
    combatant_id: str, total: int | None = None, *, faces: Sequence[int] = (), bonus: Amount | None = None
) -> Command:
    """Gives a total that was called out, corrects the faces, or adds a bonus, as a recorded override."""
    return _command("set_initiative", combatant_id=combatant_id, total=total, faces=faces, bonus=_dice(bonus))


def reset_round(turn: int, *, reroll: bool = False) -> Command:
    """Starts the present round again."""
    return _command("reset_round", turn=turn, reroll=reroll)


def end_fight() -> Command:
    """Ends the fight and reveals the open seed."""
    return _command("end_fight")


def roll_dice(dice: Amount, *, combatant_id: str = "", purpose: str = "") -> Command:
    """Records any roll."""
    return _command("roll_dice", dice=_dice(dice), combatant_id=combatant_id, purpose=purpose)


def damage(
    target_ids: Several,
    amount: Amount,
    damage_type: str = "",
    *,
    source_id: str = "",
    half_target_ids: Several = (),
    tags: Several = (),
    critical: bool = False,
    ignore_defences: bool = False,
) -> Command:
    """Deals damage, rolled once for all."""
    targets = {"target_ids": several(target_ids), "half_target_ids": several(half_target_ids)}
    nature = {"damage_type": damage_type, "tags": several(tags), "critical": critical}
    return _command(
        "damage",
        amount=_dice(amount),
        source_id=source_id,
        ignore_defences=ignore_defences,
        **targets,
        **nature,
    )


def heal(target_ids: Several, amount: Amount, *, source_id: str = "", temporary: bool = False) -> Command:
    """Restores hit points, or grants temporary ones."""
    return _command(
        "heal", target_ids=several(target_ids), amount=_dice(amount), source_id=source_id, temporary=temporary
    )


def stabilize(target_id: str) -> Command:
    """Tends someone who is down, so that they are no longer dying."""
    return _command("stabilize", target_id=target_id)


def set_vitals(
    combatant_id: str,
    *,
    hp: int | None = None,
    temp_hp: int | None = None,
    defeated: bool | None = None,
    dead: bool | None = None,
    marks: Mapping[str, int] | None = None,
) -> Command:
    """Corrects vitals directly. What is left out stays."""
    counts = [combatant.Mark(name=name, value=value) for name, value in (marks or {}).items()]
    return _command(
        "set_vitals",
        combatant_id=combatant_id,
        hp=hp,
        temp_hp=temp_hp,
        defeated=defeated,
        dead=dead,
        marks=counts,
    )


def set_counter(
    combatant_id: str, name: str, *, left: int | None = None, spend: int | None = None
) -> Command:
    """Says how many are left, or spends some. With neither, it fills the counter."""
    return _command("set_counter", combatant_id=combatant_id, name=name, left=left, spend=spend)


def apply_effect(
    name: str,
    bearer_ids: Several,
    *,
    source_id: str = "",
    rounds: int = 0,
    until: Until.ValueType = UNTIL_UNSPECIFIED,
    whose_turn: str = "",
    concentration: bool = False,
    incapacitates: bool = False,
    secret: bool = False,
    condition: str = "",
    value: int = 0,
    recurring: Recurring | None = None,
    same_casting: bool = False,
) -> Command:
    """Puts an effect on combatants: for some rounds, until a turn starts or ends, or until it is removed."""
    duration = {"rounds": rounds, "until": until, "combatant_id": whose_turn}
    marks = {"concentration": concentration, "incapacitates": incapacitates, "secret": secret}
    return _command(
        "apply_effect",
        name=name,
        bearer_ids=several(bearer_ids),
        source_id=source_id,
        duration=duration,
        condition=condition,
        value=value,
        recurring=recurring,
        same_casting=same_casting,
        **marks,
    )


def remove_effect(effect_id: str, *, end_concentration: bool = False) -> Command:
    """Ends an effect early."""
    return _command("remove_effect", effect_id=effect_id, end_concentration=end_concentration)


def drop_concentration(combatant_id: str) -> Command:
    """Ends all that a combatant concentrates on."""
    return _command("drop_concentration", combatant_id=combatant_id)


def add_note(text: str, *, public: bool = False) -> Command:
    """Writes a note into the log."""
    return _command("add_note", text=text, public=public)


def undo(revision: int = 0) -> Command:
    """Takes back the latest revision. Give `View.undo_revision` to be sure which."""
    return _command("undo", revision=revision)


def redo(revision: int = 0) -> Command:
    """Restores the revision undone last. Give `View.redo_revision` to be sure which."""
    return _command("redo", revision=revision)


def add_entropy(text: str) -> Command:
    """Mixes text into all later rolls."""
    return _command("add_entropy", text=text)


def rotate_seed() -> Command:
    """Reveals the seeds used so far and commits to new ones."""
    return _command("rotate_seed")


def rest(combatant_ids: Several = (), *, long: bool = False, full_hit_points: bool = False) -> Command:
    """In a campaign: lets these characters rest, or all of yours."""
    return _command("rest", combatant_ids=several(combatant_ids), long=long, full_hit_points=full_hit_points)


def set_absent(combatant_ids: Several, absent: bool = True) -> Command:
    """In a campaign: says whether characters sit out the next fights."""
    return _command("set_absent", combatant_ids=several(combatant_ids), absent=absent)


def save_creatures(*entries: Entry | Sheet) -> Command:
    """In a campaign: puts creatures into the library."""
    return _command("save_creatures", entries=add_combatants(*entries).add_combatants.entries)


def remove_creatures(names: Several) -> Command:
    """In a campaign: takes creatures out of the library."""
    return _command("remove_creatures", names=several(names))


def edit_member(
    member_id: str, *, name: str = "", external_ids: Mapping[str, str] | None = None, admit: bool = False
) -> Command:
    """In a campaign: changes a member, or lets in one who is waiting."""
    return _command("edit_member", member_id=member_id, name=name, external_ids=external_ids, admit=admit)


def set_joining(open: bool) -> Command:
    """In a campaign: opens it to newcomers with a new join code, or closes it."""
    return _command("set_joining", open=open)


def settle_clash(fight_id: str, character_id: str, settlement: Settlement.ValueType) -> Command:
    """In a campaign: says what counts for a character who changed both in a fight and outside it."""
    return _command("settle_clash", encounter_id=fight_id, character_id=character_id, settlement=settlement)
