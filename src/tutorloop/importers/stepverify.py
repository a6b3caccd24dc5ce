"""Stepverify: wrong solutions in which teachers marked the first wrong step."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, model_validator

from tutorloop.importers.public_sets import STEPVERIFY
from tutorloop.importers.rows import Row
from tutorloop.importers.text import spoken, tidy, worked
from tutorloop.records import Log, Turn
from tutorloop.records.base import Text


class _Message(Row):
    user: Literal["Teacher", "Student"]
    text: str


class _Case(Row):
    problem: Text
    reference_solution: Text
    dialog_history: list[_Message] = Field(min_length=1)
    student_steps: list[str] = Field(alias="student_incorrect_solution")
    first_wrong_index: NonNegativeInt = Field(alias="incorrect_index")
    first_wrong_step: str = Field(alias="incorrect_step")
    error_type: str = Field(alias="error_category")
    error_description: str | None = None
    corrected_solution: str | None = Field(default=None, alias="student_correct_response")

    @model_validator(mode="after")
    def _points_at_a_step(self) -> Self:
        if self.first_wrong_index >= len(self.student_steps):
            raise ValueError(f"incorrect_index: there are {len(self.student_steps)} steps; count them from 0")
        return self


def records(value: Any, left_out: Counter[str]) -> Iterator[Log]:
    row = _Case.model_validate(value)
    turns: list[Turn] = []
    for message in row.dialog_history:
        turns += spoken("tutor" if message.user == "Teacher" else "student", tidy(message.text), left_out)
    if not turns:
        left_out["row with no turns"] += 1
        return
    yield Log(
        problem=worked(row.problem, row.reference_solution),
        turns=tuple(turns),
        labels=row.model_dump(exclude={"problem", "reference_solution", "dialog_history"}, exclude_none=True),
        **STEPVERIFY.provenance,
    )
