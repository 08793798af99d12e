"""A stat block's traits and actions, put on a sheet."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from turnlog.v1 import action_pb2 as pb
from turnlog.v1.combatant_pb2 import Entry, Sheet
from turnlog_service.encounter import limits
from turnlog_service.encounter.sheets.saved_actions import LEGENDARY_ACTIONS
from turnlog_service.rosters import markup, sheets
from turnlog_service.rosters.fifth import damage
from turnlog_service.rosters.fifth.figures import effects_of_a_hit, read_figures, wording
from turnlog_service.rosters.fifth.routines import NUMBERS, Names
from turnlog_service.rosters.notations import plain
from turnlog_service.rosters.reading import Reading

LEGENDARY_RESISTANCE = "Legendary resistance"
MAX_FEATURES = 300
_USUAL_LEGENDARY_ACTIONS = 3
_MAX_LEGENDARY_ACTIONS = 10

_USAGE = re.compile(
    r"recharges? (?P<recharge>[1-6])(?: ?- ?6)?|(?P<rest>recharges? after [^;()]{0,30}rest)"
    r"|(?P<uses>[0-9]{1,2}) ?/ ?(?:day|(?:short |long )?rest)[^;()]{0,30}|costs (?P<cost>[0-9]) actions?",
    re.IGNORECASE,
)
_HAS_OPTIONS = re.compile(r"one of the following(?! spells)|detailed below")
_OPTION = re.compile(
    r"(?<=[.:\n])\s{1,9}(?:[-\u2022] )?([A-Z][a-z]+ (?!Saving|Attack|Failure)[A-Z][a-z]+)[.:] "
)
_LEGENDARY_COUNT = re.compile(r"take ([0-9]|[a-z]+) legendary actions?|legendary action uses: ([0-9])")
_REGAINS = re.compile(r"regains ([0-9]{1,4}) hit points at the start of")
_STOPPED_BY = re.compile(r"\btakes ([^.]{1,100}), this trait doesn't")
_INITIATIVE = re.compile(r"\b(advantage|disadvantage) on (?:all )?initiative(?: rolls| checks)?(?:\.|$| and)")


class Kind(Enum):
    TRAIT = "trait"
    ACTION = "action"
    REACTION = "reaction"
    LEGENDARY = "legendary"
    LAIR = "lair"


class Feature(Struct, frozen=True):
    """One named paragraph. Its name may hold its usage, as in "Web (Recharge 5-6)"."""

    kind: Kind
    name: str
    text: str
    recharge: int = 0
    uses: int = 0
    short_rest: bool = False
    cost: int = 0
    # The name of the uses or the recharge that it shares with others.
    counter: str = ""
    # Figures that the file gives as data. They win over those in the text.
    stated: pb.Action | None = None


def legendary_count(text: str) -> int | None:
    found = _LEGENDARY_COUNT.search(wording(sheets.prose(text)))
    word = (found[1] or found[2]) if found else ""
    return int(word) if word.isdigit() else NUMBERS.get(word)


def _cleaned(feature: Feature) -> Feature:
    name = plain(sheets.label(markup.without_marks(feature.name[:200]))).rstrip(".:")
    for usage in _USAGE.finditer(name):
        feature = replace(
            feature,
            recharge=int(usage["recharge"] or feature.recharge),
            uses=int(usage["uses"] or bool(usage["rest"]) or feature.uses),
            short_rest=feature.short_rest or "short" in usage[0].lower(),
            cost=int(usage["cost"] or feature.cost),
        )
    # What else the brackets hold, such as "Wolf Form Only", opens the text.
    name, _, aside = _USAGE.sub("", name).partition("(")
    text = markup.without_marks(sheets.prose(feature.text))
    if aside := aside.strip("();, "):
        name, text = (name, f"({aside}) {text}") if "form" in aside.lower() else (f"{name}({aside})", text)
    return replace(feature, name=name.strip(), text=text)


def _with_options_apart(features: Iterable[Feature]) -> Iterator[Feature]:
    """A dragon's "Breath Weapons" becomes one feature for each breath, and they share its recharge."""
    features = list(features)
    shared: dict[str, Feature] = {}
    for feature in features:
        if feature.kind is not Kind.TRAIT and _HAS_OPTIONS.search(feature.text[:250]) and not feature.stated:
            _, *options = _OPTION.split(feature.text)
            counter = feature.name if feature.recharge or feature.uses else ""
            breaths = [f for f in features if f.name.endswith(" Breath") and "breath" in feature.name.lower()]
            shared |= {breath.name: replace(feature, counter=counter) for breath in breaths}
            if breaths or len(options) > 2:
                for name, text in zip(options[::2], options[1::2], strict=True):
                    if name not in shared:
                        yield replace(feature, name=name, text=text, counter=counter)
                continue
        yield feature if feature.name not in shared else _sharing(feature, shared[feature.name])


