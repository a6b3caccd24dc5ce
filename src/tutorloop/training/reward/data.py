"""Rankings, and hard negatives made from them, as tokens for the reward model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tutorloop.modeling.packing import Tokens
from tutorloop.modeling.rendering import Renderer
from tutorloop.records import AnyRecord, Ranking, SkillName, UserError
from tutorloop.records.rubric import Rubric
from tutorloop.records.splits import Split, fold_of, split_of
from tutorloop.reward.comparisons import Comparison, comparisons_of
from tutorloop.reward.perturbations import PROBED_ONLY, Fault, perturb
from tutorloop.reward.wording import Wording
from tutorloop.skills.examples import Example
from tutorloop.skills.prompts import TooLongError
from tutorloop.training.settings import Exclusions


@dataclass(frozen=True)
class Negative:
    """A made example. It trains its fault's head alone, and never counts as anyone's judgement."""

    fault: Fault
    row: int
    origin: int
    """The comparison that the good reply came from."""


@dataclass
class RankingGroup:
    """What is read behind one context: a comparison's outputs, then the negatives set in its dialogue."""

    comparison: Comparison
    examples: list[Example]
    tokens: list[Tokens]
    negatives: list[Negative] = field(default_factory=list)


@dataclass
class RewardData:
    """Every split, since cross-validation needs them all."""

    rubrics: Mapping[SkillName, Rubric]
    groups: list[RankingGroup] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def comparisons(self, indices: Sequence[int]) -> list[Comparison]:
        return [self.groups[index].comparison for index in indices]

    def judged(self, indices: Sequence[int]) -> list[int]:
        """Without the made ones."""
        return [index for index in indices if not self.groups[index].comparison.made]

    def within(self, split: Split) -> list[int]:
        return [i for i, group in enumerate(self.groups) if split_of(group.comparison.problem_key) == split]

    def folds(self, count: int) -> list[list[int]]:
        folds: list[list[int]] = [[] for _ in range(count)]
        for index, group in enumerate(self.groups):
            folds[fold_of(group.comparison.problem_key, count)].append(index)
        if not all(map(self.judged, folds)):
            raise UserError(f"one of the {count} folds has no ranking; ask for fewer, or add rankings")
        return folds

    def make_negatives(
        self, split: Split, wording: Wording, replies: int, seed: int, renderer: Renderer
    ) -> None:
        """Within one split, so that no held-out reply or dialogue reaches a training group."""
        indices = self.judged(self.within(split))
        for made in perturb(self.comparisons(indices), wording, replies, seed):
            group = self.groups[indices[made.sources[-1]]]
            if made.fault in PROBED_ONLY or made.bad in group.examples:
                continue
            try:
                group.tokens.append(renderer.example(made.bad))
            except TooLongError:
                self.counts["made negatives left out: too long"] += 1
                continue
            group.negatives.append(Negative(made.fault, len(group.examples), indices[made.sources[0]]))
            group.examples.append(made.bad)
            self.counts[f"made negatives in {split}"] += 1


def reward_data(
    records: Sequence[AnyRecord],
    rubrics: Mapping[SkillName, Rubric],
    renderer: Renderer,
    exclude: Exclusions,
) -> RewardData:
    data = RewardData(rubrics)
    given = [record for record in records if isinstance(record, Ranking)]
    rankings = without(given, exclude)
    comparisons = comparisons_of(rankings, rubrics)
    data.counts["records left out: not a ranking"] = len(records) - len(rankings)
    data.counts["judgements left out: excluded"] = sum(
        len(before.judgements) - len(after.judgements) for before, after in zip(given, rankings, strict=True)
    )
    data.counts["rankings merged into another of the same input"] = len(rankings) - len(comparisons)
    for comparison in comparisons:
        if not (comparison.preferences or comparison.ratings):
            data.counts["rankings left out: not judged"] += 1
            continue
        if comparison.made and split_of(comparison.problem_key) != "train":
            data.counts["made rankings left out: held out"] += 1
            continue
        try:
            tokens = [renderer.example(example) for example in comparison.examples]
        except TooLongError:
            data.counts["rankings left out: too long"] += 1
            continue
        data.groups.append(RankingGroup(comparison, comparison.examples, tokens))
        data.counts["rankings that lost their oldest turns"] += renderer.drops_turns(comparison.input)
        data.counts[f"{'made ' * bool(comparison.made)}rankings in {split_of(comparison.problem_key)}"] += 1
    return data


def without(rankings: Sequence[Ranking], exclude: Exclusions) -> list[Ranking]:
    """A name that matches nothing is an error: a misspelling would leave the labels in, unnoticed."""
    judgements = [judgement for ranking in rankings for judgement in ranking.judgements]
    for key, names, known in (
        ("annotators", exclude.annotators, {judgement.annotator.name for judgement in judgements}),
        ("batches", exclude.batches, {judgement.batch for judgement in judgements if judgement.batch}),
    ):
        if unknown := set(names) - known:
            choices = ", ".join(sorted(known)) or "none"
            raise UserError(f"exclude.{key}: no judgement has {min(unknown)!r}; they have: {choices}")
    return list(map(exclude.applied_to, rankings))
