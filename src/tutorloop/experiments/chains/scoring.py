"""Blind scores from teachers or model judges, and the rank-sum test."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from statistics import fmean
from typing import TYPE_CHECKING, Literal, get_args

from scipy.stats import mannwhitneyu

from tutorloop.annotation.cutting import case_key
from tutorloop.experiments.chains.trials import PACKAGE, Arm, Trial
from tutorloop.records import Log, Strict
from tutorloop.records.base import digest
from tutorloop.records.progress import progress
from tutorloop.skills.asking import NoAnswerError
from tutorloop.skills.client import Client
from tutorloop.skills.untrained import Prompt, Untrained
from tutorloop.tutor.loops.room import shortening
from tutorloop.tutor.loops.skills import Brief

if TYPE_CHECKING:
    from tutorloop.annotation.argilla.workspace import Workspace

Mark = Literal[1, 2, 3, 4, 5]
Scores = dict[str, list[dict[str, int]]]
"""By a lesson's key, each scorer's marks by aspect."""

_QUESTIONS = {"form_choice": "form_choice", "lesson_plan": "lesson_plan", "dialogue": "overall"}


class Marks(Strict):
    form_choice: Mark
    lesson_plan: Mark
    dialogue: Mark


class Comparison(Strict):
    scored: dict[Arm, int]
    means: dict[Arm, float | None]
    u: float | None = None
    """Mann and Whitney's, for the chains."""
    p: float | None = None
    """Two-sided, corrected for ties."""

    def text(self) -> str:
        if self.p is None:
            return "not scored yet"
        arms = ", ".join(f"{arm} {mean:.2f} ({self.scored[arm]} lessons)" for arm, mean in self.means.items())
        return f"{arms}; U = {self.u:g}, p = {self.p:.3f}"


_judge = Untrained(Prompt[Brief](PACKAGE, "teacher", "score_lesson"), Marks, 128, temperature=0.1)


def blind(trials: Sequence[Trial]) -> list[Log]:
    """In an order that says nothing."""
    return sorted((trial.log for trial in trials if trial.log), key=lambda log: digest(_key(log)))


def by_models(logs: Sequence[Log], judges: Sequence[Client]) -> Scores:
    scores: Scores = defaultdict(list)
    with progress("judging", len(logs) * len(judges)) as advance:
        for judge in judges:
            for log in logs:
                shown = log.model_dump(include={"language", "task", "problem", "turns"})
                with suppress(NoAnswerError):
                    marks = shortening(_judge, judge, Brief(**shown, plan=log.lesson_plan))
                    scores[_key(log)].append(dict(marks))
                advance(1)
    return scores


def by_teachers(logs: Sequence[Log], workspace: "Workspace", batch: str) -> Scores:
    """Send what is not yet there, each for two teachers, and read the answers so far."""
    from tutorloop.annotation.argilla.workspace import read_all
    from tutorloop.annotation.items import gathered
    from tutorloop.annotation.push import push
    from tutorloop.annotation.tasks import Definitions

    push(logs, "lesson", workspace, Definitions(), batch=batch, overlap=1)
    return {
        one.item.id: [
            {
                aspect: int(str(answer.values[name]))
                for aspect, name in _QUESTIONS.items()
                if name in answer.values
            }
            for answer in one.item.answers
            if answer.judged
        ]
        for one in gathered(stored.queue for stored in read_all(workspace))
        if one.form.task == "lesson"
    }


def compare(trials: Sequence[Trial], scores: Scores) -> dict[str, Comparison]:
    """A lesson's score is the mean of its scorers'."""
    comparisons = {}
    for aspect in _QUESTIONS:
        arms: dict[Arm, list[float]] = {arm: [] for arm in get_args(Arm)}
        for trial in trials:
            given = scores.get(_key(trial.log), []) if trial.log else []
            if marks := [marks[aspect] for marks in given if aspect in marks]:
                arms[trial.arm].append(fmean(marks))
        comparisons[aspect] = Comparison(
            scored={arm: len(values) for arm, values in arms.items()},
            means={arm: fmean(values) if values else None for arm, values in arms.items()},
            **_rank_sum(arms["chains"], arms["simple"]),
        )
    return comparisons


def _rank_sum(first: list[float], second: list[float]) -> dict[str, float]:
    if not (first and second):
        return {}
    if len({*first, *second}) == 1:
        return {"u": len(first) * len(second) / 2, "p": 1}
    u, p = mannwhitneyu(first, second)
    return {"u": float(u), "p": float(p)}


def _key(log: Log) -> str:
    return str(case_key(log, "lesson"))
