"""PPO: each token pays for its KL, a critic gives advantages by GAE, and both losses are clipped."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from torch import Tensor

from tutorloop.training import distributed
from tutorloop.training.rl.advantages import generalised_advantages, whiten
from tutorloop.training.rl.experience import Experience, Group
from tutorloop.training.rl.losses import policy_loss, value_loss
from tutorloop.training.rl.policy import Prediction
from tutorloop.training.settings import PpoSettings


@dataclass(frozen=True)
class Ppo:
    settings: PpoSettings

    def with_advantages(self, groups: Sequence[Group], kl_coefficient: float) -> list[Group]:
        """They are whitened over the whole rollout, on all ranks."""
        estimated = [self.estimated(group, kl_coefficient) for group in groups]
        parts = [experience.advantages.double() for group in estimated for experience in group]
        moments = distributed.all_reduce_sum(
            sum(map(len, parts)),
            sum(part.sum().item() for part in parts),
            sum(part.square().sum().item() for part in parts),
        )
        return [[e._replace(advantages=whiten(e.advantages, *moments)) for e in group] for group in estimated]

    def estimated(self, group: Group, kl_coefficient: float) -> Group:
        """With returns, and with advantages that are not yet whitened."""
        settings, estimated = self.settings, []
        # Rankings fix scores only relative to others for the same input, so a prompt's mean is noise.
        centred = settings.centre_scores and len(group) > 1
        baseline = fmean(experience.rewards.sum().item() for experience in group) if centred else 0.0
        for experience in group:
            rewards, values = experience.rewards - kl_coefficient * experience.kl, experience.values
            rewards[-1] -= baseline
            advantages = generalised_advantages(rewards, values, settings.discount, settings.gae_lambda)
            estimated.append(experience._replace(advantages=advantages, returns=advantages + values))
        return estimated

    def losses(self, new: Prediction, old: Experience, kl_coefficient: float) -> dict[str, Tensor]:
        """A separate critic has a pass of its own, so `new` may have only one of the two."""
        settings, losses = self.settings, {}
        if new.log_probs is not None:
            losses["policy_loss"] = policy_loss(new.log_probs, old.log_probs, old.advantages, settings.clip)
            losses["loss"] = losses["policy_loss"]
        if new.values is not None:
            losses["value_loss"] = value_loss(new.values, old.values, old.returns, settings.value_clip)
            losses["loss"] = losses.get("loss", 0) + settings.value_weight * losses["value_loss"]
        return losses
