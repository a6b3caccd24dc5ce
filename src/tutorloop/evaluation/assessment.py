"""A reward model's figures, from its predictions on rankings that it did not learn from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import torch

from tutorloop.evaluation.dimensions import DimensionFigures, Rated, dimension_figures
from tutorloop.evaluation.intervals import show
from tutorloop.evaluation.probes import TITLES, Probe
from tutorloop.evaluation.ranking import PairAccuracy, baselines, pair_accuracy
from tutorloop.records import ReplyInput, Strict
from tutorloop.reward.comparisons import Comparison
from tutorloop.reward.model import RewardHeadConfig
from tutorloop.reward.perturbations import Fault
from tutorloop.reward.scoring import score_of
from tutorloop.reward.weights import Weights

ASSESSMENT_FILE = "assessment.json"

_SHOWN = 200  # Characters of a text in a message.


class Predictions(Strict):
    """What one fitted model said. Scores follow from these under any weights."""

    description: RewardHeadConfig
    logits: list[list[list[float]]]
    """[held-out comparison][output][head]"""


@dataclass(frozen=True)
class Trial:
    training: Sequence[Comparison]
    held_out: Sequence[Comparison]
    predictions: Predictions

    def scores(self, weights: Weights) -> list[list[float]]:
        return [
            [
                score_of(example, torch.tensor(row), self.predictions.description, weights).score
                for example, row in zip(comparison.examples, logits, strict=True)
            ]
            for comparison, logits in zip(self.held_out, self.predictions.logits, strict=True)
        ]

    def rated(self) -> Iterator[tuple[str, Rated]]:
        description = self.predictions.description
        for comparison, logits in zip(self.held_out, self.predictions.logits, strict=True):
            for (output, dimension), given in comparison.ratings.items():
                if dimension in description.dimensions:
                    row, values = torch.tensor(logits[output]), description.dimensions[dimension]
                    _, commonest = max(zip(description.shares[dimension], values, strict=True))
                    expected, answered = (
                        description.expected(row, dimension),
                        description.level(row, dimension),
                    )
                    yield dimension, Rated(given, expected, answered, commonest)


class Agreement(Strict):
    """With annotators."""

    pairs: PairAccuracy | None
    dimensions: dict[str, DimensionFigures]


def agreement(trials: Sequence[Trial], weights: Weights) -> Agreement:
    """Pooled over the trials, such as the folds of a cross-validation."""
    rivals: dict[str, list[list[float]]] = defaultdict(list)
    rated: dict[str, list[Rated]] = defaultdict(list)
    for trial in trials:
        for name, scores in baselines(trial.training, trial.held_out).items():
            rivals[name] += scores
        for dimension, one in trial.rated():
            rated[dimension].append(one)
    held_out = [comparison for trial in trials for comparison in trial.held_out]
    return Agreement(
        pairs=pair_accuracy(held_out, [row for trial in trials for row in trial.scores(weights)], rivals),
        dimensions={dimension: dimension_figures(cells) for dimension, cells in sorted(rated.items())},
    )


class Assessment(Strict):
    schema_version: Literal[1] = 1
    agreement: dict[str, Agreement]
    """By how it was measured, the widest first."""
    probes: dict[Fault, Probe]

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls.model_validate_json((folder / ASSESSMENT_FILE).read_bytes())

    def summary(self) -> list[str]:
        lines = [
            f"pair accuracy, {method}: {show(row.pairs.reward_model, 3)}"
            + "".join(f"; {name} {rival.accuracy.value:.3f}" for name, rival in row.pairs.rivals.items())
            for method, row in self.agreement.items()
            if row.pairs
        ]
        rates = (
            f"{fault} {'unchecked' if p.rate is None else f'{p.rate:.0%}'}"
            for fault, p in self.probes.items()
        )
        return [*lines, f"probes: {', '.join(rates)}"]

    def failures(self, pass_rate: float, *, examples: bool = True) -> list[str]:
        """For each failed probe, its rate and its worst example."""
        if not any(probe.pairs for probe in self.probes.values()):
            return ["None could be taken: no held-out reply is rated well, or ranked above another"]
        lines = []
        for fault, probe in self.probes.items():
            if probe.fails(pass_rate):
                lines.append(
                    f"{TITLES[fault]}: {probe.rate:.0%} of {probe.pairs} pairs, below {pass_rate:.0%}"
                )
                for side, one in zip(
                    ("good", "spoiled"), probe.failures[0] if examples else (), strict=False
                ):
                    turns = one.input.turns if isinstance(one.input, ReplyInput) else ()
                    after = (
                        f", after {_short(turns[-1].content)}" if turns and fault == "other_dialogue" else ""
                    )
                    lines.append(f"  {side} {one.score:+.2f}: {_short(one.output)}{after}")
        return lines


def _short(text: str) -> str:
    """Both ends, since a reply is spoiled at one or the other."""
    return repr(text if len(text) <= _SHOWN else f"{text[: _SHOWN // 2]} … {text[-_SHOWN // 2 :]}")
