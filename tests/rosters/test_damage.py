"""Whatever a file holds, it is refused in words or gives entries that an encounter accepts."""

import copy
import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.rosters import files
from turnlog_service.refusal import Refusal
from turnlog_service.testing.play import Play

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
ODD = [
    "",
    "0",
    "-1",
    "1e999",
    "nan",
    "1d0",
    "9999d9",
    "1/0",
    "@prof",
    "x0",
    "a x9999",
    "\x00",
    "9" * 5000,
    "²",
    "+",
]
cells = st.sampled_from(ODD) | st.text('0123456789dx+-/() ,.;"\né', max_size=9) | st.integers().map(str)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | cells,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["name", "value"]), inner),
    max_leaves=3,
)
byte_edits = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 40), st.binary(max_size=3)), min_size=1, max_size=3
)
value_edits = st.lists(st.tuples(st.integers(0, 999), values), min_size=1, max_size=5)


def refused_or_addable(content):
    try:
        entries = files.read(content).entries
    except Refusal as refusal:
        assert refusal.message.endswith((".", "?")) and len(refusal.message) < 500
        return
    if sum(entry.count for entry in entries) <= 50:
        for system in ("dnd5e", "adnd2e", "pf2e"):
            play = Play(system)
            play.do("add_combatants", entries=entries)
            assert len(play.fight.combatants) == sum(entry.count for entry in entries)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def with_bytes_replaced(source, edits):
    content = bytearray(files.FILES[source])
    for where, length, replacement in edits:
        start = int(where * len(content))
        content[start : start + length] = replacement
    return bytes(content)


def with_values_replaced(source, edits):
    document = copy.deepcopy(files.DOCUMENTS[source])
    for index, value in edits:
        found = list(places(document))
        holder, key = found[index % len(found)]
        holder[key] = value
    return document


@pytest.mark.parametrize("source", files.FILES)
@seeded
@given(edits=byte_edits)
def test_damaged_bytes(source, edits):
    refused_or_addable(with_bytes_replaced(source, edits))


@pytest.mark.parametrize("source", files.DOCUMENTS)
@seeded
@given(edits=value_edits)
def test_values_of_the_wrong_kind(source, edits):
    refused_or_addable(with_values_replaced(source, edits))


@pytest.mark.slow
@pytest.mark.parametrize("source", files.FILES)
@settings(seeded, max_examples=60)
@given(edits=byte_edits)
def test_more_damaged_bytes(source, edits):
    refused_or_addable(with_bytes_replaced(source, edits))


@pytest.mark.slow
@pytest.mark.parametrize("source", files.DOCUMENTS)
@settings(seeded, max_examples=60)
@given(edits=value_edits)
def test_more_values_of_the_wrong_kind(source, edits):
    refused_or_addable(with_values_replaced(source, edits))


HEADINGS = ["HP", "Max HP", "Current HP", "Temp HP", "HD", "AC", "Init", "Init Roll", "Dex", "Qty"]
HEADINGS += ["Side", "Group", "PC", "Resist", "Notes", "Attack", "Damage", "Attacks", "CR", "Level", "Saves"]
HEADINGS += ["THAC0", "Perception", "Legendary", "Size", "No."]


@settings(seeded, max_examples=500)
@given(st.dictionaries(st.sampled_from(HEADINGS), cells, max_size=3), st.just("Imp") | cells)
def test_odd_cells(row, name):
    saved = io.StringIO()
    csv.writer(saved).writerows([["Name", *row], [name, *row.values()]])
    refused_or_addable(saved.getvalue())


@settings(seeded, max_examples=60)
@given(
    st.lists(
        st.tuples(
            st.from_regex(r'Q[a-zé,;"]{1,9}', fullmatch=True), st.integers(0, 999), st.integers(-9, 20)
        ),
        min_size=1,
        max_size=6,
    ),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_a_generated_sheet_reads_back(rows, separator, encoding):
    saved = io.StringIO()
    csv.writer(saved, delimiter=separator).writerows([("Name", "HP", "Init Bonus"), *rows])
    found = files.numbers(files.read(saved.getvalue().encode(encoding)))
    assert [(one[0], one[2], one[-1]) for one in found] == rows
