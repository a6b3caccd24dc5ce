"""Training the reward model: the heads are solved, then tuned with the backbone unless it is frozen."""

from collections.abc import Mapping, Sequence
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
from tutorloop.records.base import digest
from tutorloop.records.progress import progress
from tutorloop.reward.features import load_backbone, overlaps_of, pooled_states, states_of
from tutorloop.reward.model import Heads
from tutorloop.skills.examples import Example
from tutorloop.training.base import StageTrainer, trainer_arguments
from tutorloop.training.reward_data import RewardData
from tutorloop.training.reward_loss import Targets, heads_for, targets_of
from tutorloop.training.settings import RewardSettings
from tutorloop.training.tracking import Job
from tutorloop.training.weights import Wrapper, adapted, merged, switch_off_dropout, training_dtype

_SOLVER_STEPS = 150


class RewardModel(Wrapper):
    def __init__(self, backbone: nn.Module, heads: Heads) -> None:
        super().__init__()
        self.backbone = backbone
        self.heads = heads
        self.config.num_labels = 1  # RewardTrainer insists; the heads do not read it.

    def forward(self, batch: Batch, overlaps: Tensor) -> Any:
        states = pooled_states(self.backbone, batch)
        return self.heads(torch.cat([states, overlaps.to(states)], dim=1))


class RubricTrainer(StageTrainer, RewardTrainer):
    def _prepare_dataset(self, dataset: Any, *args: Any, **kwargs: Any) -> Any:
        """TRL would tokenise chosen and rejected pairs. Ours are whole rankings, already tokenised."""
        return dataset

    def summed_loss(self, model: nn.Module, inputs: dict[str, Any]) -> Tensor:
        logits, norms = model(inputs["batch"], inputs["overlaps"])
        loss: Tensor = inputs["targets"].loss(logits) + inputs["penalties"] @ norms
        return loss


def solve(heads: Heads, features: Tensor, targets: Targets, penalties: Tensor) -> None:
    """With the features fixed the loss is convex, so there is no learning rate or seed to choose."""
    standard = heads.standard(features)
    solver = torch.optim.LBFGS(
        heads.parameters(), max_iter=_SOLVER_STEPS, history_size=10, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        solver.zero_grad()
        logits = nn.functional.linear(standard, heads.weight, heads.bias)
        total = targets.loss(logits) + penalties @ heads.weight.square().sum(1)
        total.backward()
        return total.detach()

    solver.step(loss)
    solver.zero_grad()


class RewardLearner:
    """Fits reward models to subsets of one data set. The untuned backbone reads that set only once."""

    backbone: PreTrainedModel

    def __init__(
        self, base: Path, encoder: Encoder, data: RewardData, settings: RewardSettings, job: Job
    ) -> None:
        """With `settings.folds` the held-out splits take a turn in training, so they are read too."""
        self.base, self.encoder, self.data, self.settings = base, encoder, data, settings
        self._load_backbone()
        self.packed = can_pack(self.backbone)
        self._features = self._read_all(job)

    def fit(self, indices: Sequence[int], job: Job) -> None:
        """Learn from these sheets, from a fresh start."""
        sheets = {index: self.data.sheets[index] for index in indices}
        description = heads_for(sheets, self.data.rubrics)
        targets = {index: targets_of(sheet, description, sheets) for index, sheet in sheets.items()}
        judged = torch.cat([self._judged_features(index) for index in indices])
        self.heads = Heads(description, judged.shape[1])
        self.heads.standardise_to(judged)
        penalties = torch.full([description.heads], self.settings.head_penalty)
        penalties[description.heads - len(description.faults) :] = self.settings.fault_penalty
        features = torch.cat([self._features[index] for index in indices])
        solve(self.heads, features, Targets.joined(list(targets.values())), penalties)
        if not self.settings.frozen:
            self._tune(targets, penalties / len(indices), job)

    @torch.no_grad()
    def logits(self, index: int) -> Tensor:
        """The last fitted model's, for the judged outputs of a sheet. [outputs, heads]"""
        if not self.settings.frozen or index not in self._features:
            return self.logits_of(self.data.sheets[index].comparison.examples)
        logits: Tensor = self.heads(self._judged_features(index))[0]
        return logits

    @torch.no_grad()
    def logits_of(self, examples: Sequence[Example]) -> Tensor:
        states = states_of(self.backbone, list(map(self.encoder.example, examples)), packed=self.packed)
        logits: Tensor = self.heads(torch.cat([states, overlaps_of(examples)], dim=1))[0]
        return logits.cpu()

    def save(self, folder: Path) -> None:
        self.backbone.save_pretrained(folder)
        self.encoder.save(folder)
        self.heads.save(folder)

    def _tune(self, targets: Mapping[int, Targets], penalties: Tensor, job: Job) -> None:
        set_seed(job.seed)
        self._load_backbone()
        backbone = adapted(self.backbone, self.settings.lora)
        switch_off_dropout(backbone)

        def micro_batch(items: list[dict[str, int]]) -> dict[str, Any]:
            (index,) = (item["sheet"] for item in items)
            sheet = self.data.sheets[index]
            return {
                "batch": collate(sheet.tokens, packed=self.packed, device=self.backbone.device),
                "overlaps": overlaps_of(sheet.examples),
                "targets": targets[index],
                "penalties": penalties,
                "weight": 1,
            }

        model: Any = RewardModel(backbone, self.heads)
        RubricTrainer(
            model=model,
            args=RewardConfig(
                **trainer_arguments(self.settings, job),
                num_train_epochs=self.settings.epochs,
                gradient_accumulation_steps=self.settings.batch_size,
            ),
            train_dataset=Dataset.from_dict({"sheet": list(targets)}),
            data_collator=micro_batch,
            processing_class=self.encoder.tokenizer,
        ).fit(job)
        self.backbone = merged(backbone)

    def _load_backbone(self) -> None:
        dtype = None if self.settings.frozen else training_dtype(self.settings.lora)
        self.backbone = load_backbone(self.base, self.settings.layers, dtype)

    def _judged_features(self, index: int) -> Tensor:
        return self._features[index][: len(self.data.sheets[index].comparison.outputs)]

    def _read_all(self, job: Job) -> dict[int, Tensor]:
        """Each sheet's features. They are kept sheet by sheet, so an interrupted reading resumes."""
        features = {}
        indices = range(len(self.data.sheets)) if self.settings.folds else self.data.within("train")
        with progress(f"{job.name}: reading rankings", len(indices)) as advance:
            for index in indices:
                sheet = self.data.sheets[index]
                cache = job.scratch / f"states-{digest([tokens.ids for tokens in sheet.tokens])}.safetensors"
                if not cache.exists():
                    partial = cache.with_suffix(".partial")
                    save_file({"states": states_of(self.backbone, sheet.tokens, packed=self.packed)}, partial)
                    partial.replace(cache)
                features[index] = torch.cat([load_file(cache)["states"], overlaps_of(sheet.examples)], dim=1)
                advance(1)
        return features
