"""A task's figures, from each model's marks."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field

from tutorloop.evaluation.intervals import Observation, estimate
from tutorloop.evaluation.mathtutorbench import TaskName
from tutorloop.evaluation.mathtutorbench.items import Item
from tutorloop.evaluation.mathtutorbench.marking import Mark
from tutorloop.evaluation.results import Figures, difference_key
from tutorloop.records import Strict

Part = Literal["all", "trained_on", "not_trained_on", "training_unknown"]
Marks = Mapping[str, Sequence[Mark | None]]
"""By model, one for each item. None is unjudged."""


class TaskResult(Strict):
    metric: str
    status: Literal["scored", "not_comparable", "unjudged", "not_run"]
    """`not_comparable` is a win rate from another judge than the benchmark's own."""
    items: dict[Part, int] = Field(default_factory=dict)
    figures: dict[Part, Figures] = Field(default_factory=dict)
    too_long: int = 0
    """Items that are left out for every model, because one of them cannot read the prompt."""
    unparsable: dict[str, int] = Field(default_factory=dict)
    cut_off: dict[str, int] = Field(default_factory=dict)
    unjudged: dict[str, int] = Field(default_factory=dict)


class Results(Strict):
    models: tuple[str, ...]
    judge: str | None
    lineage_known: dict[str, bool]
    tasks: dict[TaskName, TaskResult]
    notes: tuple[str, ...]
    answers: Path


def parts_of(items: Sequence[Item], trained_on: frozenset[str] | None) -> dict[Part, list[int]]:
    """The places of each part's items. A dialogue with no stated problem cannot be looked for."""
    parts: dict[Part, list[int]] = {"all": list(range(len(items)))}
    for place, item in enumerate(items):
        if trained_on is None or not item.question:
            parts.setdefault("training_unknown", []).append(place)
        else:
            parts.setdefault("trained_on" if item.problem in trained_on else "not_trained_on", []).append(
                place
            )
    return dict(sorted(parts.items()))


def figures_of(items: Sequence[Item], marks: Marks, places: Sequence[int]) -> Figures:
    """Each model's figure on the items at `places`, and each later one's difference from the first."""
    problems = {place: items[place].problem for place in places}

    def observed(model: str, beside: str) -> list[Observation]:
        return [
            Observation(problem, mark.total, mark.weight)
            for place, problem in problems.items()
            if (mark := marks[model][place]) and mark.weight and marks[beside][place]
        ]

    first, *later = marks
    return Figures(
        models={model: estimate(observed(model, model)) for model in marks},
        differences={
            difference_key(model, first): estimate(observed(model, first), observed(first, model))
            for model in later
        },
    )
