"""What a workbook's cells show, where that is not the value that they hold.

The reader in `workbooks` gives values only: 0.3333333333333333 for a cell that shows 1/3, and nothing for
a cell that shows #DIV/0!.
"""

import posixpath
import zipfile
from collections.abc import Iterator
from io import StringIO
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import xlrd

from tutorloop.importers.own.columns import column_number
from tutorloop.importers.own.number_formats import formatted
from tutorloop.records import UserError

Displayed = dict[tuple[int, int], str]
"""One sheet's text, by row and column from 0."""

_Found = Iterator[tuple[str, int, int, str]]

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"


def displayed(path: Path) -> dict[str, Displayed]:
    """By the sheet's name."""
    read = _xls
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if "xl/workbook.bin" in archive.namelist():  # An .xlsb file, of which only values can be read.
                return {}
            read = _ods if "content.xml" in archive.namelist() else _xlsx
    sheets: dict[str, Displayed] = {}
    try:
        for sheet, row, column, shown in read(path):
            if shown:
                sheets.setdefault(sheet, {})[row, column] = " ".join(shown.split())
    except Exception as error:  # The libraries' errors have no base in common.
        raise UserError(
            f"{path}: its number formats cannot be read ({error}); save it again as .xlsx or .csv"
        ) from error
    return sheets


def _xlsx(path: Path) -> _Found:
    book, links = _xml(path, "xl/workbook.xml"), _xml(path, "xl/_rels/workbook.xml.rels")
    parts = {link.get("Id"): posixpath.join("/xl", link.attrib["Target"])[1:] for link in links}
    styles = _xml(path, "xl/styles.xml") if zipfile.Path(path, "xl/styles.xml").exists() else book
    own = {int(it.attrib["numFmtId"]): it.get("formatCode") for it in styles.iterfind("{*}numFmts/*")}
    known = xlrd.formatting.std_format_strings | own
    codes = [known.get(int(style.get("numFmtId", 0))) for style in styles.iterfind("{*}cellXfs/*")] or [""]
    from_1904 = any(it.get("date1904") in ("1", "true") for it in book)
    for sheet in book.iterfind("{*}sheets/*"):
        link, top = next(value for key, value in sheet.items() if key.endswith("}id")), 0
        for row in _rows(path, parts[link]):
            top, left = int(row.get("r", top + 1)), 0  # A row or a cell need not state its place.
            for cell in row:
                left = column_number(cell.get("r", "").rstrip("0123456789").encode()) or left + 1
                value, kind = cell.findtext("{*}v"), cell.get("t", "n")
                if value and kind in ("e", "n"):
                    code = codes[int(cell.get("s", 0))] or ""
                    shown = value if kind == "e" else formatted(float(value), code, from_1904)
                    yield sheet.attrib["name"], top - 1, left - 1, shown


def _xls(path: Path) -> _Found:
    book = xlrd.open_workbook(path, formatting_info=True, logfile=StringIO())
    for sheet in book.sheets():
        for row, cells in enumerate(sheet.get_rows()):
            for column, cell in enumerate(cells):
                code = book.format_map[book.xf_list[cell.xf_index].format_key].format_str or ""
                if cell.ctype == xlrd.XL_CELL_ERROR:
                    yield sheet.name, row, column, xlrd.error_text_from_code[cell.value]
                elif cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                    yield sheet.name, row, column, formatted(cell.value, code, bool(book.datemode))


def _ods(path: Path) -> _Found:
    """This kind stores the text of each cell. A run of equal rows or cells is stored once."""
    content = _xml(path, "content.xml")
    for space in content.iter(f"{_TEXT}s"):
        space.text = " "
    for sheet in content.iter(f"{_TABLE}table"):
        top = 0
        for row in sheet.iter(f"{_TABLE}table-row"):
            height, left = int(row.get(f"{_TABLE}number-rows-repeated", 1)), 0
            for cell in row:
                width = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                if shown := " ".join("".join(line.itertext()) for line in cell.findall(f"{_TEXT}p")):
                    for down, across in product(range(top, top + height), range(left, left + width)):
                        yield sheet.attrib[f"{_TABLE}name"], down, across, shown
                left += width
            top += height


def _rows(path: Path, part: str) -> Iterator[ElementTree.Element]:
    """One at a time, because a sheet of logs may have a million."""
    with zipfile.Path(path, part).open("rb") as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag.rpartition("}")[2] == "row":
                yield element
                element.clear()


def _xml(path: Path, part: str) -> ElementTree.Element:
    return ElementTree.fromstring(zipfile.Path(path, part).read_bytes())
