"""The creatures of the System Reference Documents 5.1 and 5.2: their figures, and none of their prose.

Each edition is a file with one creature on a line: its name, a tab, and its `Entry` as JSON. So a search
reads only names, and only what it finds is parsed. `generate.py` writes the files.
"""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from google.protobuf import json_format

from turnlog.v1.combatant_pb2 import Entry
from turnlog_service.encounter import limits
from turnlog_service.encounter.sheets.defences import plain
from turnlog_service.refusal import invalid, quoted

# The document that each edition's creatures come from. The first is the usual one.
EDITIONS = {"2014": "5.1", "2024": "5.2"}
USUAL_EDITION = "2014"
FOLDER = Path(__file__).parent


def credit(edition: str) -> str:
    """The licence asks for this wherever the creatures are passed on."""
    return (
        f"Figures from the System Reference Document {EDITIONS[edition]} by Wizards of the Coast LLC "
        "(https://www.dndbeyond.com/srd), by way of Open5e, licensed under CC-BY-4.0 "
        "(https://creativecommons.org/licenses/by/4.0/legalcode). turnlog has left out the prose."
    )


def key(name: str) -> str:
    """Names match whatever their case, accents and punctuation."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("['\u2019]", "", plain(name))))


@cache
def _lines(edition: str) -> dict[str, str]:
    """Each creature's JSON, by the key of its name."""
    if edition not in EDITIONS:
        way_out = f"Use {' or '.join(EDITIONS)}."
        raise invalid("UNKNOWN_EDITION", f"There is no bestiary of the edition {quoted(edition)}.", way_out)
    lines = (FOLDER / f"{edition}.tsv").read_text(encoding="utf-8").splitlines()
    return {key(name): text for name, _, text in (line.partition("\t") for line in lines)}


@cache
def _serialized(edition: str, name: str) -> bytes:
    return json_format.Parse(_lines(edition)[name], Entry(count=1, portable=True)).SerializeToString()


def _rank(name: str, wanted: str) -> int | None:
    """The lowest is the best. None when the name does not match."""
    words = name.split()
    fits = (
        name == wanted or wanted in (f"{name}s", f"{name}es"),
        name.startswith(wanted),
        all(any(word.startswith(part) for word in words) for part in wanted.split()),
        wanted.replace(" ", "") in name.replace(" ", ""),
    )
    return fits.index(True) if any(fits) else None


def is_named(entry: Entry, query: str) -> bool:
    """True when the query is its whole name, or the plural of that."""
    return _rank(key(entry.sheet.name), key(query)) == 0


def search(
    query: str = "", edition: str = USUAL_EDITION, most: int | None = None, library: Iterable[Entry] = ()
) -> list[Entry]:
    """The best match first, or everyone by name. When nothing matches, it gives the names that are spelt
    alike.

    A game master's own creatures, in `library`, come before all but one that has the whole name.
    """
    own = {key(entry.sheet.name) or entry.sheet.name: entry for entry in library}
    names = [*sorted(own), *(name for name in _lines(edition) if name not in own)]
    if wanted := key(limits.name(query, "A query")):
        ranks = {name: rank for name in names if (rank := _rank(name, wanted)) is not None}
        best = sorted(
            ranks, key=lambda name: (ranks[name] > 0, name not in own, ranks[name], len(name), name)
        )
        names = best or get_close_matches(wanted, names, 5, 0.7)
    return [own.get(name) or Entry.FromString(_serialized(edition, name)) for name in names[:most]]
