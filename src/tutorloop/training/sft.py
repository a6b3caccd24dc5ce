"""Supervised fine-tuning, with loss on the tutor's output alone."""

from pathlib import Path
from typing import Any

from torch import Tensor, nn
from transformers import set_seed
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from tutorloop.modeling.likelihood import log_probs
from tutorloop.modeling.loading import load_model
from tutorloop.modeling.packing import can_pack, collate, micro_batches
from tutorloop.modeling.rendering import Renderer
from tutorloop.training.batched import BatchedTrainer
from tutorloop.training.settings import SftSettings
from tutorloop.training.sft_data import Demonstration, SftData
from tutorloop.training.tracking import Job
from tutorloop.training.trainer import Trained
from tutorloop.training.weights import adapted, training_dtype


class PackedSftTrainer(BatchedTrainer, SFTTrainer):
    def summed_loss(self, model: nn.Module, inputs: dict[str, Any]) -> Tensor:
        loss: Tensor = -inputs["source_weight"] * log_probs(model, inputs["batch"]).sum()
        return loss


def train_sft(base: Path, renderer: Renderer, data: SftData, settings: SftSettings, job: Job) -> Trained:
    """Every rank makes this call."""
    model = load_model(base, dtype=training_dtype(settings, job))
    packed = can_pack(model)
    rows = [
        Demonstration([shown.examples[i] for i in indices], shown.weight)
        for shown in data.demonstrations
        for indices in micro_batches(shown.examples, packed=packed, max_tokens=settings.row_tokens)
    ]
    device = model.device

    def micro_batch(number: int) -> dict[str, Any]:
        row = rows[number]
        batch = collate(row.examples, packed=packed, device=device)
        return {"batch": batch, "source_weight": row.weight, "weight": row.weight * sum(batch.lengths)}

    set_seed(job.seed)
    parts = {"model": adapted(model, settings.lora), "processing_class": renderer.tokenizer}
    return PackedSftTrainer(len(rows), micro_batch, settings, job, SFTConfig, **parts).fit()
