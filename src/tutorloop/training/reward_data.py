"""Rankings as tokens and targets for the reward model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tutorloop.modeling.encoding import Encoder
from tutorloop.modeling.packing import Tokens
from tutorloop.records import AnyRecord, Ranking, SkillName
from tutorloop.records.rubric import Rubric
from tutorloop.records.splits import Split, split_of
from tutorloop.reward.comparisons import Comparison, comparisons_of
from tutorloop.skills.prompts import TooLongError


@dataclass
class RewardData:
    """Every split, since cross-validation needs them all."""

    comparisons: list[Comparison] = field(default_factory=list)
    tokens: list[list[Tokens]] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def within(self, split: Split) -> list[int]:
        return [
            i for i, comparison in enumerate(self.comparisons) if split_of(comparison.problem_key) == split
        ]


def reward_data(
    records: Sequence[AnyRecord], rubrics: Mapping[SkillName, Rubric], encoder: Encoder
) -> RewardData:
    data = RewardData()
    rankings = [record for record in records if isinstance(record, Ranking)]
    comparisons = comparisons_of(rankings, rubrics)
    data.counts["records left out: not a ranking"] = len(records) - len(rankings)
    data.counts["rankings merged into another of the same input"] = len(rankings) - len(comparisons)
    for comparison in comparisons:
        if not (comparison.preferences or comparison.ratings):
            data.counts["rankings left out: not judged"] += 1
            continue
        try:
            data.tokens.append([encoder.example(example) for example in comparison.examples])
        except TooLongError:
            data.counts["rankings left out: too long"] += 1
            continue
        data.comparisons.append(comparison)
        data.counts[f"rankings in {split_of(comparison.problem_key)}"] += 1
    return data
