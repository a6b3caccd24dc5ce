"""Which weights train, and how a trained model becomes a plain folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from peft.tuners.lora import Linear as LoraLinear
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, BitsAndBytesConfig, PreTrainedModel

from tutorloop.modeling.loading import best_device, best_dtype, load_model
from tutorloop.modeling.rendering import Renderer
from tutorloop.records.files import share_weights
from tutorloop.training.settings import Lora, TrainerSettings
from tutorloop.training.tracking import Job

ADAPTER_FOLDER = "adapter"
"""Not the model's own folder, where transformers would load the adapter in place of the merged weights."""


def training_dtype(settings: TrainerSettings, job: Job) -> torch.dtype:
    """Updates need fp32, since bf16 would round small steps away. DeepSpeed keeps its own fp32 copy."""
    return best_dtype() if settings.lora or job.deepspeed else torch.float32


def load_for_training(
    folder: Path, settings: TrainerSettings, job: Job, kind: Any = AutoModelForCausalLM, **options: Any
) -> PreTrainedModel:
    return load_model(
        folder, kind, dtype=training_dtype(settings, job), **quantized(settings.lora), **options
    )


def quantized(lora: Lora | None) -> dict[str, Any]:
    """The options of `load_model` that QLoRA needs."""
    if not (lora and lora.quantize):
        return {}
    config = BitsAndBytesConfig(
        load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=best_dtype()
    )
    return {"quantization_config": config, "device_map": {"": best_device()}}


def lora_config(lora: Lora) -> LoraConfig:
    targets = list(lora.targets) if lora.targets else "all-linear"
    return LoraConfig(r=lora.rank, lora_alpha=lora.alpha, lora_dropout=lora.dropout, target_modules=targets)


def adapted(model: PreTrainedModel, lora: Lora | None) -> Any:
    return get_peft_model(model, lora_config(lora)) if lora else model


def as_trained(folder: Path, lora: Lora | None, kind: Any = AutoModelForCausalLM, **options: Any) -> Any:
    """A model in full precision. QLoRA's adapter has learned to suit the 4-bit weights, so it gets those."""
    model = load_model(folder, kind, **options)
    if rounding := quantized(lora):
        from bitsandbytes.functional import dequantize_4bit

        for name, weight in load_model(folder, kind, **options | rounding).named_parameters():
            if state := getattr(weight, "quant_state", None):
                model.get_parameter(name).data.copy_(dequantize_4bit(weight.data, state))
    return model


@torch.no_grad()
def merged(
    start: PreTrainedModel, lora: Lora | None, trained: Mapping[str, Tensor], adapter: Path | None = None
) -> PreTrainedModel:
    """A fresh copy of the model that training started from, as a plain model with what it learned.

    LoRA's own weights are also saved in the folder `adapter`.
    """
    model = adapted(start, lora)
    for name, weight in model.named_parameters():
        if weight.requires_grad:
            weight.copy_(trained[name])
    if lora is None:
        return start
    if adapter:
        model.save_pretrained(adapter, save_embedding_layers=False)
        (adapter / "README.md").unlink()  # PEFT's card, with every answer blank.
        share_weights(adapter)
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
    plain: Any = merged(as_trained(start, lora, device="cpu"), lora, trained, folder / ADAPTER_FOLDER)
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
