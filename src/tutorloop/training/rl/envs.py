"""The environments: one turn, or a dialogue with the simulated student."""

import math
from dataclasses import dataclass

from tutorloop.records import SkillInput
from tutorloop.simulation.student.cases import for_the_tutor
from tutorloop.simulation.student.engine import Engine
from tutorloop.simulation.student.settings import StudentSettings
from tutorloop.simulation.student.state import Dialogue
from tutorloop.training.rl.types import StepResult
from tutorloop.training.settings import StudentEnvironmentSettings


@dataclass(frozen=True)
class SingleTurn:
    """The output earns its score, and the episode ends."""

    given: SkillInput

    def first_input(self) -> SkillInput:
        return self.given

    def step(self, output: str) -> StepResult:
        return StepResult()


class StudentDialogue:
    """The tutor is paid for the student's understanding, and a bounded amount for each turn's score.

    The turns that an early success saves are paid in full, so that no tutor gains by talking on.
    """

    def __init__(
        self, opening: Dialogue, student: StudentSettings, settings: StudentEnvironmentSettings
    ) -> None:
        self._dialogue = opening.model_copy(
            update={"turns": list(opening.turns), "traces": list(opening.traces)}
        )
        self._engine, self._settings = Engine(student), settings

    def first_input(self) -> SkillInput:
        return for_the_tutor(self._dialogue)

    def step(self, output: str) -> StepResult:
        dialogue, settings = self._dialogue, self._settings
        self._engine.respond([dialogue], [output])
        per_turn = settings.rubric_weight / settings.turns
        # A reward model may well like the praise in a turn that repeats the student's error.
        most = 0 if dialogue.traces[-1].repeats_error else per_turn

        def bounded(score: float) -> float:
            return most * (1 + math.tanh(score / 2)) / 2

        turns_left = settings.turns + 1 - len(dialogue.traces)
        if dialogue.state.told:
            return StepResult(reward=-settings.leak_penalty, shape=bounded)
        if dialogue.is_over or not turns_left:
            return StepResult(reward=turns_left * per_turn + dialogue.state.understanding, shape=bounded)
        return StepResult(for_the_tutor(dialogue), shape=bounded)
