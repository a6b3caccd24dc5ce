"""The PPO loop. To the Trainer, a rollout is an epoch and a minibatch is an update."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from torch import Tensor, nn
from transformers import TrainingArguments, set_seed

from tutorloop.modeling.loading import load_model
from tutorloop.modeling.packing import Tokens, can_pack, collate
from tutorloop.modeling.rendering import Renderer
from tutorloop.records import SkillInput
from tutorloop.records.base import digest
from tutorloop.training import distributed, zero
from tutorloop.training.ppo.actor_critic import ActorCritic
from tutorloop.training.ppo.episodes import Environment, Episode, play, replies_table
from tutorloop.training.ppo.experience import Experience, episode_score, experience_of
from tutorloop.training.ppo.mathematics import KlController, policy_loss, value_loss, whiten
from tutorloop.training.settings import PpoSettings
from tutorloop.training.tracking import Job, Table
from tutorloop.training.trainer import StageTrainer, Trained, trainer_arguments
from tutorloop.training.weights import training_dtype

_EPISODES_SHOWN = 16
_NO_REPLY = Tokens((0,), ())


class PpoTrainer(StageTrainer):
    """Every rank makes the same number of passes, whatever the lengths of its episodes.

    Prompts and samples are functions of the seed and the rollout's number, and checkpoints fall
    between rollouts, so a resumed run repeats an unbroken one.
    """

    warm_up = 0.0

    def __init__(
        self,
        sft: Path,
        renderer: Renderer,
        prompts: Sequence[SkillInput],
        environment: Environment,
        settings: PpoSettings,
        job: Job,
    ) -> None:
        self.renderer, self.prompts, self.environment, self.settings = (
            renderer,
            prompts,
            environment,
            settings,
        )
        self.kl = KlController(settings.kl, settings.kl.coefficient)
        self.checkpoint_stride = settings.epochs * settings.minibatches
        self._minibatches: list[list[Experience]] = []
        self._whitened = False
        self._rollout_metrics: dict[str, float] = {}
        self._token_sums: dict[str, float] = defaultdict(float)
        self._replies: Table = []

        backbone = load_model(sft, dtype=training_dtype(settings, job))
        self.packed = can_pack(backbone)
        set_seed(job.seed)
        self.parts = ActorCritic(backbone, settings)

        self.minibatch_size = settings.prompts_per_rollout // settings.minibatches
        self.samples_per_pass = settings.samples_per_pass or settings.samples_per_prompt
        self.experiences_per_update = math.ceil(self.minibatch_size / distributed.world_size()) * math.ceil(
            settings.samples_per_prompt / self.samples_per_pass
        )
        passes = self.experiences_per_update * len(self.parts.trained_parts)
        super().__init__(
            model=self.parts,
            args=TrainingArguments(**trainer_arguments(settings, job, settings.rollouts, passes)),
            settings=settings,
            job=job,
            updates_per_epoch=self.checkpoint_stride,
        )

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        trained = self._trained()
        critic = [weight for name, weight in trained.items() if ActorCritic.is_critic(name)]
        policy = [weight for name, weight in trained.items() if not ActorCritic.is_critic(name)]
        groups: list[dict[str, Any]] = [
            {"params": policy},
            {"params": critic, "lr": self.settings.critic_learning_rate},
        ]
        self.optimizer = torch.optim.AdamW(groups, lr=self.settings.learning_rate, weight_decay=0.0)
        return self.optimizer

    def micro_batches(self, epoch: int, update: int) -> list[dict[str, Any]]:
        if update == 0:
            self._minibatches, self._whitened = self._roll_out(rollout=epoch), False
        lap, place = divmod(update, self.settings.minibatches)
        order = random.Random(digest(self.args.seed, epoch, lap))
        minibatch = order.sample(self._minibatches, len(self._minibatches))[place]
        # The critic's pass covers the same tokens as the policy's, so they are counted once.
        return [
            {"experience": experience, "part": part, "weight": len(experience.kl) if part == "policy" else 0}
            for part in self.parts.trained_parts
            for experience in minibatch
        ]

    def summed_loss(self, model: nn.Module, inputs: dict[str, Any]) -> Tensor:
        old: Experience = inputs["experience"]
        log_probs, values = model(old.batch, inputs["part"])
        loss = torch.zeros((), device=self.args.device)
        if old.values is None:
            old.estimate(values.detach(), self.settings)
        if log_probs is not None:
            if not self._whitened:
                self._whiten()
            losses = policy_loss(log_probs, old.log_probs, old.advantages, self.settings.clip)
            loss = loss + losses.sum()
            change = ((log_probs - old.log_probs).exp() - 1).abs()
            self._count(policy_loss=losses, ratio_change=change, clipped=change > self.settings.clip)
            self._token_sums["tokens"] += len(losses)
        if values is not None and old.values is not None:
            losses = value_loss(values, old.values, old.returns, self.settings.value_clip)
            loss = loss + self.settings.value_weight * losses.sum()
            self._count(value_loss=losses)
        return loss

    def _roll_out(self, rollout: int) -> list[list[Experience]]:
        """Play this rank's share of a rollout, and return its part of each minibatch."""
        count, size = self.settings.prompts_per_rollout, self.minibatch_size
        starts = range(rollout * count, (rollout + 1) * count, size)
        shares = [distributed.shard(range(start, start + size)) for start in starts]
        groups = self._play([position for share in shares for position in share])
        self.model_wrapped.train()
        minibatches = [self._experiences([groups[position] for position in share]) for share in shares]

        experiences = [experience for minibatch in minibatches for experience in minibatch]
        episodes = [episode for group in groups.values() for episode in group]
        self._rollout_metrics = self._measure(episodes, experiences)
        self._replies = replies_table(episodes[:_EPISODES_SHOWN])
        self.kl.update(self._rollout_metrics["kl"], count * self.settings.samples_per_prompt)
        return minibatches

    def _whiten(self) -> None:
        """Over the whole rollout, on all ranks."""
        experiences = [experience for minibatch in self._minibatches for experience in minibatch]
        advantages = torch.cat([experience.advantages for experience in experiences]).double()
        moments = distributed.all_reduce_sum(
            len(advantages), advantages.sum().item(), advantages.square().sum().item()
        )
        for experience in experiences:
            experience.advantages = whiten(experience.advantages, *moments)
        self._whitened = True

    def _play(self, positions: Sequence[int]) -> dict[int, list[Episode]]:
        """The episodes of the prompt at each position."""
        samples = self.settings.samples_per_prompt
        starts = [
            (self._prompt_at(position), digest(self.args.seed, position, number))
            for position in positions
            for number in range(samples)
        ]
        policy = self.parts.acting().eval()
        with zero.gathered(self.model_wrapped, policy):
            episodes = play(policy, self.renderer, self.environment, starts, self.settings)
        return {position: episodes[i * samples : (i + 1) * samples] for i, position in enumerate(positions)}

    def _prompt_at(self, position: int) -> SkillInput:
        """Every prompt once, in a new order each time round."""
        lap, place = divmod(position, len(self.prompts))
        order = list(range(len(self.prompts)))
        random.Random(digest(self.args.seed, lap)).shuffle(order)
        return self.prompts[order[place]]

    def _experiences(self, groups: Sequence[list[Episode]]) -> list[Experience]:
        """One minibatch's. A rank with fewer prompts than the first makes empty passes, to keep in step."""
        passes: list[tuple[list[Episode], float]] = []
        for group in groups:
            # Rankings fix scores only relative to others for the same input, so a prompt's mean is noise.
            centred = self.settings.centre_scores and len(group) > 1
            baseline = fmean(map(episode_score, group)) if centred else 0.0
            starts = range(0, len(group), self.samples_per_pass)
            passes += [(group[start : start + self.samples_per_pass], baseline) for start in starts]
        passes += [([], 0.0)] * (self.experiences_per_update - len(passes))
        return [
            experience_of(
                self.model_wrapped,
                collate(
                    [move.tokens for episode in episodes for move in episode] or [_NO_REPLY],
                    packed=self.packed,
                    device=self.args.device,
                ),
                episodes,
                baseline=baseline,
                kl_coefficient=self.kl.coefficient,
                settings=self.settings,
            )
            for episodes, baseline in passes
        ]

    def _measure(self, episodes: list[Episode], experiences: list[Experience]) -> dict[str, float]:
        sums = {
            "score": sum(map(episode_score, episodes)),
            "kl": sum(experience.kl.sum().item() for experience in experiences),
            "length": sum(len(experience.kl) for experience in experiences),
            "unfinished": sum(not all(move.finished for move in episode) for episode in episodes),
            "sampler_gap": sum(experience.sampler_gap.sum().item() for experience in experiences),
        }
        count, *totals = distributed.all_reduce_sum(len(episodes), *sums.values())
        means = {name: total / count for name, total in zip(sums, totals, strict=True)}
        means["sampler_gap"] /= means["length"]
        return means | {"kl_coefficient": self.kl.coefficient}

    def _count(self, **per_token: Tensor) -> None:
        for name, values in per_token.items():
            self._token_sums[name] += values.sum().item()

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if self._token_sums:
            totals = dict(
                zip(self._token_sums, distributed.all_reduce_sum(*self._token_sums.values()), strict=True)
            )
            tokens = totals.pop("tokens")
            logs |= {name: total / tokens for name, total in totals.items()} | self._rollout_metrics
            self._token_sums.clear()
            self._rollout_metrics = {}
        super().log(logs, start_time)

    def tables(self) -> Mapping[str, Table]:
        replies, self._replies = self._replies, []
        return {"replies": replies} if replies else {}

    def state_dict(self) -> dict[str, Any]:
        return {"kl_coefficient": self.kl.coefficient}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.kl.coefficient = state["kl_coefficient"]


def train_ppo(
    sft: Path,
    renderer: Renderer,
    prompts: Sequence[SkillInput],
    make_environment: Callable[[], Environment],
    settings: PpoSettings,
    job: Job,
) -> Trained:
    """Every rank makes this call, and an environment of its own."""
    return PpoTrainer(sft, renderer, prompts, make_environment(), settings, job).fit()
