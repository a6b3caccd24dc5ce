"""Which weights train, and how a trained model becomes a plain folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from peft.tuners.lora import Linear as LoraLinear
from torch import Tensor, nn
from transformers import PreTrainedModel

from tutorloop.modeling.loading import best_dtype, load_model
from tutorloop.modeling.rendering import Renderer
from tutorloop.records.files import share_weights
from tutorloop.training.settings import Lora, TrainerSettings
from tutorloop.training.tracking import Job


def training_dtype(settings: TrainerSettings, job: Job) -> torch.dtype:
    """Updates need fp32, since bf16 would round small steps away. DeepSpeed keeps its own fp32 copy."""
    return best_dtype() if settings.lora or job.deepspeed else torch.float32


def lora_config(lora: Lora) -> LoraConfig:
    return LoraConfig(r=lora.rank, lora_alpha=lora.alpha, target_modules="all-linear")


def adapted(model: PreTrainedModel, lora: Lora | None) -> Any:
    return get_peft_model(model, lora_config(lora)) if lora else model


@torch.no_grad()
def merged(start: PreTrainedModel, lora: Lora | None, trained: Mapping[str, Tensor]) -> PreTrainedModel:
    """A fresh copy of the model that training started from, as a plain model with what it learned."""
    model = adapted(start, lora)
    for name, weight in model.named_parameters():
        if weight.requires_grad:
            weight.copy_(trained[name])
    if lora is None:
        return start
    noise = torch.Generator().manual_seed(0)
    for layer in model.modules():
        if isinstance(layer, LoraLinear):
            weight = layer.get_base_layer().get_parameter("weight")
            exact = weight.float() + layer.get_delta_weight(model.active_adapter)
            weight.copy_(_to_bf16(exact, noise) if weight.dtype == torch.bfloat16 else exact)
    plain: PreTrainedModel = model.unload()
    return plain


def _to_bf16(exact: Tensor, noise: torch.Generator) -> Tensor:
    """Round up or down by chance, so that the mean is right. To the nearest, a small update would vanish."""
    lower_bits = torch.randint(2**16, exact.shape, generator=noise, dtype=torch.int32).to(exact.device)
    return ((exact.view(torch.int32) + lower_bits) & -(2**16)).view(torch.float32).bfloat16()


def switch_off_dropout(model: nn.Module) -> None:
    """Also in training mode, which activation checkpointing needs. Attention keeps its rate as a number."""
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0.0
        for name, value in vars(module).items():
            if isinstance(value, float) and ("dropout" in name or "jitter" in name):
                setattr(module, name, 0.0)


def save_policy(
    start: Path, lora: Lora | None, trained: Mapping[str, Tensor], renderer: Renderer, folder: Path
) -> None:
    """A folder that plain transformers, or any server, loads and prompts as it was trained."""
    plain: Any = merged(load_model(start, device="cpu"), lora, trained)
    plain.config.use_cache = True  # Some models are published with it off.
    plain.generation_config.eos_token_id = sorted(renderer.stop_ids)
    plain.save_pretrained(folder)
    renderer.save(folder)
    share_weights(folder)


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
