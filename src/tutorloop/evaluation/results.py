"""What the evaluation stores, and the figures that follow from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from tutorloop.evaluation.intervals import Estimate, Observation, estimate, show
from tutorloop.records import ReplyInput, Strict
from tutorloop.records.files import json_lines

CASES_FILE = "cases.jsonl"


class Reply(Strict, frozen=False):
    """`reward` and `kl` are filled in when the model that gives each is loaded."""

    text: str
    ids: tuple[int, ...]
    log_prob: float
    finished: bool
    leaks: bool | None
    """None is unchecked: the problem has no reference answer."""
    reward: float | None = None
    kl: float | None = None
    """Its log-probability less the one that the model before it in the pipeline gives."""


class Answer(Strict):
    """One model on one held-out prompt."""

    replies: list[Reply]
    teacher_loss: float
    """Summed over the tokens of what the teacher really said."""
    teacher_tokens: int


class Case(Strict):
    problem_key: str
    input: ReplyInput
    teacher: str
    answers: dict[str, Answer]
    """By model, in the pipeline's order."""


def read_cases(folder: Path) -> list[Case]:
    return [Case.model_validate(row) for _, row in json_lines(folder / CASES_FILE)]


class Figures(Strict):
    models: dict[str, Estimate | None]
    differences: dict[str, Estimate | None]
    """Paired, under keys such as "ppo − sft"."""


@dataclass(frozen=True)
class Measure:
    title: str
    digits: int
    observe: Callable[[Answer], list[tuple[float, float]]]
    """Totals with their weights."""
    absent: str = "–"

    def show(self, figure: Estimate | None, signed: bool = False) -> str:
        return self.absent if figure is None else show(figure, self.digits, signed)


def _each_reply(read: Callable[[Reply], float | None]) -> Callable[[Answer], list[tuple[float, float]]]:
    return lambda answer: [(value, 1) for reply in answer.replies if (value := read(reply)) is not None]


MEASURES = {
    "teacher_loss": Measure("Loss on teachers' turns", 3, lambda a: [(a.teacher_loss, a.teacher_tokens)]),
    "reward": Measure("Reward", 3, _each_reply(lambda reply: reply.reward)),
    "length": Measure("Length in tokens", 1, _each_reply(lambda reply: len(reply.ids))),
    "unfinished": Measure("Share cut off", 3, _each_reply(lambda reply: not reply.finished)),
    "leakage": Measure("Share that give the answer", 3, _each_reply(lambda reply: reply.leaks), "unchecked"),
    "kl": Measure("KL from the model before", 2, _each_reply(lambda reply: reply.kl)),
}


def figures_of(cases: Sequence[Case]) -> dict[str, Figures]:
    return {name: _figures(cases, measure, paired=name != "kl") for name, measure in MEASURES.items()}


def _figures(cases: Sequence[Case], measure: Measure, paired: bool) -> Figures:
    seen: Mapping[str, list[Observation]] = {
        model: [
            Observation(case.problem_key, *pair)
            for case in cases
            for pair in measure.observe(case.answers[model])
        ]
        for model in cases[0].answers
    }
    return Figures(
        models={model: estimate(observations) for model, observations in seen.items()},
        differences={
            f"{later} − {earlier}": estimate(seen[later], seen[earlier]) if paired else None
            for earlier, later in combinations(seen, 2)
        },
    )


def summary(figures: Mapping[str, Figures]) -> str:
    """The means as a small text table."""
    models = next(iter(figures.values())).models
    lines = [" " * 28 + "".join(f"{model:>11}" for model in models)]
    for key, row in figures.items():
        measure = MEASURES[key]
        cells = (
            f"{figure.value:.{measure.digits}f}" if figure else measure.absent
            for figure in row.models.values()
        )
        lines.append(f"{measure.title:<28}" + "".join(f"{cell:>11}" for cell in cells))
    return "\n".join(lines)
