"""The lines that `tutorloop score` reads."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, model_validator

from tutorloop.records import Exercise, ReplyInput, Turn, UserError
from tutorloop.records.errors import located
from tutorloop.records.files import json_lines
from tutorloop.skills.examples import Example


class _Message(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    role: Literal["tutor", "student"]
    content: str


class _Query(BaseModel):
    """Other keys, such as the caller's own id, are passed over."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    messages: list[_Message]
    reply: str
    problem: str | None = None
    answer: str | None = None
    """With no `problem`, it is the answer to the first message."""
    steps: list[str] | str | None = None
    """The worked solution: a list, or a text with a step on each line."""

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, line: object) -> object:
        return {key.strip().lower(): value for key, value in line.items()} if isinstance(line, dict) else line


def read_queries(path: Path) -> dict[str, Example]:
    """Each line's reply in its context, by its place in the file."""
    examples = {}
    for where, value in json_lines(path):
        with located(where):
            query = _Query.model_validate(value)
            turns = [Turn(role=m.role, content=m.content) for m in query.messages if m.content.strip()]
            question = query.problem or (
                turns[0].content if (query.answer or query.steps) and turns else None
            )
            steps = query.steps.splitlines() if isinstance(query.steps, str) else query.steps or ()
            worked = {"answer": query.answer or None, "steps": tuple(filter(str.strip, steps))}
            problem = Exercise(question=question, **worked) if question else None
            examples[where] = Example(ReplyInput(turns=tuple(turns), problem=problem), query.reply)
    if not examples:
        raise UserError(f"{path}: there is no line to score; write one JSON object a line")
    return examples
