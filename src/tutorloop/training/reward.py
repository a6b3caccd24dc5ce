"""Training the reward model, on a frozen or a tuned backbone."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import PreTrainedModel, set_seed
from trl.trainer.reward_config import RewardConfig
from trl.trainer.reward_trainer import RewardTrainer

from tutorloop.modeling.encoding import Encoder
from tutorloop.modeling.packing import Batch, can_pack, collate
from tutorloop.records.progress import progress
from tutorloop.reward.comparisons import OVERALL, Comparison
from tutorloop.reward.model import Description, Heads, load_backbone, reply_features
from tutorloop.reward.scoring import features_of
from tutorloop.training.base import StageTrainer, trainer_arguments
from tutorloop.training.reward_data import RewardData
from tutorloop.training.reward_loss import preference_loss, rating_loss
from tutorloop.training.settings import RewardSettings
from tutorloop.training.tracking import Job
from tutorloop.training.weights import Wrapper, adapted, merged, switch_off_dropout, training_dtype

# A tuned backbone's features drift anyway, so this many rankings are enough to set their scale.
_RANKINGS_FOR_SCALE = 64


class RewardModel(Wrapper):
    def __init__(self, backbone: nn.Module, heads: Heads) -> None:
        super().__init__()
        self.backbone = backbone
        self.heads = heads
        self.config.num_labels = 1  # RewardTrainer insists; the heads do not read it.

    def forward(self, outputs: Batch | Tensor) -> Any:
        """Takes tokens, or the features that a frozen backbone gave for them."""
        return self.heads(reply_features(self.backbone, outputs) if isinstance(outputs, Batch) else outputs)


class RubricTrainer(StageTrainer, RewardTrainer):
    def __init__(self, settings: RewardSettings, heads: Sequence[str], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.settings = settings
        self.heads = heads

    def _prepare_dataset(self, dataset: Any, *args: Any, **kwargs: Any) -> Any:
        """TRL would tokenise chosen and rejected pairs. Ours are whole rankings, already tokenised."""
        return dataset

    def summed_loss(self, model: nn.Module, inputs: dict[str, Any]) -> Tensor:
        comparisons: list[Comparison] = inputs["comparisons"]
        logits, norms = model(inputs["outputs"])
        # Each head's penalty is in proportion to its share of the loss.
        penalty = self.settings.head_penalty * (norms[0] + self.settings.rating_weight * norms.mean())
        losses = [
            preference_loss(own[:, 0], comparison)
            + self.settings.rating_weight * rating_loss(own, comparison, self.heads)
            + penalty
            for own, comparison in zip(
                logits.split([len(c.outputs) for c in comparisons]), comparisons, strict=True
            )
        ]
        return torch.stack(losses).sum()


class RewardLearner:
    """Fits reward models to subsets of one data set. A frozen backbone reads that set only once."""

    backbone: PreTrainedModel

    def __init__(
        self, base: Path, encoder: Encoder, data: RewardData, settings: RewardSettings, scratch: Path
    ) -> None:
        self.base, self.encoder, self.data, self.settings = base, encoder, data, settings
        self._load_backbone()
        self.packed = can_pack(self.backbone)
        self._frozen_features = self._read_all(scratch / "features.safetensors") if settings.frozen else None

    def fit(self, indices: Sequence[int], job: Job) -> None:
        """Learn from these comparisons, from a fresh start."""
        settings = self.settings
        set_seed(job.seed)
        if not settings.frozen:
            self._load_backbone()
        self.heads = self._new_heads(indices)
        backbone = (
            self.backbone.requires_grad_(False) if settings.frozen else adapted(self.backbone, settings.lora)
        )
        switch_off_dropout(backbone)
        together = settings.batch_size if settings.frozen else 1
        arguments: dict[str, Any] = trainer_arguments(settings, job) | {
            "num_train_epochs": settings.epochs,
            "per_device_train_batch_size": together,
            "gradient_accumulation_steps": settings.batch_size // together,
        }
        RubricTrainer(
            settings,
            self.heads.description.heads,
            model=RewardModel(backbone, self.heads),
            args=RewardConfig(**arguments, warmup_steps=0.05),
            train_dataset=Dataset.from_dict({"comparison": indices}),
            data_collator=self._micro_batch,
            processing_class=self.encoder.tokenizer,
        ).fit(job)
        self.backbone = merged(backbone)

    @torch.no_grad()
    def scores(self, indices: Sequence[int]) -> list[list[float]]:
        """The last fitted model's overall score for each output of these comparisons."""
        return [self.heads(self._features(index))[0][:, 0].tolist() for index in indices]

    def save(self, folder: Path) -> None:
        self.backbone.save_pretrained(folder)
        self.encoder.save(folder)
        self.heads.save(folder)

    def _load_backbone(self) -> None:
        dtype = None if self.settings.frozen else training_dtype(self.settings.lora)
        self.backbone = load_backbone(self.base, self.settings.layers, dtype)

    def _new_heads(self, indices: Sequence[int]) -> Heads:
        comparisons = [self.data.comparisons[index] for index in indices]
        rated = {head for comparison in comparisons for _, head in comparison.ratings}
        description = Description(
            heads=(OVERALL, *sorted(rated - {OVERALL})),
            skills=tuple(sorted({comparison.input.skill for comparison in comparisons})),
        )
        stride = 1 if self.settings.frozen else max(len(indices) // _RANKINGS_FOR_SCALE, 1)
        features = [self._features(index) for index in indices[::stride]]
        heads = Heads(description, features[0].shape[1])
        heads.standardise_to(features)
        return heads

    def _features(self, index: int) -> Tensor:
        if self._frozen_features:
            return self._frozen_features[index]
        return features_of(self.backbone, self.data.tokens[index], packed=self.packed)

    def _read_all(self, cache: Path) -> Sequence[Tensor]:
        if not cache.exists():
            examples = [example for outputs in self.data.tokens for example in outputs]
            with progress("reward: reading outputs", len(examples)) as advance:
                features = features_of(self.backbone, examples, packed=self.packed, advance=advance)
            partial = cache.with_suffix(".partial")
            save_file({"features": features}, partial)
            partial.replace(cache)
        sizes = [len(outputs) for outputs in self.data.tokens]
        return list(load_file(cache)["features"].split(sizes))

    def _micro_batch(self, items: list[dict[str, int]]) -> dict[str, Any]:
        indices = [item["comparison"] for item in items]
        outputs: Batch | Tensor
        if self.settings.frozen:
            outputs = torch.cat([self._features(index) for index in indices])
        else:
            examples = [example for index in indices for example in self.data.tokens[index]]
            outputs = collate(examples, packed=self.packed, device=self.backbone.device)
        comparisons = [self.data.comparisons[index] for index in indices]
        return {"outputs": outputs, "comparisons": comparisons, "weight": len(indices)}
