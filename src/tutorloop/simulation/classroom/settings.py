"""A lesson's settings, and the classroom's library in `configs/classroom/`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator, model_validator

from tutorloop.records import Exercise, Language, Strict, Turn, UserError
from tutorloop.records.base import Bilingual, Share, Text, language_of
from tutorloop.records.errors import located
from tutorloop.records.files import find_shipped, read_as, read_yaml, shipped
from tutorloop.records.moves import MOVES_OF, Speaker, TeacherMove
from tutorloop.records.teaching import StudentLevel
from tutorloop.simulation.classroom.habits import Habits
from tutorloop.simulation.student.settings import StudentSettings, load_student
from tutorloop.simulation.student.working import is_worked

Part = Literal["cycles", "states", "network"]
WORDS, NUMBER, ECHO = "…", "#", "{echo}"

_Short = Annotated[Text, Field(max_length=300)]


class Network(Strict):
    neighbours: int = Field(default=2, ge=1)
    """On each side of the ring."""
    rewiring: Share = 0.1


class Applied(Strict):
    name: Text
    from_step: int = Field(default=1, ge=1)


class LessonSettings(Strict):
    topic: _Short
    grade: _Short | None = None
    language: Language = Field(default_factory=lambda fields: language_of(fields.get("topic", "")))
    students: int = Field(default=24, ge=5, le=100)
    levels: dict[StudentLevel, NonNegativeFloat] = Field(
        default={"weak": 0.3, "average": 0.5, "strong": 0.2}, min_length=1
    )
    steps: int = Field(default=12, ge=1, le=500)
    network: Network = Network()
    intervention: Applied | None = None
    without: tuple[Part, ...] = ()
    frames: bool = True
    """False gives the model only each move's instruction, which takes a capable one."""
    opening: tuple[Turn, ...] = ()
    problems: tuple[Exercise, ...] = ()
    test: tuple[Exercise, ...] = Field(default=(), max_length=50)

    @field_validator("problems", "test")
    @classmethod
    def _are_worked(cls, problems: tuple[Exercise, ...]) -> tuple[Exercise, ...]:
        for number, problem in enumerate(problems, 1):
            if not is_worked(problem):
                raise ValueError(f"number {number} needs steps such as 48 ÷ 4 = 12, which end in its answer")
        return problems

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.network.neighbours > (most := (self.students - 1) // 2):
            raise ValueError(
                f"network.neighbours: {self.students} students can have {most} on each side at most"
            )
        if self.intervention and self.intervention.from_step > self.steps:
            raise ValueError(f"intervention.from_step: the lesson ends at step {self.steps}")
        if not any(self.levels.values()):
            raise ValueError("levels: give some level a share")
        if len(self.problems) > self.steps:
            raise ValueError(f"problems: {self.steps} steps cannot pose {len(self.problems)}; raise `steps`")
        return self


class Start(Strict):
    attention: Share
    emotion: Share
    spread: Share


class Dynamics(Strict):
    start: Start
    fatigue: Share
    refocus: Share
    speaking: Share
    settling: Share
    success: Share
    setback: Share
    learning: Share
    reasoning: NonNegativeFloat
    aimed_hint: NonNegativeFloat
    peers: Share


class Intervention(Strict):
    instruction: Bilingual | None = None
    moves: dict[TeacherMove, PositiveFloat] = Field(default_factory=dict)
    attention: Share = 0
    emotion: Share = 0


class Talk(Strict):
    instruction: Text
    frames: tuple[Annotated[Text, Field(pattern=r'^[^"\\\n]+$')], ...] = Field(min_length=1)


@dataclass(frozen=True)
class Library:
    dynamics: Dynamics
    interventions: dict[str, Intervention]
    talk: dict[Language, dict[Speaker, dict[str, Talk]]]
    habits: Habits
    student: StudentSettings

    def intervention(self, name: str) -> Intervention:
        if name not in self.interventions:
            raise UserError(f"no intervention is called {name!r}; use one of {', '.join(self.interventions)}")
        return self.interventions[name]


def load_library(folder: Path | None = None, habits: Path | None = None) -> Library:
    """`folder` is a copy of `configs`, with its `classroom` and `student` folders."""
    folder = folder or shipped("configs")
    classroom = folder / "classroom"
    talk = read_as(dict[Language, dict[Speaker, dict[str, Talk]]], classroom / "talk.yaml")
    for language in ("en", "zh"):
        for speaker, moves in MOVES_OF.items():
            if set(talk.get(language, {}).get(speaker, ())) != set(moves):
                raise UserError(
                    f"{classroom / 'talk.yaml'}: {language}.{speaker} must have {', '.join(moves)}"
                )
    return Library(
        dynamics=read_as(Dynamics, classroom / "dynamics.yaml"),
        interventions=read_as(dict[str, Intervention], classroom / "interventions.yaml"),
        talk=talk,
        habits=read_as(Habits, habits or classroom / "habits.yaml"),
        student=load_student(folder / "student"),
    )


def load_lesson(name: str, library: Library, **changes: Any) -> LessonSettings:
    """A shipped lesson or a file. `changes` that are not None replace its values."""
    content = read_yaml(path := find_shipped(name, "configs/classroom/lessons", ".yaml", "lesson"))
    with located(path):
        if not isinstance(content, dict):
            raise UserError("a lesson is a mapping, with a `topic` at least")
        lesson = LessonSettings.model_validate(content | {k: v for k, v in changes.items() if v is not None})
        if lesson.intervention:
            library.intervention(lesson.intervention.name)
    return lesson
