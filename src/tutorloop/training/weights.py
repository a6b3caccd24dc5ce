"""Which weights train, and how a trained model becomes a plain folder."""

from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from torch import nn
from transformers import PreTrainedModel

from tutorloop.modeling.encoding import Encoder
from tutorloop.modeling.loading import best_dtype
from tutorloop.training.settings import Lora


def training_dtype(lora: Lora | None) -> torch.dtype:
    """Weights that take updates stay in fp32: bf16 would round small steps away."""
    return best_dtype() if lora else torch.float32


def lora_config(lora: Lora) -> LoraConfig:
    return LoraConfig(r=lora.rank, lora_alpha=lora.alpha, target_modules="all-linear")


def adapted(model: PreTrainedModel, lora: Lora | None) -> Any:
    return get_peft_model(model, lora_config(lora)) if lora else model


def merged(model: nn.Module) -> Any:
    """The plain model, with the active adapter folded into its weights."""
    return model.merge_and_unload() if isinstance(model, PeftModel) else model


def switch_off_dropout(model: nn.Module) -> None:
    """Also in training mode, which activation checkpointing needs. Attention keeps its rate as a number."""
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0.0
        for name, value in vars(module).items():
            if isinstance(value, float) and ("dropout" in name or "jitter" in name):
                setattr(module, name, 0.0)


def save_policy(model: nn.Module, encoder: Encoder, folder: Path) -> None:
    """A folder that plain transformers, or any server, loads and prompts as it was trained."""
    plain = merged(model)
    plain.config.use_cache = True  # The Trainer turns it off.
    plain.generation_config.eos_token_id = sorted(encoder.stop_ids)
    plain.save_pretrained(folder)
    encoder.save(folder)


class Wrapper(nn.Module):
    """What the Trainer expects of a model, for a module that holds transformers models."""

    def _inner(self) -> list[Any]:
        return [child for child in self.children() if isinstance(child, PreTrainedModel | PeftModel)]

    @property
    def config(self) -> Any:
        return self._inner()[0].config

    @property
    def is_activation_checkpointing(self) -> bool:
        return any(model.is_activation_checkpointing for model in self._inner())

    def activation_checkpointing_enable(self, *args: Any, **kwargs: Any) -> None:
        for model in self._inner():
            model.activation_checkpointing_enable(*args, **kwargs)

    def activation_checkpointing_disable(self) -> None:
        for model in self._inner():
            model.activation_checkpointing_disable()

    def add_model_tags(self, tags: list[str]) -> None:
        """TRL calls this for its own model card. The registry writes ours."""
