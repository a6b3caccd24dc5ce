"""The PPO loop. To the Trainer, a rollout is an epoch and a minibatch is an update."""

import math
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader
from transformers import TrainingArguments, set_seed
from trl.models.utils import unwrap_model_for_generation

from tutorloop.modeling.encoding import Encoder
from tutorloop.modeling.loading import load_model
from tutorloop.modeling.packing import can_pack, collate
from tutorloop.records import SkillInput, UserError
from tutorloop.records.base import digest
from tutorloop.training.base import StageTrainer, trainer_arguments
from tutorloop.training.ppo.actor_critic import ActorCritic
from tutorloop.training.ppo.episodes import Environment, Episode, play
from tutorloop.training.ppo.experience import Experience, episode_score, experience_of
from tutorloop.training.ppo.mathematics import KlController, policy_loss, value_loss, whiten
from tutorloop.training.settings import PpoSettings
from tutorloop.training.tracking import Job
from tutorloop.training.weights import training_dtype


class PpoTrainer(StageTrainer):
    """Every rank makes the same number of passes, whatever the lengths of its episodes.

    Prompts and samples are functions of the seed and the rollout's number, and checkpoints fall
    between rollouts, so a resumed run repeats an unbroken one.
    """

    warm_up = 0.0

    def __init__(
        self,
        sft: Path,
        encoder: Encoder,
        prompts: Sequence[SkillInput],
        environment: Environment,
        settings: PpoSettings,
        job: Job,
    ) -> None:
        self.encoder, self.prompts, self.environment, self.settings = encoder, prompts, environment, settings
        self.kl = KlController(settings.kl, settings.kl.coefficient)
        self.updates_per_rollout = settings.epochs * settings.minibatches
        self.samples_per_pass = settings.samples_per_pass or settings.samples_per_prompt
        self._minibatches: list[list[Experience]] = []
        self._rollout_metrics: dict[str, float] = {}
        self._token_sums: dict[str, float] = defaultdict(float)

        set_seed(job.seed)
        backbone = load_model(sft, dtype=training_dtype(settings.lora))
        self.packed = can_pack(backbone)
        self.parts = ActorCritic(backbone, settings)

        arguments = trainer_arguments(settings, job)
        arguments["save_steps"] *= self.updates_per_rollout
        args = TrainingArguments(
            **arguments, num_train_epochs=settings.rollouts, ddp_find_unused_parameters=True
        )
        prompts_per_rank, over = divmod(settings.prompts_per_rollout // settings.minibatches, args.world_size)
        if over:
            raise UserError(
                f"ppo.prompts_per_rollout must be a multiple of minibatches × {args.world_size} ranks"
            )
        passes = math.ceil(settings.samples_per_prompt / self.samples_per_pass) * len(
            self.parts.trained_parts
        )
        args.gradient_accumulation_steps = prompts_per_rank * passes
        super().__init__(model=self.parts, args=args)

    def get_train_dataloader(self) -> DataLoader[int]:
        """Only its length is used: the data is made by `micro_batches`."""
        steps: Any = range(self.updates_per_rollout * self.args.gradient_accumulation_steps)
        return DataLoader(steps)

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

    def micro_batches(self, loader: Iterator[Any], count: int) -> list[dict[str, Any]]:
        rollout, update = divmod(self.state.global_step, self.updates_per_rollout)
        if update == 0:
            self._minibatches = self._roll_out(rollout)
        epoch, place = divmod(update, self.settings.minibatches)
        order = random.Random(digest(self.args.seed, rollout, epoch))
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
        if log_probs is not None:
            losses = policy_loss(log_probs, old.log_probs, old.advantages, self.settings.clip)
            loss = loss + losses.sum()
            change = ((log_probs - old.log_probs).exp() - 1).abs()
            self._count(policy_loss=losses, ratio_change=change, clipped=change > self.settings.clip)
            self._token_sums["tokens"] += len(losses)
        if values is not None:
            losses = value_loss(values, old.values, old.returns, self.settings.value_clip)
            loss = loss + self.settings.value_weight * losses.sum()
            self._count(value_loss=losses)
        return loss

    def _roll_out(self, rollout: int) -> list[list[Experience]]:
        """Play this rank's share of a rollout, and return its part of each minibatch."""
        groups = self._play(rollout)
        self.model_wrapped.train()
        experiences = [experience for group in groups for experience in self._experiences(group)]

        advantages = torch.cat([experience.advantages for experience in experiences]).double()
        moments = self.total(len(advantages), advantages.sum().item(), advantages.square().sum().item())
        for experience in experiences:
            experience.advantages = whiten(experience.advantages, *moments)

        self._rollout_metrics = self._measure([episode for group in groups for episode in group], experiences)
        episodes = self.settings.prompts_per_rollout * self.settings.samples_per_prompt
        self.kl.update(self._rollout_metrics["kl"], episodes)
        size = len(experiences) // self.settings.minibatches
        return [experiences[start : start + size] for start in range(0, len(experiences), size)]

    def _play(self, rollout: int) -> list[list[Episode]]:
        """The episodes of each of this rank's prompts."""
        count, samples = self.settings.prompts_per_rollout, self.settings.samples_per_prompt
        positions = range(rollout * count, (rollout + 1) * count)[
            self.args.process_index :: self.args.world_size
        ]
        starts = [
            (self._prompt_at(position), digest(self.args.seed, position, number))
            for position in positions
            for number in range(samples)
        ]
        # Under ZeRO-3 this gathers the weights once, so sampling makes no collective call.
        with unwrap_model_for_generation(self.model_wrapped, self.accelerator):
            episodes = play(self.parts.acting().eval(), self.encoder, self.environment, starts, self.settings)
        return [episodes[start : start + samples] for start in range(0, len(episodes), samples)]

    def _prompt_at(self, position: int) -> SkillInput:
        """Every prompt once, in a new order each time round."""
        lap, place = divmod(position, len(self.prompts))
        order = list(range(len(self.prompts)))
        random.Random(digest(self.args.seed, lap)).shuffle(order)
        return self.prompts[order[place]]

    def _experiences(self, group: list[Episode]) -> Iterator[Experience]:
        # Rankings fix scores only relative to others for the same input, so a prompt's mean is noise.
        centred = self.settings.centre_scores and len(group) > 1
        baseline = fmean(map(episode_score, group)) if centred else 0.0
        for start in range(0, len(group), self.samples_per_pass):
            episodes = group[start : start + self.samples_per_pass]
            moves = [move.tokens for episode in episodes for move in episode]
            yield experience_of(
                self.model_wrapped,
                collate(moves, packed=self.packed, device=self.args.device),
                episodes,
                baseline=baseline,
                kl_coefficient=self.kl.coefficient,
                settings=self.settings,
            )

    def _measure(self, episodes: list[Episode], experiences: list[Experience]) -> dict[str, float]:
        sums = {
            "score": sum(map(episode_score, episodes)),
            "kl": sum(experience.kl.sum().item() for experience in experiences),
            "length": sum(len(experience.kl) for experience in experiences),
            "unfinished": sum(not all(move.finished for move in episode) for episode in episodes),
            "sampler_gap": sum(experience.sampler_gap.sum().item() for experience in experiences),
        }
        count, *totals = self.total(len(episodes), *sums.values())
        means = {name: total / count for name, total in zip(sums, totals, strict=True)}
        means["sampler_gap"] /= means["length"]
        return means | {"kl_coefficient": self.kl.coefficient}

    def _count(self, **per_token: Tensor) -> None:
        for name, values in per_token.items():
            self._token_sums[name] += values.sum().item()

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if self._token_sums:
            totals = dict(zip(self._token_sums, self.total(*self._token_sums.values()), strict=True))
            tokens = totals.pop("tokens")
            logs |= {name: total / tokens for name, total in totals.items()} | self._rollout_metrics
            self._token_sums.clear()
            self._rollout_metrics = {}
        super().log(logs, start_time)

    def state_dict(self) -> dict[str, Any]:
        return {"kl_coefficient": self.kl.coefficient}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.kl.coefficient = state["kl_coefficient"]
