"""The win rate that a candidate would have if its replies were as long as the baseline's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tutorloop.evaluation.intervals import Estimate, from_resamples, resamples

# Ridge penalties, on the intercept and the two length terms. Where the data cannot tell quality from
# length, as when every reply of one model is longer, the wins go to the term that is nearly free.
_DOUBT_TO_LENGTH = np.array([0.05, 1e-6, 1e-6])
_DOUBT_TO_MODEL = np.array([0.05, 1.0, 1.0])
_NEWTON_STEPS = 40


class Match(NamedTuple):
    problem: str
    won: float
    """1, 0, or 0.5 for a tie."""
    candidate_length: int
    baseline_length: int


def length_controlled(matches: Sequence[Match]) -> Estimate | None:
    """A logistic fit of wins on the size and the sign of the log length ratio, read at equal lengths.

    The sign takes up a judge that prefers the longer reply by however little. A candidate that is longer,
    on average or more often, gets no credit that length could explain, and never more than its plain win
    rate. Any other keeps the wins that cannot be told from brevity.
    """
    if not matches:
        return None
    problems, owner = np.unique([match.problem for match in matches], return_inverse=True)
    weights = resamples(len(problems))[:, owner]
    won = np.array([match.won for match in matches])
    ratio = np.log([(match.candidate_length + 1) / (match.baseline_length + 1) for match in matches])
    plain = weights @ won / weights.sum(axis=1)
    strict = _at_equal_length(ratio, won, weights, _DOUBT_TO_LENGTH)
    if ratio.mean() > 0 or np.sign(ratio).mean() > 0:  # A few very short replies can outweigh much padding.
        rates = np.minimum(strict, plain)
    else:
        # Bounded, so that far shorter replies are not extrapolated all the way to equal length.
        lenient = _at_equal_length(np.tanh(ratio), won, weights, _DOUBT_TO_MODEL)
        # The benefit of the doubt keeps wins. Only the strict fit can add to them.
        rates = np.minimum(lenient, np.maximum(strict, plain))
    # The penalties leave a trace of a win, which must not read as an interval above one half.
    return from_resamples(rates.round(3), len(problems))


def _at_equal_length(
    ratio: NDArray[np.float64],
    won: NDArray[np.float64],
    weights: NDArray[np.float64],
    penalties: NDArray[np.float64],
) -> NDArray[np.float64]:
    """One fit for each row of `weights` [fits, matches], by Newton's method."""
    features = np.column_stack([np.ones_like(ratio), ratio, np.sign(ratio)])
    products = (features[:, :, None] * features[:, None, :]).reshape(len(features), -1)
    terms = np.zeros((len(weights), 3))
    moving = np.arange(len(weights))
    for _ in range(_NEWTON_STEPS):
        counts, chance = weights[moving], _sigmoid(terms[moving] @ features.T)
        slope = (counts * (won - chance)) @ features - penalties * terms[moving]
        curvature = ((counts * chance * (1 - chance)) @ products).reshape(-1, 3, 3) + np.diag(penalties)
        step = np.linalg.solve(curvature, slope[..., None])[..., 0]
        size = np.abs(step).max(axis=1, keepdims=True)
        terms[moving] += step / np.maximum(size / 2, 1)  # A full step overshoots where wins are separable.
        moving = moving[size[:, 0] > 1e-4]
    return _sigmoid(terms[:, 0])


def _sigmoid(logits: NDArray[np.float64]) -> NDArray[np.float64]:
    return 0.5 + 0.5 * np.tanh(logits / 2)
