"""Tuning the reward model's backbone together with its solved heads."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import set_seed
from trl.trainer.reward_config import RewardConfig
from trl.trainer.reward_trainer import RewardTrainer

from tutorloop.modeling.packing import Batch, Tokens, can_pack, collate
from tutorloop.modeling.rendering import Renderer
from tutorloop.reward.features import load_backbone, pooled_states
from tutorloop.reward.model import Heads
from tutorloop.training.batched import BatchedTrainer
from tutorloop.training.reward.loss import Targets
from tutorloop.training.settings import RewardSettings
from tutorloop.training.tracking import Job
from tutorloop.training.trainer import Trained
from tutorloop.training.weights import Wrapper, adapted, switch_off_dropout, training_dtype


@dataclass(frozen=True)
class TuningGroup:
    tokens: list[Tokens]
    overlaps: Tensor
    targets: Targets


class RewardModel(Wrapper):
    def __init__(self, backbone: nn.Module, heads: Heads) -> None:
        super().__init__()
        self.backbone = backbone
        self.heads = heads
        self.config.num_labels = 1  # RewardTrainer insists; the heads do not read it.

    def forward(self, batch: Batch, overlaps: Tensor) -> Any:
        states = pooled_states(self.backbone, batch)
        return self.heads(torch.cat([states, overlaps.to(states)], dim=1))


class RubricTrainer(BatchedTrainer, RewardTrainer):
    def summed_loss(self, model: nn.Module, inputs: dict[str, Any]) -> Tensor:
        group: TuningGroup = inputs["group"]
        logits, norms = model(inputs["batch"], group.overlaps)
        loss: Tensor = group.targets.loss(logits) + (inputs["penalties"].to(norms) * norms).sum()
        return loss


def tune(
    base: Path,
    renderer: Renderer,
    heads: Heads,
    groups: Sequence[TuningGroup],
    penalties: Tensor,
    settings: RewardSettings,
    job: Job,
) -> Trained:
    """Every rank makes this call. `heads` is left as it is."""
    start = load_backbone(base, settings.layers, training_dtype(settings, job))
    packed, device = can_pack(start), start.device
    set_seed(job.seed)
    model = RewardModel(adapted(start, settings.lora), deepcopy(heads))
    switch_off_dropout(model)

    def micro_batch(number: int) -> dict[str, Any]:
        batch = collate(groups[number].tokens, packed=packed, device=device)
        return {"batch": batch, "group": groups[number], "penalties": penalties, "weight": 1}

    parts = {"model": model, "processing_class": renderer.tokenizer}
    return RubricTrainer(len(groups), micro_batch, settings, job, RewardConfig, **parts).fit()
