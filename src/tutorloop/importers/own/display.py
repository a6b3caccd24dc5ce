"""What a workbook's cells show, where that is not the value that they hold.

The reader in `workbooks` gives values only: 0.3333333333333333 for a cell that shows 1/3, and nothing for
a cell that shows #DIV/0!. Each kind of workbook has its library for the rest.
"""

import decimal
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import date, time, timedelta
from io import StringIO
from pathlib import Path

import wolfxl
import xlrd
from odf import opendocument, table, teletype, text
from ssf import SSF

from tutorloop.records import UserError

Displayed = dict[tuple[int, int], str]
"""One sheet's text, by row and column from 0."""

_Found = Iterator[tuple[str, int, int, str]]

# Excel rounds 1.005 as a decimal, to 1.01. The nearest float is just under it, and would round down.
_TIES_UP = 1 + 5e-16
_ERROR_MARKS = ("#", "Err:")


def displayed(path: Path) -> dict[str, Displayed]:
    """By the sheet's name."""
    read = _xls
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            read = _ods if "content.xml" in archive.namelist() else _xlsx
    sheets: dict[str, Displayed] = {}
    try:
        # SSF sets the rounding of every decimal, and WolfXL warns of styles that we do not use.
        with decimal.localcontext(), warnings.catch_warnings(action="ignore"):
            for sheet, row, column, shown in read(path, SSF(errors="raise", locale_support=False)):
                sheets.setdefault(sheet, {})[row, column] = " ".join(shown.split())
    except Exception as error:  # The libraries' errors have no base in common.
        raise UserError(
            f"{path}: its number formats cannot be read ({error}); save it again as .xlsx or .csv"
        ) from error
    return sheets


def _xlsx(path: Path, formatter: SSF) -> _Found:
    with wolfxl.load_workbook(path.read_bytes(), data_only=True) as book:
        for name in book.sheetnames:
            for row in book[name].iter_rows():
                for cell in row:
                    if isinstance(cell.value, str):
                        if cell.value.startswith(_ERROR_MARKS):
                            yield name, cell.row - 1, cell.column - 1, cell.value
                    elif cell.value is not None:
                        shown = _formatted(cell.value, cell.number_format, formatter)
                        yield name, cell.row - 1, cell.column - 1, shown


def _xls(path: Path, formatter: SSF) -> _Found:
    book = xlrd.open_workbook(path, formatting_info=True, logfile=StringIO())
    for sheet in book.sheets():
        for row, cells in enumerate(sheet.get_rows()):
            for column, cell in enumerate(cells):
                code = book.format_map[book.xf_list[cell.xf_index].format_key].format_str
                if cell.ctype == xlrd.XL_CELL_ERROR:
                    yield sheet.name, row, column, xlrd.error_text_from_code[cell.value]
                elif cell.ctype == xlrd.XL_CELL_DATE and cell.value >= 1 and book.datemode:
                    continue  # The formatter counts days from 1900, and this workbook from 1904.
                elif cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                    yield sheet.name, row, column, _formatted(cell.value, code, formatter)


def _ods(path: Path, formatter: SSF) -> _Found:
    """This kind stores the text of each cell. A run of equal rows or cells is stored once."""
    for sheet in opendocument.load(path).spreadsheet.getElementsByType(table.Table):
        top = 0
        for row in sheet.getElementsByType(table.TableRow):
            height, left = int(row.getAttribute("numberrowsrepeated") or 1), 0
            for cell in (node for node in row.childNodes if node.nodeType == node.ELEMENT_NODE):
                width = int(cell.getAttribute("numbercolumnsrepeated") or 1)
                lines = (node for node in cell.childNodes if getattr(node, "qname", None) == text.P().qname)
                if shown := " ".join(map(teletype.extractText, lines)):
                    for down in range(top, top + height):
                        for across in range(left, left + width):
                            yield sheet.getAttribute("name"), down, across, shown
                left += width
            top += height


def _formatted(value: float | date | time | timedelta, code: str | None, formatter: SSF) -> str:
    """Empty where the format adds nothing, or hides the number as an accountant's dash hides 0."""
    if not code or code.casefold() in ("general", "@") or isinstance(value, bool):
        return ""
    if not isinstance(value, int | float):
        return str(formatter.format(code, value))
    # SSF would drop the unit of `General" cm"`.
    code = re.sub("(?i)general", f'"{abs(value):.15g}"', code)
    # A format may mark a negative number by brackets or by colour alone, so the sign is put back here.
    size = abs(value) if value == int(value) else abs(value) * _TIES_UP
    shown = formatter.format(code, size).strip()
    return f"{'-' * (value < 0)}{shown}" if re.search(r"\d", shown) else ""
