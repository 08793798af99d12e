"""The attacks, saves, damage and healing of a dnd5e item, as Foundry would roll them.

Since version 4 of the system an item has a list of activities. Before, it had the fields of one itself.
"""

from turnlog.v1 import action_pb2 as pb
from turnlog_service.rosters import sheets
from turnlog_service.rosters.fifth.figures import ability
from turnlog_service.rosters.foundry import formulas
from turnlog_service.rosters.foundry.documents import WEAPON_TAGS, system_of
from turnlog_service.rosters.notations import typed
from turnlog_service.rosters.records import NOTHING, Record

_OLD_TYPES = {"mwak": "attack", "rwak": "attack", "msak": "attack", "rsak": "attack", "heal": "heal"}
_CANTRIP_LEVELS = (5, 11, 17)


def _old_activity(item: Record) -> Record:
    """In the shape of a new one."""
    system = system_of(item)
    action_type, scaling = system["actionType"].text, system["save.scaling"].text
    parts = [
        {"custom": {"enabled": True, "formula": part.items[0].text}, "types": part.texts[1:]}
        for part in system["damage.parts"].items[: sheets.MAX_PARTS]
        if part.items
    ]
    if parts and system["scaling.mode"].text == "cantrip":
        parts[0]["scaling"] = {
            "formula": system["scaling.formula"].text or Record(parts[0])["custom.formula"].text
        }
    kind = _OLD_TYPES.get(action_type, "save" if system["save.ability"] else "damage" if parts else "")
    activity = {
        "type": kind,
        "activation": {"type": system["activation.type"].text, "value": system["activation.cost"].value},
        "attack": {
            "ability": system["ability"].text,
            "bonus": (system["attack.bonus"] or system["attackBonus"]).text,
            "flat": system["attack.flat"].true,
            "type": {
                "value": "ranged" if action_type.startswith("r") else "melee",
                "classification": "spell" if action_type.endswith("sak") else "weapon",
            },
        },
        "damage": {
            "parts": parts,
            "onSave": "half" if "half" in system["description.value"].text else "none",
        },
        "healing": parts[0] if parts else None,
        "save": {
            "ability": system["save.ability"].text,
            "dc": {
                "calculation": {"flat": "", "spell": "spellcasting"}.get(scaling, scaling),
                "formula": system["save.dc"].text,
            },
        },
    }
    return Record(activity)


def activities_of(item: Record) -> dict[str, Record]:
    """By their ids."""
    system = system_of(item)
    if not system.has("activities"):
        return {"only": _old_activity(item)}
    found = list(system["activities"].fields.items())[: sheets.MAX_PARTS]
    return dict(sorted(found, key=lambda pair: pair[1]["sort"].number or 0))


