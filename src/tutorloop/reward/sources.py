"""The sources of reward that reinforcement learning can mix."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tutorloop.skills.examples import Example

RewardSource = Callable[[Sequence[Example]], Sequence[float | None]]
"""Gives a score for each example, or None for one that is too long for it. Any other failure is raised."""


class Reward(NamedTuple):
    """One entry of a recipe's `rewards`, loaded."""

    name: str
    """Its mean score is logged as `rewards/NAME`."""
    weight: float
    source: RewardSource


def weighted_scores(rewards: Sequence[Reward], examples: Sequence[Example]) -> list[float | None]:
    """None for an example that any source could not score."""
    totals: list[float | None] = [0.0] * len(examples)
    for reward in rewards:
        totals = [
            None if total is None or score is None else total + reward.weight * score
            for total, score in zip(totals, reward.source(examples), strict=True)
        ]
    return totals
