"""A character from D&D Beyond's character service. The file holds choices and modifiers, and no totals."""

from collections.abc import Iterator

from turnlog.v1 import action_pb2 as pb
from turnlog.v1.combatant_pb2 import Sheet
from turnlog_service.encounter import limits
from turnlog_service.rosters import sheets
from turnlog_service.rosters.fifth.creature import complete, proficiency_bonus
from turnlog_service.rosters.fifth.figures import ABILITIES
from turnlog_service.rosters.notations import modifier, typed
from turnlog_service.rosters.reading import Reading
from turnlog_service.rosters.records import NOTHING, Record
from turnlog_service.rosters.stat_blocks import stat_block, wound

FORMAT = "D&D Beyond"
# Values of `armorTypeId`, `attackType` and `categoryId`, and of `typeId` in `characterValues`.
_LIGHT, _MEDIUM, _HEAVY, _SHIELD = 1, 2, 3, 4
_RANGED = 2
_WEAPON_CATEGORIES = {1: "simple-weapons", 2: "martial-weapons"}
_AC_OVERRIDE, _AC_BONUSES = 1, (2, 3)
_USUAL_HIGHEST_SCORE = 20


def recognises(record: Record) -> bool:
    return record.has("name", "baseHitPoints", "stats")


def _total(values: Iterator[Record] | list[Record]) -> int:
    return sum(one["value"].number or 0 for one in values)


