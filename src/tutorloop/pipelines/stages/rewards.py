"""The rewards of a stage of reinforcement learning, checked before anything is loaded."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from tutorloop.modeling.rendering import Renderer
from tutorloop.pipelines.stages.base import Context
from tutorloop.reward.scoring import Scorer
from tutorloop.reward.sources import Reward
from tutorloop.training.settings import RlSettings


@dataclass(frozen=True)
class PlannedRewards:
    open: Callable[[], Sequence[Reward]]
    """Loads them, on any rank, once the stages in `after` are finished."""
    after: tuple[str, ...] = ()
    inputs: Mapping[str, str] = field(default_factory=dict)
    """Digests of all else that decides their scores."""
    models: Mapping[str, Path | str] = field(default_factory=dict)
    """The folders and endpoints outside the run that they need, by the recipe's key."""
    readers: Sequence[Renderer] = ()
    """A prompt is practised only if each of these has room for it and a reply."""
    weights: int = 0
    """How many their models have, for the estimate of memory."""


def plan_rewards(context: Context, stage: str, settings: RlSettings) -> PlannedRewards:
    assert context.reward
    return PlannedRewards(
        partial(_open, context.folder.path / "reward"),
        after=("reward",),
        readers=[context.reward.renderer],
        weights=context.reward_shape("reward", context.reward).weights,
    )


def _open(folder: Path) -> list[Reward]:
    return [Reward("reward", 1.0, Scorer(folder).score_sampled)]
