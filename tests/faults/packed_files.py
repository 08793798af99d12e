"""Small compressed files that are costly to read."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_FIXED_PARTS = {
    "[Content_Types].xml": (
        f'<Types xmlns="{_PACKAGE}/content-types">'
        f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>'
        f'<Override PartName="/xl/sharedStrings.xml" ContentType="{_TYPE}.sharedStrings+xml"/></Types>'
    ),
    "xl/workbook.xml": (
        f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATIONS}">'
        '<sheets><sheet name="Roster" sheetId="1" r:id="one"/></sheets></workbook>'
    ),
    "xl/_rels/workbook.xml.rels": (
        f'<Relationships xmlns="{_PACKAGE}/relationships">'
        f'<Relationship Id="one" Type="{_RELATIONS}/worksheet" Target="sheet.xml"/></Relationships>'
    ),
}


def zipped(parts):
    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as packed:
        for name, content in parts.items():
            packed.writestr(name, content)
    return file.getvalue()


def _row(*string_numbers):
    return "<row>" + "".join(f'<c t="s"><v>{number}</v></c>' for number in string_numbers) + "</row>"


def _workbook(rows, note=""):
    strings = "".join(f"<si><t>{text}</t></si>" for text in ("Name", "Notes", "Orc", note))
    sheet = f'<worksheet xmlns="{_MAIN}"><sheetData>{_row(0, 1)}{rows}</sheetData></worksheet>'
    shared = f'<sst xmlns="{_MAIN}">{strings}</sst>'
    return zipped(_FIXED_PARTS | {"xl/sharedStrings.xml": shared, "xl/sheet.xml": sheet})


def shared_string_workbook(rows, letters):
    """Each row's note is the same shared string."""
    return _workbook(_row(2, 3) * rows, "orc " * (letters // 4))


def wide_workbook(cells):
    """It has one row of empty cells."""
    return _workbook(f"<row>{'<c/>' * cells}</row>")


def swollen(archive, filler, megabytes):
    """A campaign's archive, whose first file goes on with `filler`."""
    with ZipFile(io.BytesIO(archive)) as packed:
        parts = {name: packed.read(name) for name in packed.namelist()}
    parts[next(iter(parts))] += filler * (megabytes * 10**6 // len(filler))
    return zipped(parts)
