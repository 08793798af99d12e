import io
import tracemalloc
import zipfile

import pytest

from tests.rosters.files import ROWS, ROWS_MEAN, known, numbers, read, text, xlsx
from turnlog_service.refusal import Refusal
from turnlog_service.rosters import read_roster

SPELT = ["CHARACTER NAME", "team", "Hit Points", "Armour class", "initiative_mod.", "Dexterity"]
TITLED = [["Monsters"], ["Session 4: the bog"], [""] * 6, ROWS[0], ROWS[1], [], [""] * 6, *ROWS[2:]]
SAVED = {
    "plain": text(),
    "semicolons": text(separator=";"),
    "tabs": text(separator="\t"),
    "spaces after commas": text(separator=", "),
    "Excel's separator line": "sep=;\n" + text(separator=";"),
    "old Mac line ends": text().replace("\r\n", "\r"),
    "Markdown": "```\n" + text([["", *r, ""] for r in (ROWS[0], ["---"] * 6, *ROWS[1:])], " | ") + "```\n",
    **{name: text().encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
    "other spellings": text([SPELT, *ROWS[1:]]),
    "title and blank rows": text(TITLED),
    "typographic minus": text().replace("-1", "\u22121"),
    "two tables": text([*ROWS[:3], [], *(row[::-1] for row in (ROWS[0], *ROWS[3:]))]),
    "a total": text([*ROWS, ["Total", "", "99"]]),
    "xlsx": xlsx(Notes=[["Buy dice"]], Fight=TITLED),
    "xlsx with numbers": xlsx(Fight=[[int(c) if c.lstrip("+-").isdigit() else c for c in r] for r in ROWS]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_sheet_means_the_same_however_it_is_saved(form):
    response = read(SAVED[form])
    assert numbers(response) == ROWS_MEAN
    assert [e.sheet.player_character for e in response.entries] == [True, True, False, False]
    assert not response.ignored_columns


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
@pytest.mark.parametrize("name", ["Zoë", "Éowyn", "Niño", "José", "Þór", "D\u2019Arcy", "Œil", "Groß"])
def test_a_short_file_keeps_its_accents(name, encoding):
    assert read(f"Name,HP\n{name},7\n".encode(encoding)).entries[0].sheet.name == name


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *((name, "cp1250") for name in ("Michał", "Jędrzej", "Śmierć", "Šťastný")),
        *(("Гоблин", encoding) for encoding in ("cp1251", "koi8-r")),
        ("哥布林", "gbk"),
        ("Ðå", "cp1252"),
    ],
)
def test_a_code_page_in_doubt_is_refused_until_it_is_named(name, encoding):
    content = f"Name,HP\nOgre,59\n{name},7\n".encode(encoding)
    with pytest.raises(Refusal, match=r"code page.*CSV \(UTF-8\).*--encoding"):
        read(content)
    assert read_roster(content, encoding=encoding).entries[1].sheet.name == name


def test_the_western_code_page_is_never_taken_in_silence():
    (remark,) = read("Name,HP\nZoë,7\n".encode("cp1252")).remarks
    assert "Western European, which gives 'Zoë'" in remark
    assert not read("Name,HP\nZoë,7\n").remarks


@pytest.mark.parametrize("encoding", ["punycode", "cp99999", "utf-8"])
def test_an_encoding_that_does_not_fit_is_refused(encoding):
    with pytest.raises(Refusal, match=encoding):
        read_roster("Name\nZoë".encode("cp1252"), encoding=encoding)


def test_plain_ascii_needs_no_remark():
    assert not read("Name,HP\nOgre,59\n").remarks


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_an_accent_at_the_end_of_a_long_file_is_kept(encoding):
    content = "Name,Notes\n" + f"Rat,{'squeak ' * 100}\n" * 1000 + "Zoë,\n"
    assert read(content.encode(encoding)).entries[-1].sheet.name == "Zoë"


@pytest.mark.parametrize(
    "row", ["Imp x4,", "Imp (x4),", "Imp \u00d74,", "4x Imp,", "Imp,4", "Imp,x4", "Imp x4,4"]
)
def test_a_count_is_in_the_name_or_a_column(row):
    assert numbers(read(f"Name,Qty\n{row}"))[0][:2] == ("Imp", 4)


@pytest.mark.parametrize(
    ("headings", "cells", "full", "present"),
    [
        ("HP,Max HP", "9,20", 20, 9),
        ("Current HP,HP", "0,20", 20, 0),
        ("HP (current),HP (max)", "-3,20", 20, 0),
        ("Current HP", "9/20", 20, 9),
        ("Current HP", "9", None, 9),
        ("HP", '"1,200"', 1200, None),
        ("HP", "4d8+4 (22)", 22, None),
        ("HP", "22 hp", 22, None),
        *(("HP", unknown, None, None) for unknown in ("", "?", "\u2014", "n/a")),
    ],
)
def test_hit_points(headings, cells, full, present):
    assert numbers(read(f"Name,{headings}\nImp,{cells}"))[0][2:4] == (full, present)


@pytest.mark.parametrize(
    ("content", "bonus", "total", "remark"),
    [
        ("Init\nA,+12", 12, None, ""),
        ("Init\nA,3\nB,-1", 3, None, "read as bonuses"),
        ("Init\nA,3\nB,17", None, 3, "read as rolled totals"),
        ("Initiative,Init Mod\nA,4,2", 2, 4, ""),
        ("Init Roll,Dex\nA,4.14,14 (+2)", 2, 4, ""),
        ("Dex\nA,+3", 3, None, "read as modifiers"),
        ("Init Bonus,Dex\nA,0,18", 0, None, ""),
    ],
)
def test_an_initiative_column_is_a_bonus_or_a_total(content, bonus, total, remark):
    response = read(f"Name,{content}")
    entry = response.entries[0]
    assert (known(entry.sheet, "initiative_bonus"), known(entry, "initiative")) == (bonus, total)
    assert [remark in said for said in response.remarks] == [True] * bool(remark)


def test_columns_that_are_not_read_are_named():
    assert read("Name,XP,HP,,HD,Health\nImp,200,10,x,1+1,3").ignored_columns == [
        "XP",
        "column 4",
        "Health",
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Imp,lots,12,1", r"Row 4, column 2 \('HP'\): cannot read 'lots'"),
        ("Imp,30/22,12,1", "Row 4, column 2 .* more than the full 22"),
        ("Imp,-5,12,1", "Row 4, column 2 .* negative"),
        ("Imp,7,12.5,1", r"Row 4, column 3 \('AC'\)"),
        (",7,12,1", "Row 4, column 1 .* name is missing"),
        ("Imp x2,7,12,3", "Row 4, column 4 .* says 2 and this says 3"),
        ("Imp,7,12,10000", "Row 4, column 4 .* 1,000 combatants"),
        ("Imp\u202e,7,12,1", "Row 4, column 1 .* control character"),
        ("Imp,7,12,1,9", "Row 4 has more cells"),
        ('"Imp,7,12,1', "Line 4 .* quotes"),
    ],
)
def test_a_bad_cell_is_reported_by_row_and_column(row, message):
    with pytest.raises(Refusal, match=message):
        read(f"Name,HP,AC,Qty\nRat,1,10,1\n\n{row}")


