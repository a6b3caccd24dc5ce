"""Training on a fixed list of items, one a pass, in batches that are the same on any number of ranks."""

import math
from collections.abc import Callable
from typing import Any

import torch
from datasets import Dataset
from transformers import TrainingArguments

from tutorloop.training import distributed
from tutorloop.training.settings import RewardSettings, SftSettings
from tutorloop.training.tracking import Job
from tutorloop.training.trainer import StageTrainer, trainer_arguments


class BatchedTrainer(StageTrainer):
    def __init__(
        self,
        items: int,
        micro_batch: Callable[[int], dict[str, Any]],
        settings: SftSettings | RewardSettings,
        job: Job,
        config: Callable[..., TrainingArguments],
        **parts: Any,
    ) -> None:
        self.items, self.micro_batch, self.batch_size = items, micro_batch, settings.batch_size
        passes = math.ceil(settings.batch_size / distributed.world_size())
        super().__init__(
            args=config(**trainer_arguments(settings, job, settings.epochs, passes)),
            settings=settings,
            job=job,
            updates_per_epoch=math.ceil(items / settings.batch_size),
            train_dataset=Dataset.from_dict({"item": range(items)}),
            **parts,
        )

    def _prepare_dataset(self, dataset: Any, *args: Any, **kwargs: Any) -> Any:
        """TRL would tokenise rows or pairs. Ours are whole dialogues and rankings, already tokenised."""
        return dataset

    def micro_batches(self, epoch: int, update: int) -> list[dict[str, Any]]:
        order = torch.randperm(self.items, generator=torch.Generator().manual_seed(self.args.seed + epoch))
        batch = order.split(self.batch_size)[update].tolist()
        own = [self.micro_batch(item) for item in distributed.shard(batch)]
        if (
            len(own) < len(batch) / distributed.world_size()
        ):  # It must still join the others' collective calls.
            own.append(self.micro_batch(batch[-1]) | {"weight": 0, "idle": True})
        return own
