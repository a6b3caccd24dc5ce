"""A rubric: the dimensions on which one skill's outputs are rated."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

from pydantic import Field, NonNegativeFloat, model_validator

from tutorloop.records.base import Language, Strict, Text
from tutorloop.records.errors import UserError
from tutorloop.records.files import read_as
from tutorloop.records.inputs import SkillName


class Level(Strict):
    value: float = Field(ge=0, le=1)
    """1 is best."""
    title: dict[Language, Text]


class Dimension(Strict):
    question: dict[Language, Text]
    levels: dict[str, Level] = Field(min_length=2)
    weight: NonNegativeFloat = 1.0

    @property
    def scale(self) -> tuple[float, ...]:
        """The levels' distinct values, rising."""
        return tuple(sorted({level.value for level in self.levels.values()}))

    @model_validator(mode="after")
    def _tells_outputs_apart(self) -> Self:
        if len(self.scale) < 2:
            raise ValueError("every level has the same value; give the better ones more")
        return self


class Rubric(Strict):
    skill: SkillName
    dimensions: dict[str, Dimension] = Field(min_length=1)

    def values(self, ratings: Mapping[str, str]) -> dict[str, float]:
        """Level names as numbers."""
        values = {}
        for name, level in ratings.items():
            if name not in self.dimensions:
                known = ", ".join(self.dimensions)
                raise UserError(f"the {self.skill} rubric has no dimension {name!r}; use one of {known}")
            levels = self.dimensions[name].levels
            if level not in levels:
                raise UserError(f"{name} has no level {level!r}; use one of {', '.join(levels)}")
            values[name] = levels[level].value
        return values


def read_rubrics(folder: Path) -> dict[SkillName, Rubric]:
    rubrics: dict[SkillName, Rubric] = {}
    for path in sorted(folder.glob("*.yaml")):
        rubric = read_as(Rubric, path)
        if rubric.skill in rubrics:
            raise UserError(f"{path}: a second rubric for {rubric.skill}; keep one")
        rubrics[rubric.skill] = rubric
    if not rubrics:
        raise UserError(f"{folder}: no rubric (*.yaml) here; `tutorloop init` copies the shipped ones")
    return rubrics