def _sharing(feature: Feature, parent: Feature) -> Feature:
    return replace(feature, recharge=parent.recharge, uses=parent.uses, counter=parent.counter)


def _read_trait(reading: Reading, entry: Entry, trait: Feature) -> None:
    sheet, name, text = entry.sheet, trait.name.lower(), wording(trait.text)
    if name.startswith("legendary resistance") and trait.uses:
        sheets.add_counter(sheet, pb.Counter(name=LEGENDARY_RESISTANCE, max=trait.uses, turns_save=True))
        return
    if name == "magic resistance":
        sheet.stats["magic_resistance"] = True
        return
    if name == "regeneration" and (regains := _REGAINS.search(text)):
        stoppers = _STOPPED_BY.search(text)
        sheets.add_regeneration(
            entry, int(regains[1]), re.findall(damage.TYPES, stoppers[1] if stoppers else "")
        )
    elif (edge := _INITIATIVE.search(text)) and not re.search(r"\b(?:if|while|when|within)\b", text):
        sheet.traits[edge[1]] = True
    elif "weapon attacks are magical" not in text:
        sheets.set_aside(reading, sheet, trait.name, trait.text)
        return
    sheets.add_note(sheet, f"{trait.name}: {trait.text}")


def _action(sheet: Sheet, feature: Feature) -> pb.Action:
    action = pb.Action(name=feature.name, text=feature.text, reaction=feature.kind is Kind.REACTION)
    action.counter = feature.counter
    if 0 < feature.recharge <= 6:
        action.recharge = feature.recharge
    elif feature.uses > 0 and feature.short_rest:
        action.counter = feature.counter or f"{feature.name} (rest)"
        sheets.add_counter(
            sheet, pb.Counter(name=action.counter, max=feature.uses, refresh=pb.REFRESH_SHORT_REST)
        )
    elif feature.uses > 0:
        action.uses = min(feature.uses, 99)
    if feature.kind is Kind.LEGENDARY:
        action.legendary_cost = min(max(1, feature.cost), _MAX_LEGENDARY_ACTIONS)
    return action


def _take_figures(action: pb.Action, source: pb.Action) -> None:
    own = pb.Action()
    own.CopyFrom(action)
    action.CopyFrom(source)
    action.name, action.text = own.name, own.text
    action.reaction, action.legendary_cost = own.reaction, own.legendary_cost
    if own.uses or own.recharge or own.counter:
        action.uses, action.recharge, action.counter = own.uses, own.recharge, own.counter
    elif source.uses or source.recharge:
        action.counter = source.counter or source.name


def _overrule(action: pb.Action, stated: pb.Action) -> None:
    """A text knows better how a save and its damage hang together, unless it has told nothing."""
    if not sheets.has_figures(action) or (stated.attack and not action.attack and not action.save):
        for field in ("tags", "healing", "temporary", "effects", "save", "save_dc", "half_on_save"):
            action.ClearField(field)
        action.MergeFrom(stated)
        return
    if action.healing or stated.healing:
        return
    if stated.HasField("attack_bonus"):
        action.attack_bonus = stated.attack_bonus
    if stated.HasField("save_dc") and action.save and stated.save == action.save:
        action.save_dc = stated.save_dc
    if not action.damage and not action.save_damage and not action.effects:
        action.damage = stated.damage
    action.tags.extend(tag for tag in stated.tags if tag not in action.tags)


def _heads(traits: Sequence[Feature]) -> int:
    found = (re.search(r"has ([a-z]+) heads", trait.text) for trait in traits)
    return next((NUMBERS.get(heads[1], 0) for heads in found if heads), 0)


