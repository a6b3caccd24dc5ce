"""Tuning the reward model's backbone together with its solved heads."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel, set_seed
from typing_extensions import override

from tutorloop.modeling.packing import Batch, Tokens, can_pack, collate
from tutorloop.reward.features import backbone_config, pooled_states
from tutorloop.reward.model import Heads
from tutorloop.training.batched import BatchedTrainer
from tutorloop.training.reward.loss import Targets
from tutorloop.training.settings import RewardSettings
from tutorloop.training.tracking import Job
from tutorloop.training.trainer import Trained
from tutorloop.training.weights import Wrapper, adapted, load_for_training, switch_off_dropout


@dataclass(frozen=True)
class TuningGroup:
    tokens: list[Tokens]
    by_rule: Tensor
    targets: Targets


class RewardModel(Wrapper):
    def __init__(self, backbone: nn.Module, heads: Heads) -> None:
        super().__init__()
        self.backbone = backbone
        self.heads = heads

    def forward(self, batch: Batch, by_rule: Tensor) -> Any:
        states = pooled_states(self.backbone, batch)
        return self.heads(torch.cat([states, by_rule.to(states)], dim=1))


class RubricTrainer(BatchedTrainer[TuningGroup]):
    """TRL's `RewardTrainer` has one output and takes pairs. This has a head for each dimension and fault."""

    def __init__(
        self,
        start: PreTrainedModel,
        heads: Heads,
        groups: Sequence[TuningGroup],
        penalties: Tensor,
        settings: RewardSettings,
        job: Job,
    ) -> None:
        self.packed, self.penalties = can_pack(start), penalties
        switch_off_dropout(start)
        set_seed(job.seed)
        super().__init__(groups, settings, job, model=RewardModel(adapted(start, settings.lora), heads))

    @override
    def micro_batch(self, row: TuningGroup) -> dict[str, Any]:
        batch = collate(row.tokens, packed=self.packed, device=self.args.device)
        return {"batch": batch, "group": row, "weight": 1}

    @override
    def summed_loss(self, model: nn.Module, inputs: dict[str, Any]) -> Tensor:
        group: TuningGroup = inputs["group"]
        logits, norms = model(inputs["batch"], group.by_rule)
        loss: Tensor = group.targets.loss(logits) + (self.penalties.to(norms) * norms).sum()
        return loss


def tune(
    base: Path,
    heads: Heads,
    groups: Sequence[TuningGroup],
    penalties: Tensor,
    settings: RewardSettings,
    job: Job,
) -> Trained:
    """Every rank makes this call. `heads` is left as it is."""
    start = load_for_training(base, settings, job, AutoModel, config=backbone_config(base, settings.layers))
    return RubricTrainer(start, deepcopy(heads), groups, penalties, settings, job).fit()
