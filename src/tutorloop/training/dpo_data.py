"""Rankings as the weighted pairs that DPO learns from."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tutorloop.modeling.packing import Tokens, packed_size
from tutorloop.modeling.rendering import Renderer
from tutorloop.records import AnyRecord, SkillName
from tutorloop.records.base import digest
from tutorloop.records.rubric import Rubric
from tutorloop.records.splits import Split
from tutorloop.training.reward.data import RankingGroup, reward_data
from tutorloop.training.settings import DpoSettings
from tutorloop.training.sft_data import holds_a_mask


class Pair(NamedTuple):
    chosen: int
    rejected: int
    weight: float


@dataclass(frozen=True)
class PreferenceGroup:
    """The candidates of one input, which share a packed row, and the pairs among them."""

    tokens: list[Tokens]
    pairs: list[Pair]

    @property
    def has_a_preference(self) -> bool:
        """False where every pair is a tie."""
        return any(
            Pair(rejected, chosen, weight) not in self.pairs for chosen, rejected, weight in self.pairs
        )


@dataclass(frozen=True)
class DpoData:
    groups: list[PreferenceGroup]
    dev: list[PreferenceGroup]
    counts: Counter[str]

    @property
    def tokens(self) -> int:
        """Packed, in one epoch."""
        return sum(packed_size(group.tokens) for group in self.groups)


def dpo_data(
    records: Sequence[AnyRecord],
    rubrics: Mapping[SkillName, Rubric],
    settings: DpoSettings,
    renderer: Renderer,
    seed: int,
) -> DpoData:
    data = reward_data(records, rubrics, renderer, settings.exclude)

    def drawn(split: Split, budget: float | None, counts: Counter[str]) -> list[PreferenceGroup]:
        """At random, until the budget of tokens is spent."""
        rankings = [data.groups[index] for index in data.within(split)]
        kept, tokens = [], 0
        for ranking in sorted(rankings, key=lambda ranking: digest(seed, ranking.comparison.input)):
            if not (group := preference_group(ranking)).pairs:
                counts["rankings left out: no pair without a mask"] += 1
            elif budget and tokens >= budget:
                counts["rankings left out: over the token budget"] += 1
            else:
                kept.append(group)
                tokens += packed_size(group.tokens)
        return kept

    train = DpoData(drawn("train", settings.token_budget, data.counts), [], data.counts)
    if settings.dev:
        train.dev.extend(drawn("dev", settings.dev.share * train.tokens, Counter()))
    return train


def preference_group(ranking: RankingGroup) -> PreferenceGroup:
    """A pair counts in each direction by the share of judgements that way, so a tie pulls both ways alike."""
    comparison = ranking.comparison
    weighed = [
        Pair(chosen, rejected, share * weight)
        for (first, second), weight in comparison.pair_weights.items()
        if not any(holds_a_mask(comparison.outputs[place]) for place in (first, second))
        for above in [comparison.preferences[first, second].share]
        for chosen, rejected, share in ((first, second, above), (second, first, 1 - above))
        if share
    ]
    used = sorted({place for pair in weighed for place in pair[:2]})
    return PreferenceGroup(
        [ranking.tokens[place] for place in used],
        [Pair(used.index(chosen), used.index(rejected), weight) for chosen, rejected, weight in weighed],
    )
