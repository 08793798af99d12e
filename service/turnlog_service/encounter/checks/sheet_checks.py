"""Checks what is written on a sheet, and spells it the one way in which it is stored."""

import re
from collections.abc import Iterable

from google.protobuf.message import Message
from google.protobuf.struct_pb2 import Struct

from turnlog.v1 import action_pb2, effect_pb2
from turnlog.v1 import combatant_pb2 as pb
from turnlog.v1.action_pb2 import Action, Counter
from turnlog.v1.combatant_pb2 import Sheet
from turnlog.v1.command_pb2 import EditCombatant
from turnlog.v1.effect_pb2 import EffectPlan, Recurring
from turnlog_service.dice import notation
from turnlog_service.encounter import forms, limits
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.ruleset import Ruleset
from turnlog_service.encounter.sheets import defences, saved_actions
from turnlog_service.refusal import invalid, over_limit, quoted

_NUMBERS = {
    "max_hp": "Hit points",
    "armor_class": "An armour class",
    "initiative_bonus": "An initiative bonus",
    "dexterity": "A Dexterity score",
    "concentration_bonus": "A concentration bonus",
}
_VALUED = re.compile(r"(.+?)(?: ([0-9]{1,3}))?")
# These sheet fields are merged key by key.
FORMS = ("traits", "stats")


def _check_length(count: int) -> None:
    if count > limits.MAX_LIST:
        raise over_limit(f"A list on a sheet may have at most {limits.MAX_LIST} entries.", "Shorten it.")


def checked_tags(given: Iterable[str]) -> list[str]:
    tags = [defences.tag(limits.name(tag, "A tag")) for tag in given]
    _check_length(len(tags))
    return tags


def _save(ruleset: Ruleset, given: str, portable: bool) -> str:
    """Takes the start of a name too, such as "dex". A save from another game stays as it is."""
    name = forms.slug(limits.name(given, "A save's name"))
    if not name or not ruleset.saves or name in ruleset.saves:
        return name
    if len(close := [save for save in ruleset.saves if save.startswith(name)]) == 1:
        return close[0]
    if portable:
        return name
    raise invalid("UNKNOWN_SAVE", f"There is no save {quoted(given)}.", f"Use: {', '.join(ruleset.saves)}.")


def _check_dice(*expressions: str) -> None:
    for expression in filter(None, expressions):
        if limits.dice(expression) > limits.MAX_ACTION_DICE:
            cause = f"An action or an effect may roll at most {limits.MAX_ACTION_DICE} dice at a time."
            raise over_limit(cause, "Roll fewer.", limit=limits.MAX_ACTION_DICE)
        # A critical hit must not be the first to find that the expression is too long.
        notation.parse(notation.with_dice_doubled(expression))


def _clean_recurring(ruleset: Ruleset, recurring: Recurring, portable: bool) -> None:
    _check_dice(recurring.damage, recurring.healing)
    recurring.save = _save(ruleset, recurring.save, portable)
    recurring.stopped_by[:] = checked_tags(recurring.stopped_by)
    limits.number(recurring.save_dc, "A DC")
    if recurring.HasField("save_dc") and not recurring.save:
        raise invalid("BAD_ACTION", "The effect has a DC but no save.", "Name the save.")


def clean_plan(ruleset: Ruleset, plan: EffectPlan, portable: bool = False) -> None:
    """A name such as "Frightened 2" becomes that condition."""
    plan.name = limits.required_name(plan.name or forms.label(plan.condition), "An effect's name")
    duration, named = plan.duration, _VALUED.fullmatch(limits.name(plan.condition) or plan.name)
    if duration.until not in effect_pb2.Until.values() or (duration.rounds and duration.until):
        raise invalid("BAD_DURATION", "Give a duration either rounds or one known value of until.")
    limits.number(max(duration.rounds, plan.value), "A duration or a value")
    key = forms.slug(named[1]) if named else ""
    if named and (condition := ruleset.conditions.get(key)) and (condition.valued or not named[2]):
        if not plan.condition:
            plan.name = named[1]
        plan.condition, plan.value = key, (plan.value or int(named[2] or 1)) if condition.valued else 0
        plan.incapacitates = plan.incapacitates or condition.incapacitates
        if condition.recurring:
            usual = Recurring()
            usual.CopyFrom(condition.recurring)
            usual.MergeFrom(plan.recurring)
            plan.recurring.CopyFrom(usual)
    elif plan.condition and not portable:
        way_out = f"Use: {', '.join(ruleset.conditions)}." if ruleset.conditions else "Leave it out."
        raise invalid(
            "UNKNOWN_CONDITION", f"This ruleset has no condition {quoted(plan.condition)}.", way_out
        )
    else:
        plan.condition = ""
    if plan.HasField("recurring"):
        _clean_recurring(ruleset, plan.recurring, portable)


