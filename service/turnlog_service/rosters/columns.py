"""What a spreadsheet's headings mean."""

import re
from collections.abc import Sequence
from functools import lru_cache

from turnlog_service.encounter.limits import MAX_NAME
from turnlog_service.rosters.notations import plain

# Spelt as `_squeezed` leaves them. Where two columns mean the same, the earlier spelling here wins.
_SPELLINGS = {
    "name": "name charactername creaturename monstername combatantname pcname npcname charname character "
    "creature monster combatant enemy who names characters creatures monsters combatants hero",
    "player": "player playername playedby",
    "player_character": "pc ispc playercharacter isplayer pcnpc",
    "side": "side team faction allegiance",
    "group": "group squad",
    "count": "count qty quantity numberappearing noappearing howmany amount no number num",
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
    "vulnerabilities": "vulnerabilities vulnerability vulnerable damagevulnerabilities weaknesses weakness",
    "condition_immunities": "conditionimmunities",
    "perception": "perception perceptionbonus",
    "attack": "attack attackbonus tohit hitbonus atk atkbonus ab",
    "attacks": "attacks att at noofattacks numberofattacks",
    "damage": "damage dmg dam damageattack damagedice",
    "challenge": "cr challenge challengerating",
    "saves": "saves sv savingthrows",
    "size": "size sz",
    "lair": "lair",
    "legendary": "legendary legendaryactions",
    "advantage": "initadvantage initadv advantage",
    "hidden": "hidden",
    "surprised": "surprised",
    "note": "note notes comment comments gmnotes dmnotes",
}
# Columns that hold one number of `Sheet.stats`, by its key there.
NUMERIC_STATS = {
    "level": "level lvl",
    "thac0": "thac0 thaco",
    "ascending_armor_class": "aac ascendingac",
    "morale": "morale ml",
    "save_death": "death savedeath deathpoison savevsdeath savevspoison",
    "save_wands": "wands savewands savevswands",
    "save_paralysis": "paralysis saveparalysis savevsparalysis",
    "save_breath": "savebreath savevsbreath breathsave breath",
    "save_spells": "savespells savevsspells spellssave spells",
    "fortitude": "fortitude fort fortsave fortitudesave",
    "reflex": "reflex ref refsave reflexsave",
    "will": "will willsave",
    "strength_save": "strsave strengthsave",
    "dexterity_save": "dexsave",
    "intelligence_save": "intsave intelligencesave",
    "wisdom_save": "wissave wisdomsave",
    "charisma_save": "chasave charismasave",
}
_LAST_RANK = 99
_MEANINGS = {
    spelling: (rank, meaning)
    for meaning, spellings in (_SPELLINGS | NUMERIC_STATS).items()
    for rank, spelling in enumerate(spellings.split())
}
_SOME_NAME = re.compile(r"\W*[\w'/]+[ _-]?(?:Name|NAME|(?<=[ _-])name)\W*")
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


@lru_cache(maxsize=1024)
def _meaning(heading: str) -> tuple[int, str] | None:
    """`HP (max)` is read with its brackets' content, and `Hit points (HP)` without."""
    known = _MEANINGS.get(_squeezed(heading)) or _MEANINGS.get(_squeezed(heading.partition("(")[0]))
    return known or ((_LAST_RANK, "name") if _SOME_NAME.fullmatch(heading) else None)


def columns(row: Sequence[str]) -> dict[str, int]:
    """The index of each column that is understood; empty unless one of them holds names."""
    headings = ((index, heading) for index, heading in enumerate(row[:256]) if 0 < len(heading) <= MAX_NAME)
    found = [(*meaning, index) for index, heading in headings if (meaning := _meaning(heading))]
    indexes = {meaning: index for _, meaning, index in sorted(found, reverse=True)}
    if "name" not in indexes and "player" in indexes:
        indexes["name"] = indexes["player"]
    return indexes if "name" in indexes else {}
