"""A stat block of Pathfinder's second edition."""

import re
from collections.abc import Iterator, Sequence

from turnlog.v1 import action_pb2 as pb
from turnlog_service.rosters import pathfinder, sheets
from turnlog_service.rosters.notations import SIGNED, signed
from turnlog_service.rosters.pasted.lines import Line, fields, joined, name_of
from turnlog_service.rosters.reading import Reading
from turnlog_service.rosters.records import Record
from turnlog_service.rosters.stat_blocks import stat_block

FORMAT = "pf2e stat block"
_DEFENCE = re.compile(r"AC ([0-9]{1,2})\b.{0,150}?\bFort(?:itude)? [+-]")
_LEVEL = re.compile(r"(.{0,100}?) ?\bcreature (-?[0-9]{1,2})", re.IGNORECASE)
_HEALTH = re.compile(
    r"\b(?:(?P<hit_points>HP)|(?P<immunities>Immunities)|(?P<weaknesses>Weakness(?:es)?)"
    r"|(?P<resistances>Resistances?)|(?P<hardness>Hardness))\b"
)
_ACTIONS = (
    r"\[[a-z -]{1,20}\]|(?:Single|One|Two|Three|Free) Actions?|Reaction|[\u25c6\u25c7\u2b32\u2b3b]{1,3}"
)
_STRIKE = re.compile(
    rf"(?P<reach>Melee|Ranged) (?:(?:{_ACTIONS}) )?(?P<name>.{{1,60}}?) (?P<bonus>{SIGNED})"
    r"(?: ?\[[^\[\]]{0,20}\])?"
    r"(?: \((?P<traits>[^()]{0,300})\))?[,;]?(?: Damage (?P<damage>.*)| Effect .*)?"
)
_ABILITY = re.compile(rf"([A-Z][\w' -]{{1,50}}?) ({_ACTIONS})(?: \(([^()]{{0,200}})\))?")
_OPENS = re.compile(r"(?:Melee|Ranged|Speed|HP|AC) |[\w ]{1,40} Spells DC")
_MAX_ABOVE = 30


def start(lines: Sequence[Line], index: int) -> int | None:
    """The line with the name, if the armor class of a stat block is at `index`."""
    if not _DEFENCE.match(lines[index].text):
        return None
    for above in range(index - 1, max(-1, index - _MAX_ABOVE), -1):
        if _DEFENCE.match(lines[above].text):
            break
        if level := _LEVEL.fullmatch(lines[above].text):
            return above if level[1] else max(0, above - 1)
    return index


def _paragraphs(lines: Sequence[Line]) -> Iterator[str]:
    texts: list[str] = []
    for line in lines:
        # The hit points' list ends where a line no longer breaks off in the middle of it.
        ends_list = (
            texts and texts[0].startswith("HP ") and line.text[0].isupper() and not _HEALTH.match(line.text)
        )
        if texts and (
            line.after_blank or line.bold or ends_list or _OPENS.match(line.text) or _ABILITY.match(line.text)
        ):
            yield joined(texts)
            texts = []
        texts.append(line.text)
    yield joined(texts)


def _strike(found: re.Match[str]) -> pb.Action:
    name = found["name"]
    action = pb.Action(name=name[0].upper() + name[1:], attack=True, attack_bonus=signed(found["bonus"]))
    action.tags[:] = pathfinder.tags((found["traits"] or "").split(","))
    melee = sheets.weapon_category(name, pb.CATEGORY_NATURAL)
    action.category = pb.CATEGORY_RANGED if found["reach"] == "Ranged" else melee
    for part in re.split(r",? (?:plus|and) |, |(?<=[a-z]) (?=[A-Z])", found["damage"] or "")[
        : sheets.MAX_PARTS
    ]:
        if not pathfinder.add_stated_damage(action, part):
            break
    action.text = found[0]
    return action


def _modifier(label: str, text: str) -> int | None:
    found = re.search(rf"\b{label} ({SIGNED})", text)
    return signed(found[1]) if found else None


def read(lines: Sequence[Line], anchor: int, reading: Reading) -> None:
    """`anchor` is the index of the line with the armor class."""
    level = next(filter(None, (_LEVEL.fullmatch(line.text) for line in lines[:anchor])), None)
    defence, *paragraphs = _paragraphs(lines[anchor:])
    health = next((text for text in paragraphs if text.startswith("HP ")), "")
    stated = fields(health or defence, _HEALTH)
    hit_points, armor = re.match(r"[0-9]+", stated.get("hit_points", "")), _DEFENCE.match(defence)
    entry = stat_block(
        reading,
        name_of(level[1] or lines[0].text) if level else "",
        max_hp=Record(hit_points[0] if hit_points else None),
        armor_class=Record(armor[1] if armor else None),
        defences=[stated.get(key, "") for key in ("resistances", "immunities", "weaknesses")],
    )
    saves = {
        save: _modifier(f"(?:{save[:4]}|{save[:3]}|{save})", defence.lower()) for save in pathfinder.SAVES
    }
    perception = _modifier("Perception", joined(line.text for line in lines[:anchor]))
    pathfinder.complete(reading, entry.sheet, perception, int(level[2]) if level else None, saves)
    pathfinder.add_healing(entry, stated.get("hit_points", ""))
    actions = []
    for text in paragraphs:
        if strike := _STRIKE.match(text):
            actions.append(_strike(strike))
        elif named := _ABILITY.match(text):
            actions.append(pathfinder.ability(named[1], text[named.end() :], (named[3] or "").split(",")))
            actions[-1].reaction = "reaction" in named[2].lower()
        elif text is not health and not text.startswith("Speed "):
            sheets.set_aside(reading, entry.sheet, "Notes", text)
    sheets.add_actions(reading, entry.sheet, actions)
    reading.add(entry)
