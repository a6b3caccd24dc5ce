"""The loop of reinforcement learning: collect, score, estimate advantages, update.

To `transformers.Trainer`, a rollout is an epoch and a minibatch is an update. TRL has no PPO, and its
GRPO trainer has no seam for shared prefixes or dialogues, so this loop is our own.
"""

import math
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor, nn
from transformers import TrainingArguments, set_seed
from typing_extensions import override

from tutorloop.modeling.packing import Batch, Tokens, can_pack, collate
from tutorloop.modeling.rendering import Renderer
from tutorloop.modeling.sampling import LocalSampler
from tutorloop.records.base import digest
from tutorloop.reward.sources import Reward
from tutorloop.training import distributed, zero
from tutorloop.training.rl.experience import Algorithm, Experience, experiences_of, joined
from tutorloop.training.rl.kl import KlController
from tutorloop.training.rl.policy import Policy
from tutorloop.training.rl.rollouts import collect, replies_table, score
from tutorloop.training.rl.types import EnvironmentFactory, Trajectory
from tutorloop.training.settings import PpoSettings, RlSettings
from tutorloop.training.tracking import Job, Table
from tutorloop.training.trainer import StageTrainer, Trained, trainer_arguments
from tutorloop.training.weights import load_for_training

Item = TypeVar("Item")

_EPISODES_SHOWN = 16
_NO_REPLY = Tokens((0,), ())


@dataclass(frozen=True)
class RlTask:
    """What is practised, and how it is learned. It is pickled, to reach the other ranks."""

    algorithm: Algorithm
    environments: Sequence[EnvironmentFactory]
    """One for each prompt."""
    open_rewards: Callable[[], Sequence[Reward]]
    """Each rank loads its own."""


class MicroBatch(NamedTuple):
    """Some trajectories of one prompt, which go through the model together."""

    batch: Batch
    old: Experience
    kl_coefficient: float


