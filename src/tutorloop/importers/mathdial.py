"""MathDial: teachers tutor a model-played student out of a wrong solution."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from tutorloop.importers.public_sets import MATHDIAL
from tutorloop.importers.rows import Row, Rows, csv_rows
from tutorloop.importers.text import spoken, tidy, worked
from tutorloop.records import LearnerProfile, Log, Outcome, Turn, UserError
from tutorloop.records.base import Text
from tutorloop.records.files import json_lines

_Correctness = Literal["Yes", "Yes, but I had to reveal the answer", "No"]
_OUTCOMES: dict[_Correctness, Outcome] = {
    "Yes": "solved",
    "Yes, but I had to reveal the answer": "revealed",
    "No": "unsolved",
}
_TEACHER = re.compile(r"(?i:teacher|tutor): ?(?:\((?P<move>[a-z]+)\))?(?P<text>.*)", re.DOTALL)
_STUDENT = re.compile(r"[^\W\d][\w'-]*:(?P<text>.*)", re.DOTALL)  # "Student", or a first name.


class _Dialogue(Row):
    question: Text
    ground_truth: Text
    student_incorrect_solution: str
    conversation: Text
    student_profile: str | None = None
    correctness: _Correctness | None = Field(alias="self-correctness")
    qid: int | None = None
    scenario: int | None = None
    confusion: str | None = Field(default=None, alias="teacher_described_confusion")
    typical_confusion: int | None = Field(default=None, alias="self-typical-confusion")
    typical_interactions: int | None = Field(default=None, alias="self-typical-interactions")


_LABELS = {"qid", "scenario", "confusion", "typical_confusion", "typical_interactions"}


def rows(path: Path) -> Rows:
    return csv_rows(path) if path.suffix.lower() == ".csv" else json_lines(path)


def records(value: Any, left_out: Counter[str]) -> Iterator[Log]:
    row = _Dialogue.model_validate(value)
    turns = spoken("student", tidy(row.student_incorrect_solution), left_out)
    for number, text in enumerate(row.conversation.split("|EOM|"), 1):
        turns += _turn(number, tidy(text), left_out)
    yield Log(
        problem=worked(row.question, row.ground_truth),
        profile=LearnerProfile(description=row.student_profile) if row.student_profile else None,
        turns=tuple(turns),
        outcome=_OUTCOMES[row.correctness] if row.correctness else None,
        labels=row.model_dump(include=_LABELS, exclude_none=True),
        **MATHDIAL.provenance,
    )


def _turn(number: int, text: str, left_out: Counter[str]) -> list[Turn]:
    if said := _TEACHER.fullmatch(text):
        return spoken("tutor", said["text"], left_out, labels={"move": said["move"]} if said["move"] else {})
    said = _STUDENT.fullmatch(text)
    if text and not said:
        raise UserError(f'conversation: turn {number} has no speaker; start it with "Teacher:" or "Student:"')
    return spoken("student", said["text"] if said else "", left_out)
