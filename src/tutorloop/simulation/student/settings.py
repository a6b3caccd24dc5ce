"""The student's levels and its library of errors, from `configs/student/`."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from tutorloop.records import Language, MetacognitiveCase, Strict, UserError
from tutorloop.records.base import Bilingual, Share, Text, digest
from tutorloop.records.files import read_as, read_records, shipped
from tutorloop.records.teaching import StudentLevel
from tutorloop.simulation.student.mistakes import CHANGES, WITHOUT_ARITHMETIC

Agent = Literal["reader", "thinker", "solver", "checker"]
Topic = Literal["reading", "operation", "calculation", "units", "goal"]


def _known_change(name: str) -> str:
    if name not in CHANGES:
        raise ValueError(f"no change has this name; use one of {', '.join(CHANGES)}")
    return name


def _pair_side(text: str) -> str:
    if not re.fullmatch(r"[-+*/]|\d+(\.\d+)?", text):
        raise ValueError("write a number, or one of + - * /")
    return text


def _pattern(text: str) -> str:
    try:
        pattern = re.compile(text)
    except re.error as error:
        raise ValueError(f"not a regular expression ({error})") from error
    if pattern.search(""):
        raise ValueError("it matches every hint; look for a | with nothing beside it")
    return text


_Side = Annotated[str, AfterValidator(_pair_side)]


class Level(Strict):
    description: Bilingual
    accuracy: Share
    """Of first tries."""
    pace: PositiveFloat
    """The understanding that one well-aimed turn brings. At 1 the error is gone."""
    transfer: Share
    """The chance that full understanding carries over to a similar problem."""
    agents: dict[Agent, PositiveFloat] = Field(min_length=1)
    """How often each errs."""


class ErrorType(Strict):
    category: Literal["knowledge", "logic", "strategy", "psychological"]
    agent: Agent
    name: dict[Language, Text] = Field(min_length=1)
    example: dict[Language, Text] = Field(default_factory=dict)
    change: Annotated[str, AfterValidator(_known_change)] | None = None
    """What it does to worked steps. With none, only a model's agents can make it."""
    pairs: dict[_Side, _Side] = Field(default_factory=dict)
    """For `other_sign` and `other_constant`: what takes the place of what."""
    topics: tuple[Topic, ...] = ()
    """What a hint about it would speak of."""
    correction: Text | None = None
    problem_key: str | None = None
    """The one problem that it belongs to."""

    @property
    def needs_numbers(self) -> bool:
        if self.change:
            return self.change not in WITHOUT_ARITHMETIC
        return not {"calculation", "operation", "units"}.isdisjoint(self.topics)

    @model_validator(mode="after")
    def _pairs_fit(self) -> Self:
        signs = {side in "+-*/" for pair in self.pairs.items() for side in pair}
        if signs != {"other_sign": {True}, "other_constant": {False}}.get(self.change or "", set()):
            raise ValueError(
                "other_sign takes `pairs` of signs, other_constant of numbers, and no other change any"
            )
        return self


class Library(Strict):
    fine: dict[str, ErrorType] = Field(min_length=1)
    coarse: dict[str, ErrorType] = Field(min_length=1)


class Levels(Strict):
    levels: dict[StudentLevel, Level] = Field(min_length=3)
    topics: dict[Topic, Annotated[str, AfterValidator(_pattern)]]
    """The words by which a hint's topic is known."""


class StudentSettings(Levels):
    errors: dict[str, ErrorType]


def load_student(
    folder: Path | None = None, *, coarse: bool = False, cases: Path | None = None
) -> StudentSettings:
    """`folder` is a copy of `configs/student`. Metacognitive `cases` add their likely errors."""
    folder = folder or shipped("configs") / "student"
    levels, library = read_as(Levels, folder / "levels.yaml"), read_as(Library, folder / "errors.yaml")
    chosen = (library.coarse if coarse else library.fine) | (_from_cases(cases) if cases else {})
    return StudentSettings(**dict(levels), errors=chosen)


def _from_cases(path: Path) -> dict[str, ErrorType]:
    errors = {
        f"case_{digest(case.problem_key, likely)}": ErrorType(
            category="knowledge",
            agent="thinker",
            name={case.language: likely.error},
            correction=likely.correction,
            problem_key=case.problem_key,
        )
        for case in read_records(path)
        if isinstance(case, MetacognitiveCase)
        for likely in case.analysis.errors
    }
    if not errors:
        raise UserError(
            f"{path}: there is no metacognitive case in it; give cases.jsonl from `annotate pull`"
        )
    return errors
