"""The reward stage: cross-validate if asked, then fit to the train split."""

import json
from typing import Any

from tutorloop.evaluation.ranking import PairAccuracy, pair_accuracy
from tutorloop.evaluation.results import show
from tutorloop.modeling.packing import packed_size
from tutorloop.pipelines.folder import Workspace
from tutorloop.pipelines.listeners import Listener
from tutorloop.pipelines.stages.base import Base, Context, Stage, config_of, nothing_left
from tutorloop.records import UserError
from tutorloop.records.base import digest
from tutorloop.records.errors import located
from tutorloop.records.files import shipped, write_text
from tutorloop.records.progress import say
from tutorloop.records.rubric import read_rubrics
from tutorloop.records.splits import fold_of
from tutorloop.training.reward import RewardLearner
from tutorloop.training.reward_data import RewardData, reward_data
from tutorloop.training.settings import RewardSettings
from tutorloop.training.tracking import Job


def plan(context: Context, settings: RewardSettings, base: Base, name: str = "reward") -> Stage:
    rubrics = read_rubrics(settings.rubrics or shipped("reward"))
    with located(f"{name}.sources"):
        data = reward_data(context.records(name), rubrics, base.encoder)
    split = context.recipe.evaluation.split
    training, held_out = data.within("train"), data.within(split)
    for part, indices in (("train", training), (split, held_out)):
        if not indices:
            raise nothing_left(
                f"{name}.sources",
                f"the {part} split is empty",
                data.counts,
                "add judged rankings of more problems",
            )
    needed = {"reply", *(context.recipe.ppo.skills if context.recipe.ppo else ())}
    if missing := needed - {data.comparisons[index].input.skill for index in training}:
        raise UserError(f"reward.sources: the train split has no {min(missing)} rankings; add some")
    folds = _folds(data, settings.folds) if settings.folds else []

    def run(workspace: Workspace, listener: Listener) -> dict[str, Any]:
        job = context.job(name, workspace, listener)
        learner = RewardLearner(base.folder, base.encoder, data, settings, workspace.scratch)
        accuracy = {f"{len(folds)} folds": _cross_validate(learner, folds, job)} if folds else {}
        learner.fit(training, job)
        learner.save(workspace.out)
        comparisons = [data.comparisons[index] for index in held_out]
        accuracy[f"{split} split"] = pair_accuracy(comparisons, learner.scores(held_out))
        for method, row in accuracy.items():
            if row.reward_model and row.longer_wins:
                ours, longer = show(row.reward_model, 3), show(row.longer_wins, 3)
                say(f"reward: pair accuracy, {method}: {ours}; longer wins: {longer}")
        return {"pair_accuracy": {method: row.model_dump(mode="json") for method, row in accuracy.items()}}

    return Stage(
        name,
        after=(),
        config=config_of(settings, "rubrics", "backbone") | {"split": split},
        inputs=base.inputs() | context.data_inputs(name) | {"rubrics": digest(rubrics)},
        counts={**data.counts, "packed tokens": sum(map(packed_size, data.tokens))},
        needed_bytes=base.bytes_to_train(settings.frozen or settings.lora is not None),
        run=run,
    )


def _folds(data: RewardData, count: int) -> list[list[int]]:
    folds: list[list[int]] = [[] for _ in range(count)]
    for index, comparison in enumerate(data.comparisons):
        folds[fold_of(comparison.problem_key, count)].append(index)
    if not all(folds):
        raise UserError(
            f"reward.folds: one of the {count} folds has no ranking; ask for fewer, or add rankings"
        )
    return folds


def _cross_validate(learner: RewardLearner, folds: list[list[int]], job: Job) -> PairAccuracy:
    """Every ranking is scored by a model that never saw its problem. Those models are not kept."""
    scores: list[list[float]] = []
    for number, held_out in enumerate(folds, 1):
        folder = job.scratch / f"fold-{number}"
        done = folder / "scores.json"
        if not done.exists():
            rest = [index for fold in folds if fold is not held_out for index in fold]
            own = Job(f"{job.name}, fold {number}", folder, folder / job.metrics.name, job.seed)
            learner.fit(rest, own)
            write_text(done, json.dumps(learner.scores(held_out)))
        scores += json.loads(done.read_bytes())
    return pair_accuracy([learner.data.comparisons[index] for fold in folds for index in fold], scores)