def test_a_worksheet_is_named_in_errors_and_can_be_picked():
    assert numbers(read(xlsx(Party=ROWS[:3], Bog=[ROWS[0], *ROWS[3:]]), "bog")) == ROWS_MEAN[2:]
    with pytest.raises(Refusal, match="Sheet 'Bog', row 3, column 2"):
        read(xlsx(Bog=[[], ["Name", "HP"], ["Imp", "lots"]]))


def _with_sheet(xml, declared=None):
    saved = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(xlsx(A=ROWS))) as old,
        zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, xml if "sheet1" in name else old.read(name))
            if "sheet1" in name and declared:
                new.getinfo(name).file_size = declared
    return saved.getvalue()


def _sheet(rows):
    space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    return f'<worksheet xmlns="{space}"><sheetData>{rows}</sheetData></worksheet>'


@pytest.mark.parametrize(("declared", "message"), [(None, "unpack to at most"), (1000, "damaged")])
def test_a_small_workbook_that_unpacks_to_a_huge_one_is_never_unpacked(declared, message):
    bomb = _with_sheet(b" " * 100_000_000, declared)
    tracemalloc.start()
    try:
        with pytest.raises(Refusal, match=message):
            read(bomb)
        assert tracemalloc.get_traced_memory()[1] < 30_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        (_sheet('<row r="999999999"><c r="A999999999"><v>1</v></c></row>'), "cells"),
        (_sheet("".join(f'<row r="{n}"><c r="XFD{n}"/></row>' for n in range(1, 9000))), "cells"),
        ('<!DOCTYPE w [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]>' + _sheet("&b;"), "damaged"),
    ],
    ids=["far down", "far right", "entities"],
)
def test_a_workbook_that_is_huge_only_when_read_is_refused(xml, message):
    with pytest.raises(Refusal, match=message):
        read(_with_sheet(xml))