class Activity:
    def __init__(
        self, actor: Record, variables: formulas.Variables, item: Record, record: Record, level: int = 0
    ) -> None:
        """`level` is that of the slot, if it is above the spell's own."""
        self._actor, self._item, self._record = system_of(actor), system_of(item), record
        self._name, self._is_spell = item["name"].text, item["type"].text == "spell"
        self._is_weapon = item["type"].text == "weapon"
        self._is_npc = actor["type"].text == "npc"
        self._type = record["type"].text
        flags = self._item["properties"]
        self._properties = flags.texts or [key for key, value in flags.fields.items() if value.true]
        reach = record["attack.type.value"].text or (
            "ranged" if self._item["type.value"].text.endswith("R") else ""
        )
        self._ranged = reach == "ranged"
        self._spell_attack = (
            record["attack.type.classification"].text or "spell" * self._is_spell
        ) == "spell"
        self._variables = {**variables, "mod": self._modifier(variables)}
        self._steps = max(0, min(level, 9) - (self._item["level"].number or 0))
        if self._is_spell and self._item["level"].number == 0:
            caster = variables["details.level"] or self._caster_level()
            self._steps = sum(caster >= step for step in _CANTRIP_LEVELS)

    def _caster_level(self) -> int:
        levels = (
            self._actor[key].number for key in ("attributes.spell.level", "details.spellLevel", "details.cr")
        )
        return next(filter(None, levels), 0)

    def _modifier(self, variables: formulas.Variables) -> int | None:
        stated = self._record["save.dc.calculation" if self._type == "save" else "attack.ability"].text
        if stated == "none":
            return 0
        keys = [stated]
        if not ability(stated):
            if stated or self._is_spell or (self._spell_attack and self._type == "attack"):
                keys = [(self._item["ability"] or self._actor["attributes.spellcasting"]).text]
            elif "fin" in self._properties or self._item["type.value"].text == "natural":
                keys = ["str", "dex"]
            else:
                keys = ["dex" if self._ranged else "str"]
        known = [bonus for key in keys if (bonus := variables.get(f"abilities.{key}.mod")) is not None]
        return max(known, default=None)

    def _actor_bonus(self, what: str) -> str:
        kind = ("r" if self._ranged else "m") + ("sak" if self._spell_attack else "wak")
        return self._actor[f"bonuses.{kind}.{what}"].text if self._type == "attack" else ""

    def _is_proficient(self) -> bool:
        if (stated := self._item["proficient"].value) is not None:
            return bool(stated)
        kind, known = self._item["type.value"].text, self._actor["traits.weaponProf.value"].texts
        named = kind[:3] in known or self._item["type.baseItem"].text in known
        return self._is_npc or not self._is_weapon or kind == "natural" or named

    def attack_bonus(self) -> int | None:
        bonus = self._record["attack.bonus"].text
        if self._record["attack.flat"].true:
            return formulas.total(self._variables, bonus)
        terms = (
            "@prof" * self._is_proficient(),
            self._item["magicalBonus"].text,
            self._actor_bonus("attack"),
        )
        return formulas.total(self._variables, "@mod", bonus, *terms)

    def save_dc(self) -> int | None:
        dc = self._record["save.dc"]
        terms = ("8", "@prof", "@mod", self._actor["bonuses.spell.dc"].text)
        total = formulas.total(self._variables, *(terms if dc["calculation"] else [dc["formula"].text]))
        return total if total and total > 0 else None

    def save(self) -> str:
        return ability(self._record["save.ability"].listed)

    def _amount(self, part: Record, *more: str, is_base: bool = False) -> str:
        terms = [part["custom.formula"].text]
        if not part["custom.enabled"].true:
            count = (part["number"].number or 0) + self._steps * bool(part["scaling.mode"]) * (
                part["scaling.number"].number or 0
            )
            terms = [
                f"{count}d{part['denomination'].text}" if count and part["denomination"].number else "",
                part["bonus"].text,
            ]
        terms += [part["scaling.formula"].text] * self._steps
        natural_spell = self._spell_attack and self._item["type.value"].text == "natural"
        if is_base and "d" in terms[0] and "@mod" not in "".join(terms) and not natural_spell:
            terms.append("@mod")
        return formulas.dice(self._variables, *terms, *more)

    def damage_parts(self) -> list[tuple[str, str]]:
        """Amounts and their types. Empty if one cannot be worked out."""
        parts = self._record["damage.parts"].items[: sheets.MAX_PARTS]
        base = self._item["damage.base"] if self._record["damage.includeBase"].true else NOTHING
        has_base = bool(
            base["denomination"].number
            or base["bonus"]
            or (base["custom.formula"] and base["custom.enabled"].true)
        )
        found = []
        for index, part in enumerate([base] * has_base + parts):
            first = (self._item["magicalBonus"].text * self._is_weapon, self._actor_bonus("damage"))
            amount = self._amount(part, *first * (index == 0), is_base=part is base and self._is_weapon)
            found.append((amount, (part["types"].texts or [""])[0]))
        return found if all(amount for amount, _ in found) else []

    def healing(self) -> str:
        return self._amount(self._record["healing"])

    def opening(self) -> str:
        """As a stat block opens an attack."""
        bonus = self.attack_bonus()
        means = "Spell" if self._spell_attack else "Weapon"
        return (
            f"{'Ranged' if self._ranged else 'Melee'} {means} Attack: "
            f"{'?' if bonus is None else f'{bonus:+}'} to hit"
        )

    def figures(self) -> pb.Action:
        action = pb.Action(tags=[tag for key, tag in WEAPON_TAGS.items() if key in self._properties])
        action.damage = "+".join(typed(*part) for part in self.damage_parts() if self._type != "heal")
        action.category = pb.CATEGORY_POWER
        if self._type == "attack":
            action.MergeFrom(pb.Action(attack=True, attack_bonus=self.attack_bonus()))
            otherwise = pb.CATEGORY_POWER if self._spell_attack else pb.CATEGORY_NATURAL
            if self._ranged and not self._spell_attack:
                action.category = pb.CATEGORY_RANGED
            else:
                action.category = sheets.weapon_category(self._name, otherwise)
        elif self._type == "save" and self.save():
            action.MergeFrom(pb.Action(save=self.save(), save_dc=self.save_dc()))
            action.half_on_save = bool(action.damage) and self._record["damage.onSave"].text == "half"
        elif self._type == "heal":
            action.healing = self.healing()
            action.temporary = "temphp" in self._record["healing.types"].texts
        if self._is_spell:
            action.category = pb.CATEGORY_SPELL if self._item["level"].number else pb.CATEGORY_CANTRIP
            action.concentration = (
                "concentration" in self._properties or self._item["components.concentration"].true
            )
        return action
