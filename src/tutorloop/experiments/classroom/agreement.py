"""How alike two lessons are in their talk moves."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tutorloop.records.moves import MOVES, MOVES_OF, Move, Speaker
from tutorloop.records.splits import canonical
from tutorloop.simulation.classroom.habits import Array, transitions

_SHORTEST_COPY = 16  # Letters. Every class says "Yes" and "Why?".


@dataclass(frozen=True)
class Profile:
    counts: Array
    """Of each of MOVES."""
    transitions: Array

    @classmethod
    def of(cls, moves: Sequence[Move | None]) -> Self:
        return cls(np.array([moves.count(move) for move in MOVES], float), transitions(moves))

    @classmethod
    def mean(cls, profiles: Sequence[Self]) -> Self:
        """Each lesson weighs the same."""
        weights = [1 / max(profile.counts.sum(), 1) for profile in profiles]
        return cls(
            np.average([profile.counts for profile in profiles], 0, weights),
            np.average([profile.transitions for profile in profiles], 0, weights),
        )

    def shares(self, speaker: Speaker, *, none: bool = True) -> Array:
        """All 0 where they made no such move."""
        counts = self.counts[[MOVES.index((speaker, move)) for move in MOVES_OF[speaker][not none :]]]
        return np.asarray(counts / (counts.sum() or 1))


def likeness(simulated: Profile, real: Profile) -> Iterator[tuple[str, float]]:
    """A measure is left out where the real lesson gives nothing to compare with."""
    for speaker in MOVES_OF:
        for name, none in (("with_none", True), ("without_none", False)):
            ours, theirs = (profile.shares(speaker, none=none) for profile in (simulated, real))
            if np.ptp(theirs):
                yield f"{speaker}.{name}.r", float(np.corrcoef(ours, theirs)[0, 1]) if np.ptp(ours) else 0
                yield f"{speaker}.{name}.icc", icc(np.stack([ours, theirs], 1))
                yield f"{speaker}.{name}.mae", float(np.abs(ours - theirs).mean())
    if real.transitions.any():
        yield "transition_distance", transition_distance(simulated.transitions, real.transitions)


def icc(table: Array) -> float:
    """McGraw and Wong's ICC(A,1): two-way, absolute agreement, single measures. [targets, raters]"""
    targets, raters = table.shape
    rows, columns = raters * table.mean(1).var(ddof=1), targets * table.mean(0).var(ddof=1)
    residuals = table - table.mean(1, keepdims=True) - table.mean(0) + table.mean()
    error = (residuals**2).sum() / (targets - 1) / (raters - 1)
    return float((rows - error) / (rows + (raters - 1) * error + raters * (columns - error) / targets))


def transition_distance(simulated: Array, real: Array) -> float:
    """Total variation between the rows, weighted by the real lesson's. 1 for a move that was never made."""
    ours, theirs = (counts / np.maximum(counts.sum(1, keepdims=True), 1e-12) for counts in (simulated, real))
    return float(np.average(1 - np.minimum(ours, theirs).sum(1), weights=real.sum(1)))


def unoriginal(texts: Sequence[str], opening: Sequence[str], corpus: Collection[str]) -> float:
    """The share that the lesson has heard already, or that are in `corpus`, which is in canonical form."""
    heard, count = set(map(canonical, opening)), 0
    for text in map(canonical, texts):
        count += text in heard or (len(text) >= _SHORTEST_COPY and text in corpus)
        heard.add(text)
    return count / len(texts) if texts else 1
