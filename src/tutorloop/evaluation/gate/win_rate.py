"""The win rate, with length controlled by a second match at equal length.

Where one model's replies are always the shorter, no fit to the wins can tell brevity from merit. So the judge
also sees the shorter reply beside the opening, and beside the ending, of the longer one.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tutorloop.evaluation.gate.judges import Pair
from tutorloop.evaluation.intervals import Estimate, from_resamples, resamples

_SENTENCES = re.compile(r"[.!?]\s+|[。！？\n]")
_WORDS = re.compile(r"\s+|[^\x00-\x7f]")


class Match(NamedTuple):
    problem: str
    won: float
    """1, 0, or 0.5 for a tie."""
    won_at_equal_length: float
    """The mean over the pair's `rematches`."""


def rematches(pair: Pair) -> list[Pair]:
    """Two pairs in which the longer reply is no longer the longer: by its opening, and by its ending."""
    shorter, longer = sorted((pair.first, pair.second), key=len)
    order = -1 if len(pair.first) > len(pair.second) else 1
    return [Pair(pair.input, *_evened(shorter, longer, ending)[::order]) for ending in (False, True)]


def length_controlled(matches: Sequence[Match]) -> Estimate | None:
    """Of the two rates, the one that is nearer to one half; or one half, where they lie on both sides of it.

    So a judge that goes by length alone, in either direction, gives no win and no loss.
    """
    if not matches:
        return None
    problems, owner = np.unique([match.problem for match in matches], return_inverse=True)
    weights = resamples(len(problems))[:, owner]
    rates = weights @ np.array([match[1:] for match in matches]) / weights.sum(axis=1, keepdims=True)
    return from_resamples(np.clip(0.5, rates.min(axis=1), rates.max(axis=1)), len(problems))


def _evened(shorter: str, longer: str, ending: bool) -> tuple[str, str]:
    """Whole sentences, if they fill half the room. Or else both are cut, to be fragments alike."""
    if 2 * len(part := _part(longer, len(shorter), _SENTENCES, ending)) >= len(shorter):
        return shorter, part
    fragment = _part(shorter, len(shorter) - 1, _WORDS, ending)
    return fragment, _part(longer, len(fragment), _WORDS, ending)


def _part(text: str, most: int, cuts: re.Pattern[str], ending: bool) -> str:
    """The longest opening, or ending, of at most `most` characters."""
    places = [0, *(found.end() for found in cuts.finditer(text)), len(text)]
    parts = ((text[at:] if ending else text[:at]).strip() for at in places)
    return max((part for part in parts if len(part) <= most), key=len)