def _add_actions(
    reading: Reading, sheet: Sheet, features: Sequence[Feature], traits: Sequence[Feature]
) -> None:
    magical = any("weapon attacks are magical" in trait.text for trait in traits)
    actions: list[pb.Action] = []
    for feature in features:
        action = _action(sheet, feature)
        further = [] if _is_multiattack(action) else read_figures(action)
        if feature.stated and not _is_multiattack(action) and not _names_another(action):
            _overrule(action, feature.stated)
        if magical and action.attack and "magical" not in action.tags:
            action.tags.append("magical")
        actions += [action, *further]
    # Names are settled first, since a multiattack holds those of its parts.
    actions = sheets.fitted(reading, sheet, actions)
    names = Names([one for one in actions if sheets.has_figures(one) and not one.legendary_cost])
    heads = _heads(traits)
    for action in actions:
        if action.attack:
            continue
        parts = names.routine(action.text, heads)
        if len(parts) > limits.MAX_MULTIATTACK:
            continue
        if _is_multiattack(action) or (len(parts) > 1 and not sheets.has_figures(action)):
            action.multiattack[:] = [part.name for part in parts]
            action.category = parts[0].category if parts else pb.CATEGORY_UNSPECIFIED
        elif len(parts) == 1 and not action.damage:
            _take_figures(action, parts[0])
            if not action.legendary_cost and (effects := effects_of_a_hit(action.text)):
                del action.effects[:]
                action.effects.extend(effects[: limits.MAX_ACTION_EFFECTS])
        elif _borrows(action) and (used := names.used(action.text)):
            _take_figures(action, used)
    sheets.add_fitted(reading, sheet, actions)


def _names_another(action: pb.Action) -> bool:
    """What a file states for such an action is a copy, and often a partial one."""
    return not sheets.has_figures(action) and bool(
        re.search(r" makes (?:one|an?) | uses its ", action.text[:100])
    )


def _borrows(action: pb.Action) -> bool:
    return (action.legendary_cost > 0 or action.reaction) and not sheets.has_figures(action)


def _is_multiattack(action: pb.Action) -> bool:
    return action.name.lower().startswith("multiattack")


def _deals_damage(trait: Feature) -> bool:
    """Some traits are used as actions are, such as a burst at death."""
    action = pb.Action(text=trait.text)
    if "sav" in trait.text.lower():
        read_figures(action)
    return bool(action.save and action.damage)


def add_features(
    reading: Reading, entry: Entry, found: Iterable[Feature], legendary_actions: int | None = None
) -> None:
    sheet = entry.sheet
    features = [_cleaned(feature) for feature in islice(found, MAX_FEATURES + 1) if feature.name]
    if len(features) > MAX_FEATURES:
        reading.remark(f"traits and actions after the first {MAX_FEATURES} were left out.", sheet.name)
    traits, actions = [], []
    for feature in _with_options_apart(features[:MAX_FEATURES]):
        if feature.kind is Kind.LAIR:
            sheet.traits["lair"] = True
        if feature.name.lower() in ("legendary actions", "legendary action uses"):
            legendary_actions = legendary_actions or legendary_count(feature.text)
        elif feature.kind in (Kind.TRAIT, Kind.LAIR) and not _deals_damage(feature):
            traits.append(feature)
        else:
            actions.append(feature)
    for trait in traits:
        _read_trait(reading, entry, trait)
    _add_actions(reading, sheet, actions, traits)
    if costs := [action.legendary_cost for action in sheet.actions if action.legendary_cost]:
        legendary_actions = max(legendary_actions or _USUAL_LEGENDARY_ACTIONS, *costs)
    set_legendary_actions(sheet, legendary_actions or 0)
    if any(action.text for action in sheet.actions):
        reading.remark("Each action keeps its text. What depends on an 'if' in it is yours to apply.")


def set_legendary_actions(sheet: Sheet, count: int | None) -> None:
    """None stands for the usual number."""
    count = _USUAL_LEGENDARY_ACTIONS if count is None else count
    if count > 0:
        sheet.traits["legendary_actions"] = count = min(count, _MAX_LEGENDARY_ACTIONS)
        sheets.add_counter(sheet, pb.Counter(name=LEGENDARY_ACTIONS, max=count, refresh=pb.REFRESH_TURN))
