"""Supervised fine-tuning: `SFTTrainer`'s loss, on the tutor's output alone, in packed rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from torch import Tensor, nn
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer
from typing_extensions import override

from tutorloop.modeling.likelihood import for_fused_head
from tutorloop.modeling.packing import can_pack, collate, micro_batches
from tutorloop.modeling.rendering import Renderer
from tutorloop.training.settings import SftSettings
from tutorloop.training.sft_data import Demonstration, SftData
from tutorloop.training.tracking import Job
from tutorloop.training.trainer import Trained
from tutorloop.training.trl_loss import TrlLossTrainer
from tutorloop.training.weights import load_for_training


class PackedSftTrainer(TrlLossTrainer[Demonstration], SFTTrainer):
    @override
    def micro_batch(self, row: Demonstration) -> dict[str, Any]:
        batch = collate(row.examples, packed=self.packed, device=self.args.device)
        return {"batch": batch, "source_weight": row.weight, "weight": row.weight * sum(batch.lengths)}

    @override
    def summed_loss(self, model: nn.Module, inputs: dict[str, Any]) -> Tensor:
        with for_fused_head(self.language_model, inputs["batch"]) as given:
            summed = SFTTrainer.compute_loss(self, model, given, num_items_in_batch=1)
        loss: Tensor = inputs["source_weight"] * summed
        return loss

    @override
    def _prepare_dataset(self, dataset: Any, *args: Any, **kwargs: Any) -> Any:
        """TRL would tokenise rows. Ours are whole dialogues, already tokenised."""
        return dataset


def train_sft(start: Path, renderer: Renderer, data: SftData, settings: SftSettings, job: Job) -> Trained:
    """Every rank makes this call."""
    model = load_for_training(start, settings, job)
    packed = can_pack(model)

    def rows(demonstrations: Sequence[Demonstration]) -> list[Demonstration]:
        return [
            Demonstration([shown.examples[i] for i in indices], shown.weight)
            for shown in demonstrations
            for indices in micro_batches(shown.examples, packed=packed, max_tokens=settings.row_tokens)
        ]

    splits = rows(data.demonstrations), rows(data.dev)
    return PackedSftTrainer(model, renderer, *splits, settings, job, SFTConfig, packed=packed).fit()
