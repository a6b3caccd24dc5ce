"""The public-cpu reward model against its baselines, over five problem-disjoint folds of MRBench V3.

A reply's merit is its count of "Yes" labels, and a pair is two replies to one dialogue whose counts differ.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Annotated

import cyclopts

from tutorloop.evaluation.assessment import Predictions, Trial, agreement
from tutorloop.evaluation.ranking import PairAccuracy, pair_accuracy
from tutorloop.evaluation.results import show
from tutorloop.pipelines.folder import RunFolder
from tutorloop.pipelines.recipe import load_recipe
from tutorloop.pipelines.reward_trials import Partition, reward_inputs
from tutorloop.pipelines.sources import read_sources
from tutorloop.pipelines.stages.base import Context
from tutorloop.records import Ranking
from tutorloop.records.base import digest
from tutorloop.records.progress import progress
from tutorloop.records.rubric import Rubric
from tutorloop.reward.comparisons import Comparison, Preference, dimension_name, input_key
from tutorloop.reward.weights import NO_CHECKS, Weights
from tutorloop.training.reward.learner import RewardLearner
from tutorloop.training.tracking import Job

FOLDS = 5
WEAKEST_TUTORS = {"Phi3", "Novice"}


@dataclass(frozen=True)
class Dialogue:
    group: int
    every_pair: Comparison
    hard_pairs: Comparison


@dataclass(frozen=True)
class Fold:
    every_pair: Trial
    hard_pairs: Trial
    shuffled: Predictions
    """For the same replies, each dialogue's set in another problem's dialogue."""


def main(
    data_dir: Path,
    /,
    *,
    inner: bool = False,
    control: bool = True,
    cache: Path | None = None,
    overrides: Annotated[tuple[str, ...], cyclopts.Parameter(name="--set", negative=())] = (),
) -> None:
    """Print pair accuracy and macro-F1.

    Parameters
    ----------
    data_dir
        Laid out by `tutorloop data download`.
    inner
        For choosing settings: leave the first fold out, and cut the rest into other folds.
    control
        Also score the replies with their contexts shuffled, which reads every dialogue once more.
    cache
        A folder that keeps the backbone's states, so that trying other heads takes minutes.
    overrides
        KEY=VALUE in place of the recipe's own, such as reward.layers=16.
    """
    recipe = load_recipe("public-cpu", [f"data_dir={data_dir}", f"reward.folds={FOLDS}", *overrides])
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        context = Context(recipe, RunFolder(scratch), read_sources(recipe))
        base, settings, records = context.reward, recipe.reward, context.records("reward")
        given = reward_inputs(records, settings, base.renderer, recipe.seed)
        data = given.data
        groups = {input_key(group.comparison.input): index for index, group in enumerate(data.groups)}
        dialogues = [
            counted(ranking, groups[input_key(ranking.input)], data.rubrics["reply"])
            for ranking in records
            if ranking.labels.get("version") == "V3"
        ]
        groups = data.folds(FOLDS)
        if inner:
            rest = {index: data.groups[index].comparison.problem_key for own in groups[1:] for index in own}
            keys = sorted(set(rest.values()))
            groups = [[i for i, key in rest.items() if key in keys[start::FOLDS]] for start in range(FOLDS)]

        states = (cache or scratch) / digest(base.digest, settings.layers, settings.frozen)
        states.mkdir(parents=True, exist_ok=True)
        job = Job("benchmark", states, scratch / "metrics.jsonl", recipe.seed)
        learner = RewardLearner(base.folder, base.renderer, data, settings, job)
        folds = []
        with progress("folds", FOLDS) as advance:
            for number, partition in enumerate(Partition.each_of(groups, data)):
                learner.fit(partition.training, replace(job, scratch=scratch / f"fold-{number}"))
                folds.append(tried(learner, partition, dialogues, control))
                advance(1)
    report(folds, given.weights, control)
    if not inner:
        print("\nThe first fold alone, whose dialogues `--inner` never sees")
        report(folds[:1], given.weights, control=False)


def counted(ranking: Ranking, group: int, rubric: Rubric) -> Dialogue:
    """The published labels alone, though training pools them with V2's."""
    ratings = ranking.judgements[0].ratings
    yeses = [list(levels.values()).count("yes") for levels in ratings]
    pairs = {
        (a, b): Preference(float(yeses[a] > yeses[b]))
        for a, b in combinations(range(len(yeses)), 2)
        if yeses[a] != yeses[b]
    }
    every_pair = Comparison(
        ranking.problem_key,
        ranking.input,
        [candidate.output for candidate in ranking.candidates],
        pairs,
        {
            (output, dimension_name("reply", name)): {value: 1.0}
            for output, levels in enumerate(ratings)
            for name, value in rubric.values(levels).items()
        },
    )
    weak = {i for i, candidate in enumerate(ranking.candidates) if candidate.author in WEAKEST_TUTORS}
    hard = {pair: preference for pair, preference in pairs.items() if weak.isdisjoint(pair)}
    return Dialogue(group, every_pair, replace(every_pair, preferences=hard))


