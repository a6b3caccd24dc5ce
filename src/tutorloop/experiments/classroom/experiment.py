"""One lesson under several conditions and seeds."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import get_args

from tutorloop.evaluation.intervals import Estimate, Observation, estimate
from tutorloop.experiments.classroom.authenticity import Label
from tutorloop.records import Strict
from tutorloop.records.moves import Move, speaker_of
from tutorloop.records.progress import progress
from tutorloop.simulation.classroom.lesson import Lesson, Played
from tutorloop.simulation.classroom.settings import LessonSettings, Library, Part
from tutorloop.simulation.classroom.speech import Voices, run_batched

AS_SET = "as set"


class Condition(Strict):
    settings: LessonSettings
    lessons: list[Played]
    """One for each seed."""
    moves: list[list[Move]]
    figures: dict[str, Estimate]
    differences: dict[str, Estimate]
    """From the lesson as it was set, paired by seed."""


class Experiment(Strict):
    conditions: dict[str, Condition]
    labelled: bool
    """Whether the moves were read from the text. Otherwise they are the plan's."""


def conditions_of(lesson: LessonSettings) -> dict[str, LessonSettings]:
    """As it is set, with no intervention, and without each of the three parts."""
    changes: dict[str, dict[str, object]] = {AS_SET: {}}
    if lesson.intervention:
        changes["no intervention"] = {"intervention": None}
    changes |= {
        f"no {part}": {"without": (*lesson.without, part)}
        for part in get_args(Part)
        if part not in lesson.without
    }
    return {name: lesson.model_copy(update=change) for name, change in changes.items()}


def run_experiment(
    conditions: dict[str, LessonSettings],
    seeds: Sequence[int],
    library: Library,
    voices: Voices,
    label: Label | None,
) -> Experiment:
    """A seed gives the same students and the same luck in every condition."""
    lessons = [Lesson(settings, library, voices, seed) for settings in conditions.values() for seed in seeds]
    with progress("utterances", None) as advance:
        every = iter(run_batched([lesson.play() for lesson in lessons], voices, advance))
    played = {name: [next(every) for _ in seeds] for name in conditions}
    label_or_plan: Callable[[list[Played]], list[list[Move]]] = (
        (lambda group: label([one.log.turns for one in group])) if label else _planned
    )
    observed = {name: _observations(group) for name, group in played.items()}
    results = {}
    for name, measures in observed.items():
        figures = {measure: estimate(observations) for measure, observations in measures.items()}
        differences = {
            measure: estimate(observations, observed[AS_SET].get(measure, []))
            for measure, observations in measures.items()
        }
        results[name] = Condition(
            settings=conditions[name],
            lessons=played[name],
            moves=label_or_plan(played[name]),
            figures={measure: figure for measure, figure in figures.items() if figure},
            differences={
                measure: difference
                for measure, difference in differences.items()
                if difference and name != AS_SET
            },
        )
    return Experiment(conditions=results, labelled=label is not None)


def _planned(lessons: list[Played]) -> list[list[Move]]:
    return [
        [(speaker_of(turn), str(turn.labels.get("planned_move"))) for turn in lesson.log.turns]
        for lesson in lessons
    ]


def _observations(lessons: Sequence[Played]) -> dict[str, list[Observation]]:
    found: dict[str, list[Observation]] = {}
    for lesson in lessons:
        for measure, value in _measures(lesson):
            found.setdefault(measure, []).append(Observation(str(lesson.seed), value))
    return found


def _measures(lesson: Played) -> Iterator[tuple[str, float]]:
    if lesson.before and lesson.after:
        before, after = fmean(lesson.before.scores), fmean(lesson.after.scores)
        yield from {"test before": before, "test after": after, "test gain": after - before}.items()
    yield from ((f"{name} at the end", fmean(values)) for name, values in lesson.states[-1].items())
    spoke = {turn.labels.get("student") for turn in lesson.log.turns} - {None}
    yield "utterances", len(lesson.log.turns)
    yield "share of students who spoke", len(spoke) / len(lesson.levels)
    if lesson.aims:
        yield "aim of the teacher's hints", fmean(lesson.aims)
