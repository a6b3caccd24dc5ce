"""Supervised fine-tuning, with loss on the tutor's output alone."""

from pathlib import Path
from typing import Any

from datasets import Dataset
from torch import Tensor, nn
from transformers import set_seed
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from tutorloop.modeling.encoding import Encoder
from tutorloop.modeling.likelihood import log_probs
from tutorloop.modeling.loading import load_model
from tutorloop.modeling.packing import can_pack, collate, micro_batches
from tutorloop.training.base import StageTrainer, trainer_arguments
from tutorloop.training.settings import SftSettings
from tutorloop.training.sft_data import Demonstration, SftData
from tutorloop.training.tracking import Job
from tutorloop.training.weights import adapted, save_policy, training_dtype


class PackedSftTrainer(StageTrainer, SFTTrainer):
    def summed_loss(self, model: nn.Module, inputs: dict[str, Any]) -> Tensor:
        loss: Tensor = -inputs["source_weight"] * log_probs(model, inputs["batch"]).sum()
        return loss


def train_sft(
    base: Path, encoder: Encoder, data: SftData, settings: SftSettings, job: Job, out: Path
) -> None:
    set_seed(job.seed)
    model = load_model(base, dtype=training_dtype(settings.lora))
    packed = can_pack(model)
    rows = [
        Demonstration([shown.examples[i] for i in indices], shown.weight)
        for shown in data.demonstrations
        for indices in micro_batches(shown.examples, packed=packed, max_tokens=settings.row_tokens)
    ]

    def micro_batch(items: list[dict[str, int]]) -> dict[str, Any]:
        (row,) = (rows[item["row"]] for item in items)
        batch = collate(row.examples, packed=packed, device=model.device)
        return {"batch": batch, "source_weight": row.weight, "weight": row.weight * sum(batch.lengths)}

    trainer = PackedSftTrainer(
        model=adapted(model, settings.lora),
        args=SFTConfig(
            **trainer_arguments(settings, job),
            num_train_epochs=settings.epochs,
            gradient_accumulation_steps=settings.batch_size,
            dataset_kwargs={"skip_prepare_dataset": True},
        ),
        train_dataset=Dataset.from_dict({"row": range(len(rows))}),
        data_collator=micro_batch,
        processing_class=encoder.tokenizer,
    )
    trainer.fit(job)
    save_policy(trainer.model, encoder, out)
