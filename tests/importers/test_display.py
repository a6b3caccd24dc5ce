"""A bank's cells are read as they show."""

from datetime import datetime

import openpyxl
import pytest
import xlwt
from odf import opendocument, table, text

from tutorloop.importers import Options, Report
from tutorloop.importers.own.entries import read_bank
from tutorloop.records import UserError

SHOWN = [
    (1 / 3, "# ?/?", "1/3"),
    (5 / 3, "# ?/?", "1 2/3"),
    (-1 / 2, "# ?/?", "-1/2"),
    (5 / 12, "# ??/??", "5/12"),
    (10 / 3, "0.00", "3.33"),
    (1.005, "0.00", "1.01"),
    (0.285, "0.00", "0.29"),
    (0.0705, "0.0%", "7.1%"),
    (1234.5, '"$"#,##0.00', "$1,234.50"),
    (-3, "0.00_);[Red](0.00)", "-3.00"),
    (0, '_($* #,##0.00_);_($* (#,##0.00);_($* "-"??_)', "0"),
    (3.5, '0.0"元"', "3.5元"),
    (2.5, 'General" cm"', "2.5 cm"),
    (2.5, "# ?/8", "2 4/8"),
    (0.53, "# ?/?", "1/2"),
    (2.5, "?/?", "5/2"),
    (3, "# ?/?", "3"),
    (7, "000", "007"),
    (2.5, "0.###", "2.5"),
    (12345, "0.00E+00", "1.23E+04"),
    (4.5, "[$£-809]#,##0.00", "£4.50"),
    (0.1 + 0.2, "General", "0.3"),
    (3 / 24, "h:mm", "3:00"),
    (15.25 / 24, "h:mm AM/PM", "3:15 PM"),
]


def problems(path, **options):
    return [entry.problem for entry in read_bank(path, Options(**options), Report())]


@pytest.fixture(params=["xlsx", "xls"])
def saved(request, tmp_path):
    """Write rows of text and (value, format) cells, with a margin above and beside them."""

    def write(*rows):
        path = tmp_path / f"bank.{request.param}"
        book = openpyxl.Workbook() if request.param == "xlsx" else xlwt.Workbook()
        sheet = book.active if request.param == "xlsx" else book.add_sheet("Sheet")
        for top, row in enumerate(rows, 1):
            for left, cell in enumerate(row, 2):
                value, code = (cell, "General") if isinstance(cell, str) else cell
                if request.param == "xlsx":
                    sheet.cell(top + 1, left + 1, value).number_format = code
                elif value == "#DIV/0!":
                    sheet.row(top).set_cell_error(left, value)
                else:
                    sheet.write(top, left, value, xlwt.easyxf(num_format_str=code))
        book.save(str(path))
        return path

    return write


def test_keys_in_the_built_in_formats(samples):
    keys = [problem.answer for problem in problems(samples / "bank-formats.xlsx")]
    assert keys == ["75%", "1/3", "3.33", "1 2/3", "25%"]


def test_keys_are_as_their_cells_show_them(saved):
    path = saved(["question", "answer"], *(["How much?", (value, code)] for value, code, _ in SHOWN))
    assert [problem.answer for problem in problems(path)] == [shown for *_, shown in SHOWN]


def test_a_turn_is_as_its_cell_shows_it_and_an_id_is_as_it_is_held(saved, own, said):
    turns = ([(1000, "#,##0"), "S", cell] for cell in ((0.5, "0%"), (1.5, "# ?/?"), (42, "General")))
    imported = own("table", saved(["session", "role", "text"], *turns))
    assert said(imported) == [["s 50%", "s 1 1/2", "s 42"]]
    assert imported.records[0].labels == {"conversation_id": "1000"}


def test_options_are_as_their_cells_show_them(saved):
    path = saved(["question", "A", "B", "answer"], ["Which?", (1 / 3, "# ?/?"), (0.5, "0%"), (0.5, "0%")])
    (problem,) = problems(path)
    assert (problem.question, problem.answer) == ("Which?\nA. 1/3\nB. 50%", "50%")


def test_date_and_error_cells_are_refused_by_row_unless_a_date_is_asked_for(saved):
    header, day = ["question", "answer"], datetime(2026, 3, 4)
    with pytest.raises(UserError, match=r"(?s)row 3: .*a date \('4-Mar'\).*row 4: .*an error \('#DIV/0!'\)"):
        problems(saved(header, ["1/2 + 1/4?", (day, "d-mmm")], ["5 ÷ 0?", "#DIV/0!"]))
    path = saved(header, ["1/2 + 1/4?", (day, "d-mmm")])
    assert problems(path, date_cells="month/day")[0].answer == "3/4"
    assert problems(path, date_cells="iso")[0].answer == "2026-03-04"
    path = saved(header, ["几月几日？", (day, 'm"月"d"日"')], ["What date is it?", (day, "m/d/yy")])
    assert [problem.answer for problem in problems(path)] == ["3月4日", "2026-03-04"]


def test_an_ods_workbook_is_read_as_a_bank_and_as_logs(tmp_path, own, said):
    def cell(shown, value=None, repeats=1):
        kind = {"valuetype": "float", "value": value} if value else {"valuetype": "string"}
        made = table.TableCell(numbercolumnsrepeated=repeats, **kind)
        made.addElement(text.P(text=shown))
        return made

    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="S")
    header = [cell(name) for name in ("role", "text", "question", "A", "B", "answer")]
    for cells in header, [cell("T"), cell("Which?", repeats=2), cell("1/3", 1 / 3), cell("75%", 0.75, 2)]:
        sheet.addElement(row := table.TableRow())
        for each in cells:
            row.addElement(each)
    book.spreadsheet.addElement(sheet)
    book.save(path := tmp_path / "bank.ods")
    (problem,) = problems(path)
    assert (problem.question, problem.answer) == ("Which?\nA. 1/3\nB. 75%", "75%")
    assert said(own("table", path)) == [["t Which?"]]