def tried(learner: RewardLearner, partition: Partition, dialogues: Sequence[Dialogue], control: bool) -> Fold:
    training = [d.every_pair for d in dialogues if d.group in partition.training]
    held_out = [d for d in dialogues if d.group in partition.held_out]
    chance, logits, shuffled = random.Random(0), [], []
    for dialogue in held_out:
        own, merged = dialogue.every_pair, learner.data.groups[dialogue.group].comparison
        logits.append(learner.logits(dialogue.group)[list(map(merged.outputs.index, own.outputs))].tolist())
        if control:
            other = chance.choice([d for d in held_out if d.every_pair.problem_key != own.problem_key])
            shuffled.append(learner.logits_of(replace(own, input=other.every_pair.input).examples).tolist())
    predictions = Predictions(description=learner.heads.description, logits=logits)
    return Fold(
        Trial(training, [d.every_pair for d in held_out], predictions),
        Trial(training, [d.hard_pairs for d in held_out], predictions),
        Predictions(description=learner.heads.description, logits=shuffled),
    )


def report(folds: Sequence[Fold], weights: Weights, control: bool) -> None:
    learned = weights.changed(NO_CHECKS)
    for title, trials in (
        ("All pairs", [fold.every_pair for fold in folds]),
        ("Hard pairs", [fold.hard_pairs for fold in folds]),
    ):
        found = agreement(trials, learned)
        variants = {"with the checked terms": [own for trial in trials for own in trial.scores(weights)]}
        if control:
            moved = [replace(t, predictions=fold.shuffled) for t, fold in zip(trials, folds, strict=True)]
            variants["contexts shuffled"] = [own for trial in moved for own in trial.scores(learned)]
        held_out = [comparison for trial in trials for comparison in trial.held_out]
        scores = [own for trial in trials for own in trial.scores(learned)]
        print(f"{title}: {found.pairs.pairs:,} in {len(held_out)} dialogues")
        print(f"  {'learned terms':<24}{show(found.pairs.reward_model, 3):<24}its lead, paired")
        print_rivals(found.pairs)
        print_rivals(pair_accuracy(held_out, scores, variants))
    print(f"Macro-F1: {fmean(figures.macro_f1 for figures in found.dimensions.values()):.3f}")
    for name, figures in found.dimensions.items():
        print(
            f"  {name.removeprefix('reply.'):<24}{figures.macro_f1:.3f}; "
            f"commonest level {figures.commonest_f1:.3f}; calibration error {figures.calibration_error:.3f}"
        )


def print_rivals(accuracy: PairAccuracy) -> None:
    for name, rival in accuracy.rivals.items():
        print(f"  {name:<24}{show(rival.accuracy, 3):<24}{show(rival.lead, 3, signed=True)}")


if __name__ == "__main__":
    cyclopts.run(main)
