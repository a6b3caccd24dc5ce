"""The reward model's targets and loss."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from tutorloop.records import ReplyInput, SkillName
from tutorloop.records.rubric import Rubric
from tutorloop.reward.comparisons import dimension_name
from tutorloop.reward.grounding import student_is_right
from tutorloop.reward.model import RewardHeadConfig
from tutorloop.reward.perturbations import FAULTS, SOUND_IF_RIGHT
from tutorloop.training.reward.data import RankingGroup

# A poorly rated reply may really have one of these, so only good replies are examples of its absence.
_FAULTS_OF_CONTENT = ("other_dialogue", "answer_given", "false_praise", "question_back", "read_back", "stock")
_AIM_WEIGHT = 0.2


@dataclass(frozen=True)
class Targets:
    pairs: Tensor  # [pairs, 2] rows
    shares: Tensor  # [pairs] of judgements that prefer the first
    pair_weights: Tensor  # [pairs]
    labels: Tensor  # [rows, heads]
    weights: Tensor  # [rows, heads], zero where nothing is known

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        starts = accumulate((len(part.labels) for part in parts), initial=0)
        return cls(
            torch.cat([part.pairs + start for part, start in zip(parts, starts, strict=False)]),
            torch.cat([part.shares for part in parts]),
            torch.cat([part.pair_weights for part in parts]),
            torch.cat([part.labels for part in parts]),
            torch.cat([part.weights for part in parts]),
        )

    def loss(self, logits: Tensor) -> Tensor:
        """Summed over `logits` [rows, heads]: Bradley–Terry on the first head, cross-entropy on the rest.

        A tie pulls two scores together.
        """
        margins = logits[self.pairs[:, 0], 0] - logits[self.pairs[:, 1], 0]
        return _entropy(margins, self.shares, self.pair_weights) + _entropy(logits, self.labels, self.weights)


def _entropy(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, labels.to(logits), weights.to(logits), reduction="sum")


def heads_for(groups: Mapping[int, RankingGroup], rubrics: Mapping[SkillName, Rubric]) -> RewardHeadConfig:
    """The heads that these groups can teach."""
    rated: dict[str, Counter[float]] = defaultdict(Counter)
    # Made ratings teach the dimensions that annotators use. They add none, and change no level's share.
    for group in (group for group in groups.values() if not group.comparison.made):
        for (_, rated_on), shares in group.comparison.ratings.items():
            rated[rated_on].update(shares)
    scales = {
        dimension_name(skill, name): dimension.scale
        for skill, rubric in sorted(rubrics.items())
        for name, dimension in rubric.dimensions.items()
        if dimension_name(skill, name) in rated
    }
    made = {n.fault for group in groups.values() for n in group.negatives if n.origin in groups}
    return RewardHeadConfig(
        skills=tuple(sorted({group.comparison.input.skill for group in groups.values()})),
        dimensions=scales,
        shares={
            name: [rated[name][v] / rated[name].total() for v in scale] for name, scale in scales.items()
        },
        faults=tuple(fault for fault in FAULTS if fault in made),
    )


def targets_of(group: RankingGroup, description: RewardHeadConfig, training: Collection[int]) -> Targets:
    """A negative counts only if its reply came from one of the `training` groups."""
    comparison = group.comparison
    labels, weights = torch.zeros(2, len(group.examples), description.heads)
    is_right, pair_weights = student_is_right(group.examples[0]), comparison.pair_weights
    ratings = comparison.ratings
    if comparison.made and not is_right:
        # Annotators know better what helps a student who is wrong, so rules add only where to point.
        ratings = {}
        aimed = [
            pair for pair in pair_weights if {comparison.made[i] for i in pair} == {"good", "sound_step"}
        ]
        pair_weights = {pair: _AIM_WEIGHT * (pair in aimed) for pair in pair_weights}
    for (row, dimension), shares in ratings.items():
        if (columns := description.columns.get(dimension)) is None:
            continue
        thresholds = description.dimensions[dimension][1:]
        at_least = [sum(share for value, share in shares.items() if value >= t) for t in thresholds]
        labels[row, columns], weights[row, columns] = torch.tensor(at_least), 1.0
    if isinstance(comparison.input, ReplyInput):
        excused = SOUND_IF_RIGHT if is_right else ()
        for fault in (fault for fault in description.faults if fault not in excused):
            sound = comparison.good if fault in _FAULTS_OF_CONTENT else list(range(len(comparison.outputs)))
            column = description.fault_column(fault)
            faulty = [row for row, kind in enumerate(comparison.made) if kind == fault]
            weights[sound + faulty, column] = labels[faulty, column] = 1.0
    for negative in group.negatives:
        if negative.origin in training:
            cell = negative.row, description.fault_column(negative.fault)
            labels[cell] = weights[cell] = 1.0

    preferences = comparison.preferences
    return Targets(
        torch.tensor(list(preferences), dtype=torch.long).reshape(-1, 2),
        torch.tensor([preference.share for preference in preferences.values()]),
        torch.tensor(list(pair_weights.values())),
        labels,
        weights,
    )
