"""The annotation tasks, as the files in `annotation/` define them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from tutorloop.annotation import TaskName
from tutorloop.records import Language, SkillName, Strict, UserError
from tutorloop.records.base import Bilingual
from tutorloop.records.files import read_as, shipped
from tutorloop.records.rubric import Rubric, read_rubrics
from tutorloop.records.teaching import DialogueMode, TeachingMode
from tutorloop.records.text import reading

CANNOT_JUDGE = "cannot_judge"


class Question(Strict):
    """With options it is a choice, with `ranks` an ordering of the candidates, and otherwise free text."""

    title: Bilingual
    help: Bilingual | None = None
    options: str | dict[str, Bilingual] | None = None
    """Titles by value, or the name of a set in terms.yaml."""
    ranks: bool = False
    required: bool = False
    scale: dict[str, float] | None = None
    """Where the options have an order."""
    disputed_at: PositiveFloat | None = None
    """The distance between two answers that makes a dispute. Different unordered options are 1 apart."""

    @property
    def choices(self) -> dict[str, Bilingual]:
        return self.options if isinstance(self.options, dict) else {}


class Branch(Strict):
    teaching_modes: tuple[TeachingMode, ...]
    variants: tuple[str, ...]


class RankedSkill(Strict):
    title: Bilingual
    dimensions: tuple[str, ...] | None = None
    """Null means all of the rubric's."""
    better: dict[str, Question]
    """The parts of an output that a teacher writes."""


class Task(Strict):
    title: Bilingual
    questions: dict[str, Question]
    tree: dict[DialogueMode, Branch] = Field(default_factory=dict)
    skills: dict[SkillName, RankedSkill] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _can_be_submitted(self) -> Self:
        if not any(question.required for question in self.questions.values()):
            raise ValueError("Argilla needs a required question; put `required: true` on one")
        return self


class Terms(Strict):
    panels: dict[str, Bilingual]
    headings: dict[str, Bilingual]
    options: dict[str, dict[str, Bilingual]]


@dataclass(frozen=True)
class Definitions:
    """A folder like `annotation/`, and one of rubrics. Null means the shipped one."""

    tasks: Path | None = None
    rubrics: Path | None = None

    @property
    def folder(self) -> Path:
        return self.tasks or shipped("annotation")

    @cached_property
    def terms(self) -> Terms:
        return read_as(Terms, self.folder / "terms.yaml")

    def task(self, name: TaskName) -> Task:
        return read_as(Task, self.folder / "tasks" / f"{name}.yaml")

    def rubric(self, skill: SkillName) -> Rubric:
        folder = self.rubrics or shipped("reward")
        if (rubric := read_rubrics(folder).get(skill)) is None:
            raise UserError(f"{folder}: there is no rubric for {skill}; add one")
        return rubric

    def guidelines(self, name: TaskName | Literal["buttons"], language: Language) -> str:
        with reading(self.folder / "guidelines" / f"{name}.{language}.md") as file:
            return file.read()