class _Character:
    def __init__(self, record: Record) -> None:
        self.record = record
        classes = record["classes"].items
        self.level = sum(one["level"].number or 0 for one in classes)
        self.proficiency = proficiency_bonus(str(self.level)) or 0
        self.equipped = [item for item in record["inventory"].items if item["equipped"].true]
        self._features = {
            feature["definition.id"].text: (one, feature["definition"])
            for one in classes
            for feature in one["classFeatures"].items
        }
        self._modifiers: dict[tuple[str, str], list[Record]] = {}
        for one in self._working_modifiers():
            self._modifiers.setdefault((one["type"].text, one["subType"].text), []).append(one)
        self.scores = [self._score(number, name) for number, name in enumerate(ABILITIES, 1)]
        self.bonuses = {
            name: modifier(score) or 0 for name, score in zip(ABILITIES, self.scores, strict=True)
        }

    def _working_modifiers(self) -> Iterator[Record]:
        """Not those with a restriction, of a later level, or of an item that is not in use."""
        found = [
            one for key in ("race", "background", "feat") for one in self.record[f"modifiers.{key}"].items
        ]
        for one in self.record["modifiers.class"].items:
            of_class, feature = self._features.get(one["componentId"].text, (NOTHING, NOTHING))
            later_class = of_class["isStartingClass"].value is False
            first_class_only = (
                one["availableToMulticlass"].value is False or "saving-throws" in one["subType"].text
            )
            level = feature["requiredLevel"].number or 1
            if level <= (of_class["level"].number or 1) and not (
                later_class and first_class_only and level == 1
            ):
                found.append(one)
        for item in self.equipped:
            if item["isAttuned"].true or not item["definition.canAttune"].true:
                found += item["definition.grantedModifiers"].items
        return (one for one in found if not one["restriction"] or one["subType"].text.endswith("-score"))

    def modifiers(self, kind: str, subject: str) -> list[Record]:
        return self._modifiers.get((kind, subject), [])

    def subjects(self, kind: str) -> str:
        return "; ".join(subject for of_kind, subject in self._modifiers if of_kind == kind)

    def _score(self, number: int, name: str) -> int | None:
        base, extra, override = (
            next(
                (stat["value"].number for stat in self.record[key].items if stat["id"].number == number), None
            )
            for key in ("stats", "bonusStats", "overrideStats")
        )
        if override or base is None:
            return override
        raised = [
            one for one in self.modifiers("bonus", "ability-score-maximum") if one["statId"].number == number
        ]
        highest = max(base, _USUAL_HIGHEST_SCORE + _total(raised))
        score = min(base + _total(self.modifiers("bonus", f"{name}-score")), highest) + (extra or 0)
        return max([score, *(one["value"].number or 0 for one in self.modifiers("set", f"{name}-score"))])

    def _worth(self, one: Record) -> int:
        """A modifier is a number, an ability's modifier, or the proficiency bonus."""
        ability = dict(enumerate(ABILITIES, 1)).get(one["statId"].number or 0, "")
        proficiency = self.proficiency if "1" in one["bonusTypes"].texts else 0
        return (one["value"].number or 0) + self.bonuses.get(ability, 0) + proficiency

    def bonus(self, *subjects: str) -> int:
        return sum(self._worth(one) for subject in subjects for one in self.modifiers("bonus", subject))

    def hit_points(self) -> int | None:
        base, override = self.record["baseHitPoints"].number, self.record["overrideHitPoints"].number
        if base is None and not override:
            return None
        full = (base or 0) + self.level * self.bonuses["constitution"]
        for one in self.modifiers("bonus", "hit-points-per-level"):
            of_class = self._features.get(one["componentId"].text, (NOTHING, NOTHING))[0]
            full += (one["value"].number or 0) * (of_class["level"].number or self.level)
        return (override or full) + (self.record["bonusHitPoints"].number or 0)

    def armor_class(self) -> int | None:
        custom = self.record["characterValues"].items
        if override := _total([one for one in custom if one["typeId"].number == _AC_OVERRIDE]):
            return override
        if self.scores[1] is None:
            return None
        worn = {
            i["definition.armorTypeId"].number: i["definition.armorClass"].number or 0 for i in self.equipped
        }
        dexterity = self.bonuses["dexterity"]
        counted = {_LIGHT: dexterity, _MEDIUM: min(dexterity, 2), _HEAVY: 0}
        if suits := [worn[kind] + bonus for kind, bonus in counted.items() if kind in worn]:
            base = max(suits) + self.bonus("armored-armor-class")
        else:
            defence = max(map(self._worth, self.modifiers("set", "unarmored-armor-class")), default=0)
            dexterity *= not self.modifiers("ignore", "unarmored-dex-ac-bonus")
            base = 10 + dexterity + defence + self.bonus("unarmored-armor-class")
        extra = _total([one for one in custom if one["typeId"].number in _AC_BONUSES])
        return base + worn.get(_SHIELD, 0) + self.bonus("armor-class") + extra

    def initiative(self) -> int | None:
        shares = {"proficiency": self.proficiency, "half-proficiency": self.proficiency // 2}
        trained = next((share for kind, share in shares.items() if self.modifiers(kind, "initiative")), 0)
        return (
            None if self.scores[1] is None else self.bonuses["dexterity"] + trained + self.bonus("initiative")
        )

    def save(self, name: str) -> int:
        trained = self.proficiency if self.modifiers("proficiency", f"{name}-saving-throws") else 0
        return self.bonuses[name] + trained + self.bonus("saving-throws", f"{name}-saving-throws")

    def attack(self, item: Record) -> pb.Action:
        weapon = item["definition"]
        ranged = weapon["attackType"].number == _RANGED
        ability = self.bonuses["dexterity" if ranged else "strength"]
        if any(one["name"].text == "Finesse" for one in weapon["properties"].items):
            ability = max(self.bonuses["strength"], self.bonuses["dexterity"])
        kinds = (_WEAPON_CATEGORIES.get(weapon["categoryId"].number or 0, ""), _slug(weapon["type"].text))
        trained = self.proficiency if any(self.modifiers("proficiency", kind) for kind in kinds) else 0
        working = item["isAttuned"].true or not weapon["canAttune"].true
        magic = _total(
            [one for one in weapon["grantedModifiers"].items if one["subType"].text == "magic" and working]
        )
        style = self.bonus("ranged-weapon-attacks" if ranged else "melee-weapon-attacks")
        return pb.Action(
            name=weapon["name"].text,
            attack=True,
            attack_bonus=max(-999, min(ability + trained + magic + style, 999)),
            damage=typed(f"{weapon['damage.diceString'].text}{ability + magic:+}", weapon["damageType"].text),
            tags=["magical"] * weapon["magic"].true,
            category=pb.CATEGORY_RANGED
            if ranged
            else sheets.weapon_category(weapon["type"].text, pb.CATEGORY_MELEE),
        )


def _slug(name: str) -> str:
    return "-".join(name.lower().replace(",", " ").split())


def _arm(character: _Character, reading: Reading, sheet: Sheet) -> None:
    weapons = {i["definition.name"].text: i for i in character.equipped if i["definition.damage.diceString"]}
    sheets.add_actions(reading, sheet, [character.attack(item) for item in weapons.values()])
    extra = max((one["value"].number or 0 for one in character.modifiers("set", "extra-attacks")), default=0)
    sheets.add_multiattack(reading, sheet, list(sheet.actions[:1]) * min(1 + extra, limits.MAX_MULTIATTACK))


def read(record: Record, reading: Reading) -> None:
    character = _Character(record)
    full = character.hit_points()
    entry = stat_block(
        reading,
        record["name"].text,
        max_hp=Record(full),
        armor_class=Record(character.armor_class()),
        dexterity=Record(character.scores[1]),
        initiative_bonus=Record(character.initiative()),
        defences=[character.subjects(kind) for kind in ("resistance", "immunity", "vulnerability")],
        player_character=True,
    )
    known = (name for name, score in zip(ABILITIES, character.scores, strict=True) if score is not None)
    complete(
        reading,
        entry,
        scores=[Record(score) for score in character.scores],
        saves={name: Record(character.save(name)) for name in known},
    )
    sheet = entry.sheet
    sheets.set_stats(reading, sheet, level=character.level or None)
    for edge in ("advantage", "disadvantage"):
        sheets.set_trait(sheet, edge, bool(character.modifiers(edge, "initiative")))
    sheets.set_trait(
        sheet, "alert", any(feat["definition.name"].text == "Alert" for feat in record["feats"].items)
    )
    _arm(character, reading, sheet)
    lost = record["removedHitPoints"].number or 0
    wound(
        reading,
        entry,
        sheet.max_hp - max(0, lost) if sheet.max_hp else None,
        record["temporaryHitPoints"].number,
    )
    reading.remark(
        "The file has no totals, so they were worked out: check them against the character's sheet. "
        "Equipped weapons became actions; spells and class features did not."
    )
    reading.add(entry)
