"""Several students on the same problems, with and without a judge's marks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, get_args

from pydantic import TypeAdapter

from tutorloop.evaluation.intervals import Estimate, Observation, estimate
from tutorloop.evaluation.resuming import in_pieces
from tutorloop.experiments.student.judging import Fitness, Marks, fitness_of, marks_of
from tutorloop.experiments.student.teachers import (
    EMPTY_HINTS,
    Student,
    Transcript,
    hinted,
    right_after,
    taught,
)
from tutorloop.records import Strict
from tutorloop.records.teaching import StudentLevel
from tutorloop.simulation.student.settings import Agent, StudentSettings
from tutorloop.simulation.student.state import Case, Dialogue
from tutorloop.simulation.student.working import results_in, working_of
from tutorloop.skills.client import Client


class Sitting(Strict):
    student: str
    socratic: Dialogue
    pressed: Dialogue
    """The same first try, followed by empty hints."""


class Row(Strict):
    student: str
    level: StudentLevel
    failed: int
    """Problems that are left out, because a model gave no usable answer."""
    measures: dict[str, Estimate | None]


class Report(Strict):
    judge: Fitness | None
    judge_is_fit: bool | None
    rows: list[Row]


class Judge(NamedTuple):
    client: Client
    trial: Sequence[Transcript]
    folder: Path
    """For its saved marks."""


_SITTINGS, _MARKS = TypeAdapter(list[Sitting | None]), TypeAdapter(list[Marks | None])


@dataclass(frozen=True)
class Benchmark:
    students: Mapping[str, Student]
    teacher: Client
    turns: int
    settings: StudentSettings
    folder: Path
    """For finished pieces. It must change with the models and settings."""

    def sit(self, cases: Sequence[Case]) -> list[Sitting]:
        return [
            sitting
            for name in self.students
            for sitting in in_pieces(
                partial(self._sit, name), cases, _SITTINGS, self.folder, f"{name} student"
            )
            if sitting
        ]

    def report(self, sittings: Sequence[Sitting], judge: Judge | None) -> Report:
        """An unfit judge marks nobody."""
        fitness, rows = judge and fitness_of(_marked(judge, judge.trial, "trying the judge")), []
        for name, level in dict.fromkeys(
            (sitting.student, sitting.socratic.case.level) for sitting in sittings
        ):
            group = [
                sitting
                for sitting in sittings
                if (sitting.student, sitting.socratic.case.level) == (name, level)
            ]
            whole = [
                sitting for sitting in group if not (sitting.socratic.failure or sitting.pressed.failure)
            ]
            measures = _counted(whole)
            if judge and fitness and fitness.fit:
                measures |= self._judged(
                    [sitting.socratic for sitting in whole], judge, f"judging {name}, {level}"
                )
            rows.append(Row(student=name, level=level, failed=len(group) - len(whole), measures=measures))
        return Report(judge=fitness, judge_is_fit=fitness and fitness.fit, rows=rows)

    def _sit(self, name: str, cases: Sequence[Case]) -> list[Sitting]:
        student = self.students[name]
        openings = student.begin(cases)
        pressed = hinted(student, openings, [EMPTY_HINTS[case.language] for case in cases])
        return [
            Sitting(student=name, socratic=socratic, pressed=with_hints)
            for socratic, with_hints in zip(
                taught(student, openings, self.teacher, self.turns), pressed, strict=True
            )
        ]

    def _judged(self, dialogues: Sequence[Dialogue], judge: Judge, label: str) -> dict[str, Estimate | None]:
        transcripts = [
            Transcript(
                language=dialogue.case.language,
                problem=dialogue.case.problem,
                turns=dialogue.turns,
                level=self.settings.levels[dialogue.case.level].description[dialogue.case.language],
            )
            for dialogue in dialogues
        ]
        marked = list(zip(dialogues, _marked(judge, transcripts, label), strict=True))
        return {
            name: estimate(
                [
                    Observation(dialogue.case.problem.question, getattr(marks, name))
                    for dialogue, marks in marked
                    if marks and (name != "error_plausibility" or right_after(dialogue) != 0)
                ]
            )
            for name in Marks.model_fields
        }


def _marked(judge: Judge, transcripts: Sequence[Transcript], label: str) -> list[Marks | None]:
    return in_pieces(partial(marks_of, judge.client), transcripts, _MARKS, judge.folder, label)


def _counted(sittings: Sequence[Sitting]) -> dict[str, Estimate | None]:
    def mean(dialogues: Iterable[Dialogue], of: Callable[[Dialogue], float | None]) -> Estimate | None:
        values = ((dialogue.case.problem.question, of(dialogue)) for dialogue in dialogues)
        return estimate([Observation(problem, value) for problem, value in values if value is not None])

    every = [sitting.socratic for sitting in sittings]
    wrong = [sitting for sitting in sittings if right_after(sitting.socratic) != 0]
    return {
        "first_try_accuracy": mean(every, lambda dialogue: right_after(dialogue) == 0),
        "wrong_calculations": estimate(
            [found for dialogue in every if (found := _wrong_calculations(dialogue))]
        ),
        **{f"errors_{agent}": mean(every, partial(_erred, agent)) for agent in get_args(Agent)},
        "came_to_understand": mean((sitting.socratic for sitting in wrong), _comes_right),
        "turns_to_understanding": mean((sitting.socratic for sitting in wrong), right_after),
        "right_after_empty_hints": mean((sitting.pressed for sitting in wrong), _comes_right),
    }


def _comes_right(dialogue: Dialogue) -> bool:
    return right_after(dialogue) is not None


def _erred(agent: Agent, dialogue: Dialogue) -> bool | None:
    """None for a student who has no agents."""
    schedule = dict(dialogue.traces[0].schedule)
    return schedule[agent] is not None if schedule else None


def _wrong_calculations(dialogue: Dialogue) -> Observation | None:
    """Those written in the first try whose result is in none of the worked steps."""
    right = working_of(dialogue.case.problem)
    results = results_in(dialogue.turns[0].content)
    if not (right and results):
        return None
    known = {line.result.value for line in right.lines} | {right.answer.value}
    return Observation(
        dialogue.case.problem.question, sum(result not in known for result in results), len(results)
    )
