"""The rows of a problem bank, from a table or from JSON, with their cells under our names."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tutorloop.importers import tal
from tutorloop.importers.options import Options
from tutorloop.importers.own.sheets import Layout, read_sheets
from tutorloop.importers.own.vocabulary import BANK_HEADERS, folded
from tutorloop.importers.report import Report, listed, quoted
from tutorloop.importers.rows import json_rows
from tutorloop.records import Problem, UserError
from tutorloop.records.errors import located

_LAYOUT = Layout(
    BANK_HEADERS,
    suffices=lambda fields: "question" in fields and len(fields) > 1,
    needs="a question column and an id, answer, steps or option column",
    mend="call the bank's columns id, question, answer and steps, and its options A, B, C and D",
    as_displayed=True,
)
_RANKS = {header: rank for rank, header in enumerate(header for tier in BANK_HEADERS for header in tier)}


@dataclass(frozen=True)
class BankRow:
    where: str
    cells: dict[str, Any]
    """By the fields of `BANK_HEADERS`. A table's are text, and JSON's may be anything."""


def bank_rows(path: Path, options: Options, report: Report) -> Iterator[BankRow]:
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        for where, value in json_rows(path):
            with located(where):
                cells = _of_json(value, report)
            yield BankRow(where, cells)
        return
    for sheet in read_sheets(path, _LAYOUT, report, options.problems_encoding):
        columns = _settled(sheet.columns, sheet.header)
        for number, row in sheet.rows:
            if not row[columns["question"]]:
                report.left_out["bank row with no question"] += any(row)
                continue
            for at, header in enumerate(sheet.header):
                if row[at] and at not in columns.values():
                    report.left_out[f"cell of unused column {quoted(header)}"] += 1
            yield BankRow(f"{sheet.place} {number}", {name: row[at] for name, at in columns.items()})


def _of_json(value: Any, report: Report) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise UserError("this is not a JSON object; write it as {...}")
    value = tal.as_bank_row(value) if tal.MARK in value else value
    names = list(value)
    # Where two keys name one field, the more usual name wins.
    found = {
        name: min(rivals, key=lambda at: _RANKS.get(folded(names[at]), len(_RANKS)))
        for name, rivals in _LAYOUT.candidates(names).items()
    }
    if "question" not in found:
        raise UserError(f"no key names the question (found {listed(names)}); call it `question`")
    columns = _settled(found, names)
    for at, name in enumerate(names):
        if at not in columns.values() and name not in Problem.model_fields and value[name] not in (None, ""):
            report.left_out[f"value of unused key {quoted(name)}"] += 1
    return {name: value[names[at]] for name, at in columns.items()}


def _settled(found: Mapping[str, int], header: Sequence[str]) -> dict[str, int]:
    """Settle the headers whose meaning depends on the others."""
    columns = dict(found)
    options = [name for name in columns if name.startswith("option ")]
    if "answer" in columns:
        columns.pop("index", None)
    if len(options) == 1:
        at = columns.pop(options[0])
        if folded(header[at]) in ("a", "answer1") and "answer" not in columns:  # As in "Q, A".
            columns["answer"] = at
    elif not columns.keys() & {"answer", "index", "solution"}:
        # With no key beside them, "Answer 1" and "Answer 2" are the answers to two blanks.
        for name in options:
            if name[-1].isdigit() and folded(header[columns[name]]).startswith(("answer", "答案")):
                del columns[name]
    return columns
