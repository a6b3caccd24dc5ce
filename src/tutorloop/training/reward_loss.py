"""The reward model's loss, for the outputs of one input."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from tutorloop.reward.comparisons import Comparison


def preference_loss(scores: Tensor, comparison: Comparison) -> Tensor:
    """Bradley–Terry over `scores` [outputs], as a mean over pairs. A tie pulls two scores together."""
    if not comparison.preferences:
        return scores.sum() * 0
    first, second = torch.tensor(list(comparison.preferences)).T
    targets = scores.new_tensor(list(comparison.preferences.values()))
    return binary_cross_entropy_with_logits(scores[first] - scores[second], targets)


def rating_loss(logits: Tensor, comparison: Comparison, heads: Sequence[str]) -> Tensor:
    """Cross-entropy over `logits` [outputs, heads], as a mean over the cells that were rated."""
    if not comparison.ratings:
        return logits.sum() * 0
    outputs, columns = torch.tensor([(output, heads.index(head)) for output, head in comparison.ratings]).T
    targets = logits.new_tensor(list(comparison.ratings.values()))
    return binary_cross_entropy_with_logits(logits[outputs, columns], targets)
