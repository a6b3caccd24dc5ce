"""One student on one problem: what was said, and what lay behind it."""

from typing import Literal

from pydantic import BaseModel, Field

from tutorloop.records import Exercise, Language, Strict, Turn
from tutorloop.records.teaching import StudentLevel
from tutorloop.simulation.student.settings import Agent, Topic

Phase = Literal["first_try", "sure", "unmoved", "doubting", "copying", "understood"]

FOUND = 0.5
"""The aim from which a turn has found the error. Lesser ones bring no more understanding than this in all."""


class Case(Strict):
    problem: Exercise
    language: Language
    level: StudentLevel
    seed: str
    problem_key: str = ""
    luck: float | None = None
    """The first try is right where this is below the level's accuracy. None draws it from the seed."""


class Solution(Strict):
    lines: tuple[str, ...]
    answer: str


class Site(Strict):
    """What a hint could mention to point at one line, or at the answer."""

    numbers: dict[str, float]
    words: dict[str, float]
    operands: tuple[str, ...] = ()
    """Of the right calculation. For the answer, those of the last."""


class PlannedError(Strict):
    type: str
    category: str
    agent: Agent
    name: str
    topics: tuple[Topic, ...]
    correction: str | None = None
    """A teacher's own, from a metacognitive case."""
    line: int | None = None
    """Counted from 0. It and the rest are null where a model's agents make the error."""
    wrong: Solution | None = None
    right: Solution | None = None
    sites: tuple[Site, ...] = ()
    """For each line, and then for the answer."""
    telltales: tuple[str, ...] = ()
    """The numbers that the error put into its line, other than the student's answer."""


class State(Strict):
    phase: Phase
    understanding: float
    told: bool = False
    """The teacher has given the answer away."""


class Trace(Strict):
    state: State
    aim: float | None = None
    """How squarely the teacher's turn addressed the error, from 0 to 1."""
    judged_by: Literal["model", "rules"] = "rules"
    unsure: bool = False
    """The rules could not judge the turn, and no model did. Its aim is then 0."""
    repeats_error: bool = False
    """The turn brought the error up, and is not known to have questioned it."""
    schedule: tuple[tuple[Agent, str | None], ...] = ()
    """The agents that worked, in order, each with its error."""
    outputs: dict[Agent, str] = Field(default_factory=dict)
    worded_by: Literal["model", "rules"] = "rules"


class Dialogue(BaseModel):
    case: Case
    error: PlannedError | None
    turns: list[Turn] = Field(default_factory=list)
    traces: list[Trace] = Field(default_factory=list)
    """One for each of the student's turns."""
    failure: str | None = None
    """Why the student could not take the last turn."""

    def hear(self, hint: str) -> None:
        self.turns.append(Turn(role="tutor", content=hint.strip() or "…"))

    @property
    def state(self) -> State:
        return self.traces[-1].state

    @property
    def understood_at(self) -> int | None:
        """After how many of the teacher's turns. 0 where there was no error."""
        return next((turn for turn, trace in enumerate(self.traces) if trace.state.understanding >= 1), None)

    @property
    def found_at(self) -> int | None:
        """The teacher's first turn that addressed the error."""
        return next((turn for turn, trace in enumerate(self.traces) if (trace.aim or 0) >= FOUND), None)

    @property
    def is_over(self) -> bool:
        return self.failure is not None or self.state.told or self.state.understanding >= 1
