"""A dnd5e actor's weapons, features and spells, as the paragraphs of a stat block."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from turnlog.v1 import action_pb2 as pb
from turnlog.v1.combatant_pb2 import Entry
from turnlog_service.rosters import sheets
from turnlog_service.rosters.fifth.features import Feature, Kind
from turnlog_service.rosters.foundry import formulas
from turnlog_service.rosters.foundry.activities import Activity, activities_of
from turnlog_service.rosters.foundry.documents import description, items_of, system_of, without_links
from turnlog_service.rosters.records import NOTHING, Record

# Foundry fills these in as it shows a text, such as `[[/damage average]]`.
_ENRICHER = re.compile(r"\[\[/?(\w{1,20}+) ?([^\[\]]{0,200}+)\]\](?:\{([^{}]{0,200}+)\})?")
_KINDS = {"action": Kind.ACTION, "bonus": Kind.ACTION, "reaction": Kind.REACTION, "lair": Kind.LAIR}
_KINDS |= dict.fromkeys(("legendary", "mythic"), Kind.LEGENDARY)
_WITH_FIGURES = ("attack", "save", "damage", "heal")
_NO_SLOT = ("atwill", "innate")
_SLOT_LEVELS = range(1, 10)


class Items:
    def __init__(self, actor: Record, variables: formulas.Variables) -> None:
        self._actor, self._variables = actor, variables
        self._all = items_of(actor, "weapon", "feat", "spell")
        self._by_id = {item["_id"].text: item for item in self._all}
        self._is_npc = actor["type"].text == "npc"

    def _activity(self, item: Record, options: str, *types: str) -> Activity:
        """The one that an enricher's options name, or else the first of these types."""
        found = activities_of(item)
        named = re.search(r"activity=(\w+)", options)
        first = next((one for kind in types for one in found.values() if one["type"].text == kind), NOTHING)
        return Activity(self._actor, self._variables, item, found.get(named[1], first) if named else first)

    def _looked_up(self, item: Record, options: str) -> str:
        path = options.removeprefix("@").partition(" ")[0]
        if path == "name":
            return self._actor["name"].text[:60].lower()
        if path == "save.dc.value":
            return str(self._activity(item, options, "save").save_dc() or "")
        if path == "healing.formula":
            return self._activity(item, options, "heal").healing()
        if (known := self._variables.get(path)) is not None:
            return str(known)
        named = re.search(r"activity=(\w+)", options)
        return activities_of(item).get(named[1], NOTHING)[path].text[:200] if named else ""

    def _shown(self, item: Record, command: str, options: str, label: str) -> str:
        words = [
            word
            for word in options.split()
            if word not in ("average", "extended", "temp") and "=" not in word
        ]
        if command == "lookup":
            return self._looked_up(item, options) or label
        if command == "item" and not label:
            return self._by_id.get(options.strip(". "), NOTHING)["name"].text[:60] or options
        if label or words:
            return label or " ".join(words + re.findall(r"type=(\w+)", options)).partition("#")[0]
        if command == "attack":
            return self._activity(item, options, "attack").opening()
        if command == "save":
            save = self._activity(item, options, "save")
            return f"DC {save.save_dc() or '?'} {save.save().capitalize()}" + " saving throw" * (
                "long" in options
            )
        if command == "damage":
            parts = self._activity(item, options, "attack", "damage", "save").damage_parts()
            text = " damage plus ".join(f"{amount} {damage_type}".strip() for amount, damage_type in parts)
            return f"Hit: {text} damage" if "extended" in options else text
        if command in ("heal", "healing"):
            return self._activity(item, options, "heal").healing() + " temporary" * ("temp" in options)
        return ""

    def _text(self, item: Record) -> str:
        text = sheets.prose(without_links(description(item)))
        return _ENRICHER.sub(lambda found: self._shown(item, found[1], found[2], found[3] or ""), text)

    def _limited(self, feature: Feature, *holders: Record) -> Feature:
        """With the uses or the recharge of the first holder that has some."""
        for holder in holders:
            uses = holder["uses"]
            periods = {one["period"].text: one["formula"].number for one in uses["recovery"].items}
            recharge = periods.get("recharge") or holder["recharge.value"].number or 0
            most = formulas.total(self._variables, uses["max"].text) or 0
            if recharge or most:
                short_rest = "sr" in periods or uses["per"].text == "sr"
                return replace(feature, recharge=recharge, uses=most, short_rest=short_rest)
        return feature

    def _feature(self, item: Record) -> Feature:
        found = list(activities_of(item).values())
        main = next(
            (one for one in found if one["type"].text in _WITH_FIGURES), found[0] if found else NOTHING
        )
        stated = Activity(self._actor, self._variables, item, main).figures()
        activation = main["activation.type"].text
        kind = _KINDS.get(
            activation, Kind.ACTION if stated.attack or (activation and stated.save) else Kind.TRAIT
        )
        # A player's features are written as rules, not as a stat block, so their text is not read.
        text = self._text(item) if self._is_npc else ""
        usable = kind is not Kind.TRAIT and sheets.has_figures(stated)
        feature = Feature(kind, item["name"].text, text, cost=main["activation.value"].number or 0)
        return self._limited(replace(feature, stated=stated if usable else None), system_of(item), main)

    def _spell(self, item: Record, counters: set[str]) -> Feature | None:
        system = system_of(item)
        # A monster's spell may be a copy, kept for an activity that says how it is cast.
        _, _, owner, _, activity_id = (item["flags.dnd5e.cachedFor"].text.split(".") + [""] * 5)[:5]
        cast = activities_of(self._by_id.get(owner, NOTHING)).get(activity_id, NOTHING)
        main = next(
            (one for one in activities_of(item).values() if one["type"].text in _WITH_FIGURES), NOTHING
        )
        stated = Activity(self._actor, self._variables, item, main, cast["spell.level"].number or 0).figures()
        if not sheets.has_figures(stated):
            return None
        activation = (cast if cast["activation.override"].true else system)["activation.type"].text
        slots = _slots(system["level"].number or 0)
        free = (
            cast or (system["method"] or system["preparation.mode"]).text in _NO_SLOT or slots not in counters
        )
        feature = Feature(_KINDS.get(activation, Kind.ACTION), item["name"].text, "", stated=stated)
        return self._limited(feature, cast, system) if free else replace(feature, counter=slots)

    def add_slots(self, entry: Entry) -> None:
        """An export has the slots that are left. It has the full number only where that was set by hand."""
        for level in _SLOT_LEVELS:
            slot = system_of(self._actor)[f"spells.spell{level}"]
            most = max(slot[key].number or 0 for key in ("override", "max", "value"))
            if 0 < most <= 99:
                sheets.add_counter(entry.sheet, pb.Counter(name=_slots(level), max=most))
                if 0 <= (left := slot["value"].number or 0) < most:
                    entry.spent[_slots(level)] = most - left

    def features(self, entry: Entry) -> Iterator[Feature]:
        counters, others = {counter.name for counter in entry.sheet.counters}, []
        for item in self._all:
            feature = self._spell(item, counters) if item["type"].text == "spell" else self._feature(item)
            if feature and (feature.stated or feature.text):
                yield feature
            else:
                others.append(sheets.label(item["name"].text))
        if others:
            yield Feature(Kind.TRAIT, "Other spells and features", ", ".join(others))


def _slots(level: int) -> str:
    return f"Level {level} slots"
