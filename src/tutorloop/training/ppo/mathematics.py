"""PPO's formulas, as pure functions.

Tensors are flat: the N sampled tokens of some episodes, in order, with no padding and no prompts.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from tutorloop.training.settings import KlSettings


def generalised_advantages(rewards: Tensor, values: Tensor, discount: float, gae_lambda: float) -> Tensor:
    """GAE over one whole episode. Its turns follow one another, and nothing follows the last. [N]"""
    following = torch.cat([values[1:], values.new_zeros(1)])
    advantages = (rewards + discount * following - values).tolist()
    for t in reversed(range(len(advantages) - 1)):
        advantages[t] += discount * gae_lambda * advantages[t + 1]
    return values.new_tensor(advantages)


def whiten(values: Tensor, count: float, total: float, squares: float) -> Tensor:
    """Standardise by the moments of a whole rollout, of which `values` is a part."""
    mean = total / count
    variance = max(squares - count * mean**2, 0.0) / max(count - 1, 1)
    whitened: Tensor = (values - mean) / (variance + 1e-8) ** 0.5
    return whitened


def policy_loss(log_probs: Tensor, old_log_probs: Tensor, advantages: Tensor, clip: float) -> Tensor:
    """The clipped surrogate. [N]"""
    ratio = (log_probs - old_log_probs).exp()
    return torch.maximum(-advantages * ratio, -advantages * ratio.clamp(1 - clip, 1 + clip))


def value_loss(values: Tensor, old_values: Tensor, returns: Tensor, clip: float) -> Tensor:
    """Half the squared error, of the value or of its clipped version, whichever is worse. [N]"""
    clipped = old_values + (values - old_values).clamp(-clip, clip)
    return 0.5 * torch.maximum((values - returns).square(), (clipped - returns).square())


@dataclass
class KlController:
    """Moves the KL coefficient towards the value that holds the KL at its target."""

    settings: KlSettings
    coefficient: float

    def update(self, kl: float, episodes: int) -> None:
        if self.settings.target is not None:
            error = min(max(kl / self.settings.target - 1, -0.2), 0.2)
            self.coefficient *= 1 + error * min(episodes / self.settings.horizon, 1.0)
