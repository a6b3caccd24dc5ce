"""How well a reward model predicts each dimension's ratings: macro-F1 and calibration."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from tutorloop.records import Strict
from tutorloop.reward.comparisons import Comparison

Shares = Mapping[float, float]
"""Of each value on a dimension's scale."""

_BINS = 5
# A rare level is seldom the likeliest, so its F1 would be near zero. Each chance is divided by this
# power of the level's share in training: 0 maximises accuracy, and 1 the mean recall.
_RARITY = 0.6


class Rated(NamedTuple):
    """One held-out output on one dimension."""

    given: Shares
    predicted: Shares
    prior: Shares


class Bin(Strict):
    predicted: float
    given: float
    outputs: int


class DimensionFigures(Strict):
    outputs: int
    macro_f1: float
    commonest_f1: float
    """Of always answering the level that is commonest in training."""
    calibration_error: float
    """The mean gap between the expected and the given rating, over bins of the expected one."""
    bins: tuple[Bin, ...]


def priors(training: Iterable[Comparison]) -> dict[str, Counter[float]]:
    """How often each value was given on each dimension."""
    counts: dict[str, Counter[float]] = defaultdict(Counter)
    for comparison in training:
        for (_, dimension), shares in comparison.ratings.items():
            counts[dimension].update(shares)
    return counts


def dimension_figures(rated: Sequence[Rated]) -> DimensionFigures:
    given = [one.given for one in rated]
    by_bin: dict[int, list[tuple[float, float]]] = defaultdict(list)
    for one in rated:
        expected = _mean(one.predicted)
        by_bin[min(int(expected * _BINS), _BINS - 1)].append((expected, _mean(one.given)))
    bins = tuple(
        Bin(predicted=fmean(p for p, _ in own), given=fmean(g for _, g in own), outputs=len(own))
        for _, own in sorted(by_bin.items())
    )
    return DimensionFigures(
        outputs=len(rated),
        macro_f1=macro_f1(given, [_answer(one) for one in rated]),
        commonest_f1=macro_f1(given, [max(one.prior, key=one.prior.__getitem__) for one in rated]),
        calibration_error=fmean([abs(b.predicted - b.given) for b in bins], [b.outputs for b in bins]),
        bins=bins,
    )


def macro_f1(given: Sequence[Shares], answers: Sequence[float]) -> float:
    """Over the values that were given or answered. Where annotators differ, each counts by its share."""
    values = {value for shares in given for value in shares} | set(answers)
    return fmean(
        2
        * sum(shares.get(value, 0) for shares, answer in zip(given, answers, strict=True) if answer == value)
        / (answers.count(value) + sum(shares.get(value, 0) for shares in given))
        for value in sorted(values)
    )


def _answer(one: Rated) -> float:
    return max(one.prior, key=lambda value: one.predicted[value] / one.prior[value] ** _RARITY)


def _mean(shares: Shares) -> float:
    return fmean(shares, shares.values())
