from datetime import datetime

import pytest

from tutorloop.records import UserError

HEADER = ["session", "speaker", "text"]


def test_every_visible_sheet_with_the_columns_is_read(own, said, workbook):
    sheets = {
        "Notes": [["Exported on Monday"]],
        "3A": [["Class 3A"], [], HEADER, [1, "T", "a"], [1, "S", 42.0]],
        "Empty": [],
        "3B": [HEADER, [1, "T", "b"], [1, "S", 0.1 + 0.2]],
        "_old": [HEADER, [1, "T", "c"]],
    }
    imported = own("table", workbook(sheets))
    assert said(imported) == [["t a", "s 42"], ["t b", "s 0.3"]]
    assert imported.left_out == {"sheet 'Notes' with no header": 1, "title row": 1, "hidden sheet '_old'": 1}
    assert said(own("table", workbook(sheets), sheet=("_OLD",))) == [["t c"]]
    with pytest.raises(UserError, match=r"no sheet '3c'; use one of 'Notes'"):
        own("table", workbook(sheets), sheet=("3C",))


def test_a_merged_cell_holds_for_its_rows(own, said, workbook):
    rows = [[], ["", *HEADER], ["", 1, "T", "a"], ["", "", "", "b"], ["", "", "S", "c"]]
    merged = '<mergeCells><mergeCell ref="B3:B5"/><mergeCell ref="C3:C4"/></mergeCells>'
    assert said(own("table", workbook({"A": rows}, after=merged))) == [["t a", "t b", "s c"]]


def test_a_fraction_that_excel_made_a_date_is_never_guessed(own, said, workbook):
    path = workbook({"A": [[], HEADER, [1, "S", datetime(2026, 3, 4)]]})
    with pytest.raises(UserError, match=r"sheet 'A', row 3: Excel stored the date 2026-03-04.*--date-cells"):
        own("table", path)
    assert said(own("table", path, date_cells="month/day")) == [["s 3/4"]]


def test_time_cells_order_turns_and_a_ratio_comes_back(own, said, workbook):
    rows = [["time", "role", "text"], [datetime(2026, 3, 4, 9, 1), "S", datetime(1899, 12, 30, 3, 15)]]
    path = workbook({"A": [*rows, [datetime(2026, 3, 4), "T", "a"]]})
    assert said(own("table", path)) == [["t a", "s 3:15"]]


def test_a_vast_or_broken_workbook_is_refused(own, workbook):
    path = workbook({"A": [HEADER]}, before='<dimension ref="A1:XFD1048576"/>')
    with pytest.raises(UserError, match="reaches XFD1048576, over the limit"):
        own("table", path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(UserError, match="not a readable workbook"):
        own("table", path)
