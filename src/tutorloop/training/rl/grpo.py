"""GRPO: a trajectory's advantage is its reward relative to the others of its prompt. There is no critic."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from tutorloop.training.rl.advantages import group_relative
from tutorloop.training.rl.experience import Experience, Group
from tutorloop.training.rl.losses import kl_loss, policy_loss
from tutorloop.training.rl.policy import Prediction
from tutorloop.training.settings import GrpoSettings


@dataclass(frozen=True)
class Grpo:
    settings: GrpoSettings

    def with_advantages(self, groups: Sequence[Group], kl_coefficient: float) -> list[Group]:
        """Every token of a trajectory, in all of its turns, gets the same one."""
        estimated = []
        for group in groups:
            advantages = self.advantages(torch.stack([experience.rewards.sum() for experience in group]))
            pairs = zip(group, advantages, strict=True)
            estimated.append([e._replace(advantages=value.expand_as(e.rewards)) for e, value in pairs])
        return estimated

    def advantages(self, rewards: Tensor) -> Tensor:
        """From the rewards of one prompt's trajectories. [samples]"""
        return group_relative(rewards, self.settings.scale_rewards)

    def losses(self, new: Prediction, old: Experience, kl_coefficient: float) -> dict[str, Tensor]:
        assert new.log_probs is not None
        surrogate = policy_loss(new.log_probs, old.log_probs, old.advantages, self.settings.clip)
        kl = kl_loss(new.log_probs, old.log_probs, old.reference_log_probs)
        return {"loss": surrogate + kl_coefficient * kl, "policy_loss": surrogate}
