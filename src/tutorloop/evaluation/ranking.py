"""How often a reward model agrees with annotators about which of two outputs is better."""

from collections.abc import Sequence

from tutorloop.evaluation.intervals import Estimate, Observation, estimate
from tutorloop.records import Strict
from tutorloop.reward.comparisons import Comparison


class PairAccuracy(Strict):
    pairs: int
    reward_model: Estimate | None
    longer_wins: Estimate | None
    difference: Estimate | None


def pair_accuracy(comparisons: Sequence[Comparison], scores: Sequence[Sequence[float]]) -> PairAccuracy:
    """Over the pairs that annotators did not tie. Equal scores get half a point."""
    ours = _agreement(comparisons, scores)
    longer = _agreement(comparisons, [[len(output) for output in c.outputs] for c in comparisons])
    return PairAccuracy(
        pairs=len(ours),
        reward_model=estimate(ours),
        longer_wins=estimate(longer),
        difference=estimate(ours, longer),
    )


def _agreement(comparisons: Sequence[Comparison], scores: Sequence[Sequence[float]]) -> list[Observation]:
    return [
        Observation(
            comparison.problem_key, 0.5 if own[a] == own[b] else float((own[a] > own[b]) == (share > 0.5))
        )
        for comparison, own in zip(comparisons, scores, strict=True)
        for (a, b), share in comparison.preferences.items()
        if share != 0.5
    ]
