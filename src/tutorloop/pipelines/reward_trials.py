"""Preparing a reward model's data, and fitting it to one part to predict another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from pydantic import TypeAdapter

from tutorloop.evaluation.assessment import Predictions
from tutorloop.evaluation.resuming import saved
from tutorloop.modeling.rendering import Renderer
from tutorloop.records import AnyRecord, Ranking
from tutorloop.records.base import digest
from tutorloop.records.errors import located
from tutorloop.records.files import shipped
from tutorloop.records.rubric import read_rubrics
from tutorloop.records.splits import SPLITS, Split
from tutorloop.reward.comparisons import is_made
from tutorloop.reward.weights import Weights
from tutorloop.reward.wording import Wording, wordings_beside
from tutorloop.simulation.made import made_rankings
from tutorloop.training.held_out import without_copies
from tutorloop.training.reward.data import RewardData, reward_data
from tutorloop.training.reward.learner import RewardLearner
from tutorloop.training.settings import RewardSettings
from tutorloop.training.tracking import Job


@dataclass(frozen=True)
class RewardInputs:
    data: RewardData
    weights: Weights
    probe_wording: Wording
    digest: str
    """Of what turns the records into targets. Weights, questions and titles are no part of it."""


def reward_inputs(
    records: Sequence[AnyRecord],
    settings: RewardSettings,
    renderer: Renderer,
    seed: int,
    *,
    judge: bool = False,
) -> RewardInputs:
    """A `judge` makes its rankings in other words, or it would like a tutor for reciting the reward's."""
    folder = settings.rubrics or shipped("reward")
    rubrics = read_rubrics(folder)
    with located("weights"):
        weights = Weights.of(rubrics).changed(settings.weights)
    negatives, probes = wordings_beside(folder)
    if not any(isinstance(record, Ranking) and is_made(record) for record in records):
        phrases = "made_for_the_judge.yaml" if judge else "made.yaml"
        training = [record for record in without_copies(records) if record.split == "train"]
        records = [*records, *made_rankings(training, settings.made, folder, phrases=phrases)]
    data = reward_data(records, rubrics, renderer, settings.exclude)
    # In cross-validation the held-out splits take their turn as training data.
    splits: tuple[Split, ...] = SPLITS if settings.folds else ("train",)
    for split in splits:
        data.make_negatives(split, negatives, settings.negatives, seed, renderer)
    values = {
        skill: {
            name: {key: level.value for key, level in d.levels.items()}
            for name, d in rubric.dimensions.items()
        }
        for skill, rubric in rubrics.items()
    }
    return RewardInputs(
        data, weights, probes, digest(values, negatives, [g.comparison.outputs for g in data.groups])
    )


@dataclass(frozen=True)
class Partition:
    """Indices of groups."""

    training: list[int]
    held_out: list[int]

    @classmethod
    def each_of(cls, folds: Sequence[list[int]], data: RewardData) -> list[Self]:
        return [
            cls(sorted(i for other in folds if other is not fold for i in other), data.judged(fold))
            for fold in folds
        ]

    def predicted_by(self, learner: RewardLearner) -> Predictions:
        logits = [learner.logits(index).tolist() for index in self.held_out]
        return Predictions(description=learner.heads.description, logits=logits)


def predict(learner: RewardLearner, partition: Partition, job: Job, name: str) -> Predictions:
    """By a model that is not kept. After an interruption, a finished one is not fitted again."""
    folder = job.scratch / name

    def fitted() -> Predictions:
        fold_job = Job(
            f"{job.name}, {name}", folder, folder / job.metrics.name, job.seed, deepspeed=job.deepspeed
        )
        learner.fit(partition.training, fold_job)
        return partition.predicted_by(learner)

    return saved(folder / "predictions.json", TypeAdapter(Predictions), fitted)
