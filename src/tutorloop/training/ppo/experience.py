"""Played episodes as what PPO learns from: old log-probabilities, advantages and returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import torch
from torch import Tensor, nn

from tutorloop.modeling.packing import Batch
from tutorloop.training.ppo.episodes import Episode
from tutorloop.training.ppo.mathematics import generalised_advantages
from tutorloop.training.settings import PpoSettings


@dataclass
class Experience:
    """Some episodes of one prompt, which go through the model together. Tensors are [N]."""

    batch: Batch
    log_probs: Tensor
    rewards: Tensor
    lengths: list[int]
    """Tokens in each episode."""
    kl: Tensor
    sampler_gap: Tensor
    """How far the sampler's log-probabilities lie from the training forward's."""
    values: Tensor | None = None
    advantages: Tensor = field(init=False)
    returns: Tensor = field(init=False)

    def estimate(self, values: Tensor, settings: PpoSettings) -> None:
        """`values` are the critic's, from before any update on this rollout."""
        self.values, self.advantages = values, torch.empty_like(self.rewards)
        for start, end in pairwise(accumulate(self.lengths, initial=0)):
            self.advantages[start:end] = generalised_advantages(
                self.rewards[start:end], values[start:end], settings.discount, settings.gae_lambda
            )
        self.returns = self.advantages + values


def episode_score(episode: Episode) -> float:
    return sum(move.score for move in episode)


@torch.no_grad()
def experience_of(
    model: nn.Module,
    batch: Batch,
    episodes: Sequence[Episode],
    *,
    baseline: float,
    kl_coefficient: float,
    settings: PpoSettings,
) -> Experience:
    """`batch` holds the episodes' moves in order. `baseline` is taken off each episode's last score.

    With one minibatch, a separate critic's first training pass gives the values, which saves a pass here.
    """
    # From the training forward, not the sampler's, so that the first ratio is 1.
    log_probs, values = model(batch, "policy")
    if values is None and settings.minibatches > 1:
        values = model(batch, "critic").values
    kl = log_probs - model(batch, "reference").log_probs

    scores = []
    for episode in episodes:
        for move in episode:
            scores += [0.0] * (len(move.tokens.reply) - 1) + [move.score]
        scores[-1] -= baseline
    rewards = kl.new_tensor(scores) - kl_coefficient * kl

    lengths = [sum(len(move.tokens.reply) for move in episode) for episode in episodes]
    sampled = kl.new_tensor([p for episode in episodes for move in episode for p in move.sampler_log_probs])
    experience = Experience(batch, log_probs, rewards, lengths, kl, (sampled - log_probs).abs())
    if values is not None:
        experience.estimate(values, settings)
    return experience
