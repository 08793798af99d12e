"""What a spreadsheet's headings mean."""

import re
from collections.abc import Sequence

from turnlog_service.encounter.limits import MAX_NAME
from turnlog_service.rosters.notations import plain

# Spelt as `_squeezed` leaves them. Where two columns mean the same, the earlier spelling here wins.
_SPELLINGS = {
    "name": "name charactername creaturename monstername combatantname pcname npcname charname character "
    "creature monster combatant enemy who names characters creatures monsters combatants",
    "player": "player playername playedby",
    "player_character": "pc ispc playercharacter isplayer pcnpc",
    "side": "side team faction allegiance",
    "group": "group squad",
    "count": "count qty quantity numberappearing noappearing howmany amount",
    "hp": "hp health hits avghp averagehp hpavg",
    "max_hp": "maxhp hpmax totalhp hptotal fullhp maxhealth",
    "current_hp": "currenthp hpcurrent curhp currhp hpnow hpleft remaininghp hpremaining",
    "temp_hp": "temphp temporaryhp hptemp thp",
    "hp_dice": "hpdice hpformula hproll hitdice hd",
    "armor_class": "ac armorclass armourclass",
    "bonus": "initbonus bonusinit",
    "total": "initroll inittotal rolledinit initrolled initresult initcount",
    "init": "init ini",
    "dexterity": "dex dexscore",
    "dexterity_modifier": "dexbonus",
    "concentration": "consave concentration concentrationbonus consavebonus constitutionsave",
    "resistances": "resistances resistance resist resists damageresistances",
    "immunities": "immunities immunity immune damageimmunities",
    "vulnerabilities": "vulnerabilities vulnerability vulnerable damagevulnerabilities",
    "hidden": "hidden",
    "surprised": "surprised",
    "note": "note notes comment comments gmnotes dmnotes",
}
_MEANINGS = {
    spelling: (rank, meaning)
    for meaning, spellings in _SPELLINGS.items()
    for rank, spelling in enumerate(spellings.split())
}
_SHORT = {
    "hitpoints?": "hp",
    "initiative": "init",
    "dexterity": "dex",
    "maximum": "max",
    "mod(ifier)?$": "bonus",
}


def _squeezed(heading: str) -> str:
    letters = re.sub(r"[\W_]", "", plain(heading).casefold())
    for long, short in _SHORT.items():
        letters = re.sub(long, short, letters)
    return letters


def _meaning(heading: str) -> tuple[int, str] | None:
    """`HP (max)` is read with its brackets' content, and `Hit points (HP)` without."""
    if not heading or len(heading) > MAX_NAME:
        return None
    return _MEANINGS.get(_squeezed(heading)) or _MEANINGS.get(_squeezed(heading.partition("(")[0]))


def columns(row: Sequence[str]) -> dict[str, int]:
    """The index of each column that is understood; empty unless one of them holds names."""
    found = [(*meaning, index) for index, heading in enumerate(row[:256]) if (meaning := _meaning(heading))]
    indexes = {meaning: index for _, meaning, index in sorted(found, reverse=True)}
    if "name" not in indexes and "player" in indexes:
        indexes["name"] = indexes["player"]
    return indexes if "name" in indexes else {}
