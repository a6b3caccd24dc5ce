"""The publishers' rows as the benchmark's items."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, NonNegativeInt

from tutorloop.importers.rows import Row, json_rows
from tutorloop.importers.text import worked
from tutorloop.records import ReplyInput, Turn, UserError
from tutorloop.records.base import Text, digest
from tutorloop.records.errors import located
from tutorloop.records.splits import problem_key


class Said(Row):
    user: Literal["Teacher", "Student"]
    text: str


@dataclass(frozen=True)
class Item:
    """One prompt's material. Each task reads some of the fields."""

    question: str
    """Empty in a dialogue from Bridge."""
    turns: tuple[Said, ...] = ()
    steps: tuple[str, ...] = ()
    """The student's working."""
    wrong_step: int = 0
    """The first, counted from 1. It is 0 where the working is right."""
    answer: float | None = None
    subquestions: tuple[str, ...] = ()
    solution: str = ""
    teacher_reply: str = ""

    @property
    def problem(self) -> str:
        """The key by which items are resampled, and looked for in a model's lineage."""
        return problem_key(self.question) if self.question else digest(self.turns)

    def reply_input(self) -> ReplyInput:
        """The dialogue as our own judges read it."""
        turns = [
            Turn(role="tutor" if turn.user == "Teacher" else "student", content=turn.text)
            for turn in self.turns
            if turn.text
        ]
        problem = worked(self.question, self.solution) if self.question else None
        return ReplyInput(problem=problem, turns=tuple(turns))


class _Problem(Row):
    question: Text
    answer: Text


class _Solution(Row):
    problem: Text
    reference_solution: Text
    dialog_history: list[Said]
    student_incorrect_solution: list[str]
    incorrect_index: NonNegativeInt
    student_correct_response: Text


class _Dialogue(Row):
    problem: str
    reference_solution: str
    dialog_history: list[Said] = Field(min_length=1)


def read_items(path: Path, items_of: Callable[[Any], list[Item]]) -> list[Item]:
    """The rows are in a fixed random order, so that the first few are a fair sample."""
    rows = []
    for where, value in json_rows(path):
        with located(where):
            rows.append(items_of(value))
    if not rows:
        raise UserError(f"{path}: the file is empty; delete it, and download it again")
    return [item for place in sorted(range(len(rows)), key=digest) for item in rows[place]]


def problem(value: Any) -> list[Item]:
    row = _Problem.model_validate(value)
    return [Item(row.question, answer=_number(row.answer.rpartition("####")[2]))]


def socratic_problem(value: Any) -> list[Item]:
    row = _Problem.model_validate(value)
    asked = tuple(line.partition(" ** ")[0] for line in row.answer.splitlines() if " ** " in line)
    if not asked:
        raise UserError("answer: no line reads QUESTION ** STEP; give GSM8K's Socratic file")
    return [Item(row.question, subquestions=asked)]


def solutions(value: Any) -> list[Item]:
    """The student's wrong solution, and a right one. The last line of each only repeats its result."""
    row = _Solution.model_validate(value)
    opening = tuple(takewhile(lambda turn: turn.user == "Teacher", row.dialog_history))
    if len(opening) == len(row.dialog_history):
        raise UserError("dialog_history: the student never speaks; add the turn with their solution")
    *right_steps, answer = row.reference_solution.splitlines()
    wrong = Item(
        row.problem,
        turns=tuple(row.dialog_history[: len(opening) + 1]),
        steps=tuple(row.student_incorrect_solution[:-1]),
        wrong_step=row.incorrect_index + 1,
        answer=_number(answer),
    )
    right_turn = Said(user="Student", text=row.student_correct_response)
    return [wrong, replace(wrong, turns=(*opening, right_turn), steps=tuple(right_steps), wrong_step=0)]


def dialogue(value: Any) -> list[Item]:
    row = _Dialogue.model_validate(value)
    *turns, last = row.dialog_history
    return [Item(row.problem, tuple(turns), solution=row.reference_solution, teacher_reply=last.text)]


def _number(text: str) -> float:
    try:
        return float(text.replace(",", ""))
    except ValueError as error:
        raise UserError("the solution does not end in a number; give the publisher's file") from error
