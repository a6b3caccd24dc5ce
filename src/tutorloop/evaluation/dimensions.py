"""How well a reward model predicts each dimension's ratings: macro-F1 and calibration."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from tutorloop.records import Strict

Shares = Mapping[float, float]
"""Of each value on a dimension's scale."""

_BINS = 5


class Rated(NamedTuple):
    """One held-out output on one dimension."""

    given: Shares
    expected: float
    answered: float
    commonest: float
    """In training."""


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


def dimension_figures(rated: Sequence[Rated]) -> DimensionFigures:
    given = [one.given for one in rated]
    by_bin: dict[int, list[tuple[float, float]]] = defaultdict(list)
    for one in rated:
        by_bin[min(int(one.expected * _BINS), _BINS - 1)].append(
            (one.expected, fmean(one.given, one.given.values()))
        )
    bins = tuple(
        Bin(predicted=fmean(p for p, _ in binned), given=fmean(g for _, g in binned), outputs=len(binned))
        for _, binned in sorted(by_bin.items())
    )
    return DimensionFigures(
        outputs=len(rated),
        macro_f1=macro_f1(given, [one.answered for one in rated]),
        commonest_f1=macro_f1(given, [one.commonest for one in rated]),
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
