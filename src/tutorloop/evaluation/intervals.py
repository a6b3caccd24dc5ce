"""Means with bootstrap intervals.

Turns of one problem are not independent, so it is problems that are resampled.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tutorloop.records import Strict

_RESAMPLES = 4000
# With fewer problems a bootstrap interval is far too narrow, so none is given.
FEWEST_PROBLEMS = 5


class Observation(NamedTuple):
    problem: str
    total: float
    weight: float = 1.0
    """How many things `total` sums, such as the tokens of a reply."""


class Estimate(Strict):
    value: float
    interval: tuple[float, float] | None
    """95%, by percentiles."""
    problems: int

    @property
    def excludes_zero(self) -> bool:
        return self.interval is not None and (self.interval[0] > 0 or self.interval[1] < 0)


def show(figure: Estimate, digits: int, signed: bool = False) -> str:
    form = f"{'+' if signed else ''}.{digits}f"
    if figure.interval is None:
        return f"{figure.value:{form}}"
    return f"{figure.value:{form}} [{figure.interval[0]:{form}}, {figure.interval[1]:{form}}]"


def estimate(
    observations: Sequence[Observation], minus: Sequence[Observation] | None = None
) -> Estimate | None:
    """The mean; or its paired difference from `minus`, on the problems that both have. None without any."""
    sides = [observations] if minus is None else [observations, minus]
    problems = sorted(set.intersection(*({o.problem for o in side} for side in sides)))
    if not problems:
        return None
    draws = resamples(len(problems))
    means = _means(observations, problems, draws)
    if minus is not None:
        means -= _means(minus, problems, draws)
    return from_resamples(means, len(problems))


@lru_cache(maxsize=4)
def resamples(problems: int) -> NDArray[np.float64]:
    """How often each problem is drawn. The first row is the data as it is. [1 + resamples, problems]"""
    drawn = np.random.default_rng(0).multinomial(problems, np.full(problems, 1 / problems), _RESAMPLES)
    draws = np.vstack([np.ones(problems), drawn])
    draws.flags.writeable = False  # Every caller shares it.
    return draws


def from_resamples(values: NDArray[np.float64], problems: int) -> Estimate:
    """`values` has a statistic for each row of `resamples`."""
    low, high = np.percentile(values[1:], [2.5, 97.5])
    return Estimate(
        value=values[0], interval=(low, high) if problems >= FEWEST_PROBLEMS else None, problems=problems
    )


def _means(
    observations: Sequence[Observation], problems: Sequence[str], draws: NDArray[np.float64]
) -> NDArray[np.float64]:
    sums = {problem: np.zeros(2) for problem in problems}
    for problem, total, weight in observations:
        if problem in sums:
            sums[problem] += (total, weight)
    totals, weights = (draws @ np.array(list(sums.values()))).T
    return np.asarray(totals / weights)
