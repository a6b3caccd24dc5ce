"""Trajectories as tensors, from before any update on them, and what an algorithm makes of those."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import torch
from torch import Tensor, nn

from tutorloop.modeling.packing import Batch
from tutorloop.training.rl.policy import Prediction
from tutorloop.training.rl.types import Trajectory


class Experience(NamedTuple):
    """A number for each of the N tokens that the policy wrote, in one trajectory or in several joined."""

    rewards: Tensor
    """Each turn's reward stands on its last token."""
    log_probs: Tensor
    reference_log_probs: Tensor
    sampler_log_probs: Tensor
    entropy: Tensor
    values: Tensor
    """Zero where there is no critic."""
    advantages: Tensor
    """This and `returns` are zero until an algorithm has estimated them."""
    returns: Tensor

    @property
    def kl(self) -> Tensor:
        return self.log_probs - self.reference_log_probs


Group = list[Experience]
"""The trajectories of one prompt."""


class Algorithm(Protocol):
    """All that differs between one kind of reinforcement learning and another."""

    def with_advantages(self, groups: Sequence[Group], kl_coefficient: float) -> list[Group]:
        """Every rank makes this call once a rollout, with its own groups, of which there may be none."""

    def losses(self, new: Prediction, old: Experience, kl_coefficient: float) -> dict[str, Tensor]:
        """A number for each token, by name. The mean of `loss` is minimised, and the others' are logged."""


@torch.no_grad()
def experiences_of(policy: nn.Module, batch: Batch, trajectories: Sequence[Trajectory]) -> list[Experience]:
    """One for each trajectory. `batch` holds their transitions, in order."""
    # From the training forward and not from the sampler, so that the first ratio is 1.
    log_probs, values, entropy = policy(batch, "actor", with_entropy=True)
    if values is None:
        values = policy(batch, "critic").values
    transitions = [transition for trajectory in trajectories for transition in trajectory.transitions]
    rewards = [value for t in transitions for value in (*[0.0] * (len(t.tokens.reply) - 1), t.reward)]
    zeros = torch.zeros_like(log_probs)
    whole = Experience(
        rewards=log_probs.new_tensor(rewards),
        log_probs=log_probs,
        reference_log_probs=policy(batch, "reference").log_probs,
        sampler_log_probs=log_probs.new_tensor([p for t in transitions for p in t.sampler_log_probs]),
        entropy=entropy,
        values=zeros if values is None else values,
        advantages=zeros,
        returns=zeros,
    )
    lengths = [trajectory.length for trajectory in trajectories]
    return [Experience(*parts) for parts in zip(*(column.split(lengths) for column in whole), strict=True)]


def joined(experiences: Sequence[Experience], device: torch.device) -> Experience:
    empty = [torch.zeros(0, device=device)] * len(Experience._fields)
    return Experience(*map(torch.cat, zip(empty, *experiences, strict=True)))
