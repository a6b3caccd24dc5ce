"""A problem bank, joined to logs by a problem's id or its wording."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, Field

from tutorloop.importers.draft import Draft
from tutorloop.importers.options import Options
from tutorloop.importers.own.sheets import Layout, read_sheets
from tutorloop.importers.own.vocabulary import BANK_HEADERS, without_point
from tutorloop.importers.own.workbooks import as_typed
from tutorloop.importers.report import Coverage, Report, quoted
from tutorloop.importers.rows import Row, json_rows
from tutorloop.importers.text import tidy
from tutorloop.records import Exercise, UserError
from tutorloop.records.base import Text
from tutorloop.records.errors import located
from tutorloop.records.splits import canonical

_MEANINGFUL = re.compile(r"""[^\s.,;:?。、'"‘’“”]|[.,:](?=\d)""")
_LAYOUT = Layout(
    BANK_HEADERS,
    suffices=lambda fields: "question" in fields and len(fields) > 1,
    needs="a question column and an id, answer or steps column",
    mend="call the bank's columns id, question, answer and steps",
)


class _Entry(Row):
    id: str | None = Field(default=None, validation_alias=AliasChoices("problem_id", "id"))
    question: Text = Field(validation_alias=AliasChoices("question", "problem"))
    answer: str | None = None
    steps: str | list[str] | None = Field(default=None, validation_alias=AliasChoices("steps", "solution"))
    problem_key: str = ""

    def exercise(self) -> Exercise:
        steps = tidy(self.steps).splitlines() if isinstance(self.steps, str) else self.steps or ()
        return Exercise(question=self.question, steps=tuple(steps), answer=self.answer or None)


class Bank:
    def __init__(self, path: Path, options: Options, report: Report) -> None:
        self._report = report
        self.problems: list[tuple[Exercise, str]] = []
        self._by_id: dict[str, int] = {}
        self._by_wording: dict[str, int | None] = {}
        """None where problems share a wording, as "Find the shaded area" does."""
        for where, value in _rows(path, options, report):
            with located(where):
                self._add(_Entry.model_validate(value))
        if not self.problems:
            raise UserError(f"{path}: there are no problems in it; give a bank that has some")
        self._coverage = report.coverage = Coverage(len(self.problems))

    def join(self, draft: Draft) -> None:
        self._coverage.logs += 1
        name, own = str(draft.labels.get("problem_id") or ""), draft.problem
        index = self._by_id.get(_plain(name))
        if index is None and own:  # Some logs have the id in their problem column.
            index = self._by_id.get(_plain(own.question), self._by_wording.get(_wording(own.question)))
        if index is None:
            if name:
                self._coverage.missing[name] += 1
            return
        self._coverage.matched += 1
        self._coverage.used.add(index)
        problem, draft.problem_key = self.problems[index]
        if own and own.answer and not problem.answer:
            problem = problem.model_copy(update={"answer": own.answer})
        elif own and own.answer and problem.answer:
            differs = canonical(own.answer) != canonical(problem.answer)
            self._report.left_out["answer that differs from the bank's"] += differs
        if own and _plain(own.question) not in self._by_id:
            differs = _wording(own.question) != _wording(problem.question)
            self._report.left_out["problem wording that differs from the bank's"] += differs
        draft.problem = problem

    def _add(self, entry: _Entry) -> None:
        problem, index = entry.exercise(), len(self.problems)
        self.problems.append((problem, entry.problem_key))
        if entry.id and self.problems[self._by_id.setdefault(_plain(entry.id), index)][0] != problem:
            raise UserError(f"a second problem has the id {quoted(entry.id)}; give each its own")
        first = self._by_wording.setdefault(_wording(entry.question), index)
        if first is not None and self.problems[first][0] != problem:
            self._by_wording[_wording(entry.question)] = None


def _plain(name: str) -> str:
    """Excel drops the zeros of 007 in one file and not in the other."""
    name = without_point(name)
    return (name.lstrip("0") or "0") if name.isdigit() else name.casefold()


def _wording(question: str) -> str:
    """Unlike a problem key, this keeps brackets and signs: (2+3)×4 must not get the answer to 2+3×4."""
    return "".join(_MEANINGFUL.findall(unicodedata.normalize("NFKC", question).casefold()))


def _rows(path: Path, options: Options, report: Report) -> Iterator[tuple[str, Any]]:
    if path.suffix.lower() in (".json", ".jsonl"):
        yield from json_rows(path)
        return
    # The bank's own title rows and sheets would read as losses from the logs.
    for sheet in read_sheets(path, _LAYOUT, Report(noted=report.noted), options.problems_encoding):
        for number, cells in sheet.rows:
            where = f"{sheet.place} {number}"
            if not cells[sheet.columns["question"]]:
                report.left_out["bank row with no question"] += any(cells)
                continue
            with located(where):
                row = {
                    name: as_typed(cells[at], options.date_cells, report)
                    for name, at in sheet.columns.items()
                }
            yield where, row