class RlTrainer(StageTrainer):
    """Every rank makes the same number of passes, whatever the lengths of its trajectories.

    Prompts and samples are functions of the seed and the rollout's number, and checkpoints fall
    between rollouts, so a resumed run repeats an unbroken one.
    """

    settings: RlSettings

    def __init__(self, start: Path, renderer: Renderer, task: RlTask, settings: RlSettings, job: Job) -> None:
        self.renderer, self.task, self.rewards = renderer, task, task.open_rewards()
        self.kl = KlController(settings.kl, settings.kl.coefficient)
        self.checkpoint_stride = settings.epochs * settings.minibatches
        self.minibatches: list[list[MicroBatch]] = []
        self._replies: Table = []

        backbone = load_for_training(start, settings, job)
        self.packed = can_pack(backbone)
        set_seed(job.seed)
        self.policy = Policy(backbone, settings)

        self._samples_per_pass = settings.samples_per_pass or settings.samples_per_prompt
        prompts = math.ceil(settings.prompts_per_rollout / settings.minibatches / distributed.world_size())
        self._micro_batches = prompts * math.ceil(settings.samples_per_prompt / self._samples_per_pass)
        passes = self._micro_batches * len(self.policy.trained_parts)
        super().__init__(
            model=self.policy,
            args=TrainingArguments(**trainer_arguments(settings, job, settings.rollouts, passes)),
            settings=settings,
            job=job,
            updates_per_epoch=self.checkpoint_stride,
        )

    def roll_out(self, number: int) -> list[list[MicroBatch]]:
        """This rank's part of each minibatch of a rollout."""
        settings, coefficient = self.settings, self.kl.coefficient
        first, size = (
            number * settings.prompts_per_rollout,
            settings.prompts_per_rollout // settings.minibatches,
        )
        starts = range(first, first + settings.prompts_per_rollout, size)
        shards = [distributed.shard(range(start, start + size)) for start in starts]

        trajectories = self.collect(list(chain(*shards)))
        trajectories = score(trajectories, self.rewards, settings.unfinished_penalty)

        self.model_wrapped.train()
        passes = self._passes(trajectories, [len(shard) for shard in shards])
        batches = list(map(self._collate, passes))
        experiences = chain(*map(experiences_of, [self.model_wrapped] * len(passes), batches, passes))
        groups = _chunks(list(experiences), settings.samples_per_prompt)
        estimated = list(chain(*self.task.algorithm.with_advantages(groups, coefficient)))

        self._report(trajectories, joined(estimated, self.args.device))
        parts = _split(estimated, map(len, passes))
        micro_batches = [
            MicroBatch(batch, joined(part, self.args.device), coefficient)
            for batch, part in zip(batches, parts, strict=True)
        ]
        return _chunks(micro_batches, self._micro_batches)

    def collect(self, positions: Sequence[int]) -> list[Trajectory]:
        """`samples_per_prompt` trajectories, in a row, for the prompt at each position."""
        episodes = [
            (factory(), digest(self.args.seed, position, number))
            for position, factory in zip(positions, map(self._environment_at, positions), strict=True)
            for number in range(self.settings.samples_per_prompt)
        ]
        actor = self.policy.actor().eval()
        with zero.gathered(self.model_wrapped, actor):
            return collect(
                LocalSampler(actor, self.renderer.stop_ids), self.renderer, episodes, self.settings
            )

    @override
    def micro_batches(self, epoch: int, update: int) -> list[dict[str, Any]]:
        if update == 0:
            self.minibatches = self.roll_out(epoch)
        repeat, place = divmod(update, self.settings.minibatches)
        order = random.Random(digest(self.args.seed, epoch, repeat))
        minibatch = order.sample(self.minibatches, len(self.minibatches))[place]
        # The critic's pass covers the same tokens as the actor's, so they are counted once.
        return [
            {"given": given, "part": part, "weight": len(given.old.rewards) if part == "actor" else 0}
            for part in self.policy.trained_parts
            for given in minibatch
        ]

    @override
    def summed_loss(self, model: nn.Module, inputs: dict[str, Any]) -> Tensor:
        batch, old, kl_coefficient = inputs["given"]
        new = model(batch, inputs["part"])
        per_token = self.task.algorithm.losses(new, old, kl_coefficient)
        loss = per_token.pop("loss")
        if new.log_probs is not None:
            change = ((new.log_probs - old.log_probs).exp() - 1).abs()
            per_token |= {"ratio_change": change, "clipped": change > self.settings.clip}
        self.means.add(len(loss), {name: values.sum().item() for name, values in per_token.items()})
        return loss.sum()

    @override
    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        settings, trained = self.settings, self.trained_weights()
        critic = [weight for name, weight in trained.items() if Policy.is_critic(name)]
        actor = [weight for name, weight in trained.items() if not Policy.is_critic(name)]
        groups: list[dict[str, Any]] = [{"params": actor}]
        if isinstance(settings, PpoSettings):
            groups.append({"params": critic, "lr": settings.critic_learning_rate})
        self.optimizer = torch.optim.AdamW(groups, settings.learning_rate, weight_decay=settings.weight_decay)
        return self.optimizer

    @override
    def tables(self) -> Mapping[str, Table]:
        replies, self._replies = self._replies, []
        return {"replies": replies} if replies else {}

    @override
    def state_dict(self) -> dict[str, Any]:
        return {"kl_coefficient": self.kl.coefficient}

    @override
    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.kl.coefficient = state["kl_coefficient"]

    def _environment_at(self, position: int) -> EnvironmentFactory:
        """Every prompt is practised once, and then again in a new order."""
        epoch, place = divmod(position, len(self.task.environments))
        order = list(range(len(self.task.environments)))
        random.Random(digest(self.args.seed, epoch)).shuffle(order)
        return self.task.environments[order[place]]

    def _passes(self, trajectories: list[Trajectory], prompts: Sequence[int]) -> list[list[Trajectory]]:
        """A rank with fewer `prompts` in a minibatch than the first makes empty passes, to keep in step."""
        passes: list[list[Trajectory]] = []
        for groups in _split(_chunks(trajectories, self.settings.samples_per_prompt), prompts):
            parts = [part for group in groups for part in _chunks(group, self._samples_per_pass)]
            passes += parts + [[]] * (self._micro_batches - len(parts))
        return passes

    def _collate(self, trajectories: Sequence[Trajectory]) -> Batch:
        tokens = [transition.tokens for trajectory in trajectories for transition in trajectory.transitions]
        return collate(tokens or [_NO_REPLY], packed=self.packed, device=self.args.device)

    def _report(self, trajectories: Sequence[Trajectory], old: Experience) -> None:
        """These means are logged with the rollout's first update. The KL's also moves its coefficient."""
        turns = [transition for trajectory in trajectories for transition in trajectory.transitions]
        per_episode = {
            "score": sum(trajectory.reward for trajectory in trajectories),
            "kl": old.kl.sum().item(),
            "length": len(old.rewards),
            "unfinished": sum(not all(t.finished for t in episode.transitions) for episode in trajectories),
        }
        per_token = {"entropy": old.entropy, "sampler_gap": (old.sampler_log_probs - old.log_probs).abs()}
        self.means.add(len(trajectories), per_episode)
        self.means.add(len(old.rewards), {name: values.sum().item() for name, values in per_token.items()})
        self.means.add(
            len(turns), {f"rewards/{r.name}": sum(t.scores[r.name] for t in turns) for r in self.rewards}
        )
        self.means.add(1, {"kl_coefficient": self.kl.coefficient})
        self._replies = replies_table(trajectories[:_EPISODES_SHOWN])
        kl, episodes = distributed.all_reduce_sum(per_episode["kl"], len(trajectories))
        self.kl.update(kl / episodes, round(episodes))


def _chunks(items: list[Item], size: int) -> list[list[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _split(items: Iterable[Item], sizes: Iterable[int]) -> list[list[Item]]:
    remaining = iter(items)
    return [list(islice(remaining, size)) for size in sizes]


def train_rl(start: Path, renderer: Renderer, task: RlTask, settings: RlSettings, job: Job) -> Trained:
    """Every rank makes this call. The weights that it returns are the actor's."""
    trained = RlTrainer(start, renderer, task, settings, job).fit()
    return replace(trained, weights=trained.of("policy"))
