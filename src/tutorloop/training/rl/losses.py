"""Losses, as pure functions.

Tensors are flat: the N sampled tokens of some trajectories, in order, with no padding and no prompts.
"""

import torch
from torch import Tensor


def policy_loss(log_probs: Tensor, old_log_probs: Tensor, advantages: Tensor, clip: float) -> Tensor:
    """The clipped surrogate. [N]"""
    ratio = (log_probs - old_log_probs).exp()
    return torch.maximum(-advantages * ratio, -advantages * ratio.clamp(1 - clip, 1 + clip))


def value_loss(values: Tensor, old_values: Tensor, returns: Tensor, clip: float) -> Tensor:
    """Half the squared error, of the value or of its clipped version, whichever is worse. [N]"""
    clipped = old_values + (values - old_values).clamp(-clip, clip)
    return 0.5 * torch.maximum((values - returns).square(), (clipped - returns).square())


def kl_loss(log_probs: Tensor, old_log_probs: Tensor, reference_log_probs: Tensor) -> Tensor:
    """The k3 estimate of the KL from the reference, times the ratio that makes its gradient unbiased. [N]"""
    gap = reference_log_probs - log_probs
    return (gap.exp() - gap - 1) * (log_probs - old_log_probs).exp()