def _nonsense_in(action: Action) -> str:
    attack = saved_actions.is_attack(action)
    harms = attack or action.save or action.damage
    if action.category not in action_pb2.Category.values():
        return "has no known category. Choose one"
    if action.recharge > 6:
        return "recharges on a d6. Give a face from 1 to 6"
    if action.healing and harms:
        return "both heals and harms. Make it two actions"
    if action.multiattack and (harms or action.healing or action.effects):
        return "is a multiattack. Put its figures on the actions that it uses"
    if not action.save and (action.HasField("save_dc") or action.half_on_save or action.save_damage):
        return "names no save. Say which it is"
    if not attack and (action.save_damage or action.hit_effects):
        return "is no attack, so it has no hit. Use its damage and effects"
    return ""


def _form(cls: type[Message] | None, form: Struct, what: str, portable: bool) -> Struct:
    return (forms.fitting if portable else forms.checked)(cls, form, what)


def clean_action(rules: Rules, action: Action, portable: bool = False) -> None:
    action.name = limits.required_name(action.name, "An action's name")
    if nonsense := _nonsense_in(action):
        raise invalid("BAD_ACTION", f"{quoted(action.name)} {nonsense}.")
    if max(len(action.effects), len(action.hit_effects)) > limits.MAX_ACTION_EFFECTS:
        raise over_limit(f"An action may have at most {limits.MAX_ACTION_EFFECTS} effects.", "Remove some.")
    if len(action.multiattack) > limits.MAX_MULTIATTACK:
        raise over_limit(f"A multiattack may have at most {limits.MAX_MULTIATTACK} parts.", "Remove some.")
    _check_dice(action.attack_dice, action.damage, action.save_damage, action.healing)
    numbers = (action.attack_bonus, action.save_dc, action.uses, action.legendary_cost, action.speed)
    limits.number(max(*map(abs, numbers), action.casting_time), f"A number in {quoted(action.name)}")
    action.save, action.text = _save(rules.ruleset, action.save, portable), limits.note(action.text)
    action.counter, action.tags[:] = limits.name(action.counter), checked_tags(action.tags)
    for plan in (*action.effects, *action.hit_effects):
        clean_plan(rules.ruleset, plan, portable)
    if action.HasField("declaration"):
        action.declaration.CopyFrom(
            _form(rules.system.declaration_type, action.declaration, "declaration", portable)
        )


def check_references(sheet: Sheet, action: Action) -> None:
    """What an action names must be on the sheet."""
    for name in action.multiattack:
        if (part := saved_actions.find(sheet, name)) is None or part.multiattack:
            cause = f"{quoted(action.name)} uses {quoted(name)}, which is no single action on the sheet."
            raise invalid("BAD_ACTION", cause, "Add it, or change the multiattack.")
    if action.counter and action.counter.casefold() not in saved_actions.counters_of(sheet):
        cause = f"{quoted(action.name)} spends {quoted(action.counter)}, which is no counter on the sheet."
        raise invalid("BAD_ACTION", cause, "Add that counter.")


def _clean_counter(counter: Counter) -> None:
    counter.name = limits.required_name(counter.name, "A counter's name")
    limits.number(counter.max, "A counter")
    if not counter.max or counter.recharge > 6 or counter.refresh not in action_pb2.Refresh.values():
        way_out = "Give it a maximum of 1 or more, a recharge of at most 6, and a known refresh."
        raise invalid("BAD_COUNTER", f"The counter {quoted(counter.name)} cannot work.", way_out)


def _check_unique(named: Iterable[Action | Counter], what: str) -> None:
    seen: set[str] = set()
    for one in named:
        if one.name.casefold() in seen:
            raise invalid("NAME_TAKEN", f"The sheet has two {what} called {quoted(one.name)}.", "Rename one.")
        seen.add(one.name.casefold())


def checked(rules: Rules, given: Sheet, portable: bool = False) -> Sheet:
    """A sheet as it is stored, apart from its side and group."""
    sheet = Sheet()
    sheet.CopyFrom(given)
    sheet.DiscardUnknownFields()
    sheet.name = limits.required_name(given.name, "A combatant's name")
    sheet.note, sheet.challenge_rating = limits.note(given.note), limits.name(given.challenge_rating)
    if given.visibility not in pb.Visibility.values():
        raise invalid("BAD_VISIBILITY", "That is no visibility.", "Use visible, hidden or on first turn.")
    if given.hp_dice:
        limits.dice(given.hp_dice)
    for field, what in _NUMBERS.items():
        limits.number(getattr(given, field), what, field)
    lists = (sheet.resistances, sheet.immunities, sheet.vulnerabilities)
    _check_length(max(map(len, (sheet.external_ids, sheet.actions, sheet.counters, *lists))))
    for types in filter(None, lists):
        typed = (limits.name(text, "A damage type") for text in types)
        types[:] = list(dict.fromkeys(defence for text in typed for defence in defences.written(text)))
        _check_length(len(types))
    for program, external_id in given.external_ids.items():
        limits.name(program, "An external id's key")
        limits.name(external_id, "An external id")
    for name, cls in zip(FORMS, (rules.system.traits_type, rules.ruleset.stats_type), strict=True):
        sheet.ClearField(name)  # type: ignore[arg-type]
        if form := _form(cls, getattr(given, name), name, portable):
            getattr(sheet, name).CopyFrom(form)
    for counter in sheet.counters:
        _clean_counter(counter)
    for action in sheet.actions:
        clean_action(rules, action, portable)
    _check_unique(sheet.counters, "counters")
    _check_unique(sheet.actions, "actions")
    for action in sheet.actions:
        check_references(sheet, action)
    rules.ruleset.complete_sheet(sheet)
    return sheet


def _replace_by_name(kept: Sheet, changes: Sheet, field: str) -> None:
    new = {one.name.strip().casefold(): one for one in getattr(changes, field)}
    merged = [new.pop(one.name.casefold(), one) for one in getattr(kept, field)]
    joined = Sheet(**{field: [*merged, *new.values()]})  # type: ignore[arg-type]
    for sheet in (kept, changes):
        sheet.ClearField(field)  # type: ignore[arg-type]
    kept.MergeFrom(joined)


def _edited(old: Sheet, given: Sheet, fields: Iterable[str]) -> Sheet:
    """As `EditCombatant` describes."""
    sheet, changes, named = Sheet(), Sheet(), list(fields)
    sheet.CopyFrom(old)
    changes.CopyFrom(given)
    known = Sheet.DESCRIPTOR.fields_by_name
    if not named:
        for field in ("actions", "counters"):
            _replace_by_name(sheet, changes, field)
    whole = [field.name for field, _ in changes.ListFields() if field.name not in (*FORMS, "external_ids")]
    for name in named or whole:
        if name not in known:
            raise invalid("BAD_FIELD", f"A sheet has no {quoted(name)}.", f"Use: {', '.join(known)}.")
        sheet.ClearField(name)  # type: ignore[arg-type]
    for name in set(known).difference(named) if named else ():
        changes.ClearField(name)  # type: ignore[arg-type]
    for name in FORMS:
        for key in getattr(changes, name).fields:
            getattr(sheet, name).fields.pop(forms.slug(key), None)
    sheet.MergeFrom(changes)
    return sheet


def checked_edit(rules: Rules, old: Sheet, command: EditCombatant) -> Sheet:
    """Only what the edit brings must suit this game: the old sheet may have come from another."""
    new = _edited(old, command.sheet, command.fields)
    if command.portable:
        return checked(rules, new, portable=True)
    forms.checked(rules.system.traits_type, new.traits, "traits")
    forms.checked(rules.ruleset.stats_type, new.stats, "stats")
    for action in new.actions[: limits.MAX_LIST]:
        if action != saved_actions.find(old, action.name):
            clean_action(rules, action)
    return checked(rules, new, portable=True)


def changed(old: Sheet, new: Sheet) -> list[str]:
    """The names of the fields that differ."""
    before, after = ({field.name: value for field, value in sheet.ListFields()} for sheet in (old, new))
    return [
        field.name for field in Sheet.DESCRIPTOR.fields if before.get(field.name) != after.get(field.name)
    ]


def remarks(rules: Rules, sheet: Sheet, earlier: Sheet | None = None) -> list[str]:
    """Sentences on what is newly written on a sheet, and does nothing in this game."""
    had = {field.name: value for field, value in earlier.ListFields()} if earlier else {}
    new = {field.name for field, value in sheet.ListFields() if value and value != had.get(field.name)}
    found = [
        f"{rule.name} makes no use of the {forms.label(name).lower()} on a sheet."
        for rule in (rules.system, rules.ruleset)
        for name in rule.unused_sheet_fields
        if name in new
    ]
    return found + (list(rules.ruleset.remarks(sheet)) if new - {"name", "visibility"} else [])
