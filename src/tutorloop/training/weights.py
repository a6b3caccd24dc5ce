"""Which weights train, and how a trained model becomes a plain folder."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from peft.tuners.lora import Linear as LoraLinear
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, BitsAndBytesConfig, PreTrainedModel

from tutorloop.modeling.adapters import base_reference
from tutorloop.modeling.attention import BLOCKS, FLEX
from tutorloop.modeling.footprint import free_bytes
from tutorloop.modeling.likelihood import can_fuse
from tutorloop.modeling.loading import ADAPTER_CONFIG, best_device, best_dtype, load_model
from tutorloop.modeling.merging import merge_lora, to_bf16
from tutorloop.modeling.packing import enable_packing
from tutorloop.modeling.portable import read_settings, write_settings
from tutorloop.modeling.rendering import Renderer
from tutorloop.modeling.saving import save_model
from tutorloop.modeling.stopwatch import phase
from tutorloop.records.files import share_weights
from tutorloop.reward.features import backbone_config
from tutorloop.training import distributed
from tutorloop.training.lora_layers import UNREACHABLE, LoraLayers
from tutorloop.training.settings import Lora, TrainerSettings
from tutorloop.training.tracking import Job

ADAPTER_FOLDER = "adapter"
"""Not the model's own folder, where transformers would load the adapter in place of the merged weights."""


def training_dtype(settings: TrainerSettings, job: Job) -> torch.dtype:
    """Updates need fp32, since bf16 would round small steps away. DeepSpeed keeps its own fp32 copy."""
    return best_dtype() if settings.lora or job.deepspeed else torch.float32


class Start(NamedTuple):
    """A model to train, switched to packed rows if it can take them."""

    model: PreTrainedModel
    fused: bool
    """What `can_fuse` says of it."""
    to_be_sharded: bool

    def copy_of(self, part: Any) -> Any:
        """Sharding copies each weight as it cuts it up, so until then the two can share their memory."""
        shared = {id(weight): nn.Parameter(weight.data) for weight in part.parameters() if self.to_be_sharded}
        return deepcopy(part, shared)


def load_for_training(
    folder: Path,
    settings: TrainerSettings,
    job: Job,
    kind: Any = AutoModelForCausalLM,
    layers: int | None = None,
) -> Start:
    """For ZeRO-3 it stays on the host, mapped from its files, and a copy of its lowest layers is checked."""
    load = partial(load_model, folder, kind, dtype=training_dtype(settings, job), **quantized(settings.lora))
    config = backbone_config(folder, layers)
    model = probed = load(config=config, device="cpu" if job.shards_weights else None)
    if job.shards_weights:
        kinds = getattr(config.get_text_config(), "layer_types", None) or [None]
        probed = load(config=backbone_config(folder, max(map(kinds.index, kinds)) + 2))
    enable_packing(probed)
    found = (
        probed.config.get_text_config()._attn_implementation,
        kind is AutoModelForCausalLM and can_fuse(probed),
    )
    # A check may fail on one rank alone, and ranks that took different paths would wait for each other.
    ways, fused = zip(*distributed.unshard([found]), strict=True)
    model.set_attn_implementation(min(ways, key=lambda way: (way == FLEX, way == BLOCKS)))
    return Start(model, all(fused), job.shards_weights)


def quantized(lora: Lora | None) -> dict[str, Any]:
    """The options of `load_model` that QLoRA needs."""
    if not (lora and lora.quantize):
        return {}
    config = BitsAndBytesConfig(
        load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=best_dtype()
    )
    return {"quantization_config": config, "device_map": {"": best_device()}}


def lora_config(lora: Lora, model: PreTrainedModel) -> LoraConfig:
    """Left to itself, PEFT would also take experts and all of Mamba."""
    layers = LoraLayers.of(model)
    default = layers.default_targets if layers.expert_blocks else "all-linear"
    return LoraConfig(
        r=lora.rank,
        lora_alpha=lora.alpha,
        lora_dropout=lora.dropout,
        target_modules=list(lora.targets) if lora.targets else default,
        exclude_modules=UNREACHABLE if layers.has_unreachable else None,
    )


def adapted(model: PreTrainedModel, lora: Lora | None) -> Any:
    return get_peft_model(model, lora_config(lora, model)) if lora else model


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
    return merge_lora(model)


@contextmanager
def merged_for_now(model: Any) -> Iterator[PreTrainedModel]:
    """To sample from: each LoRA layer gives way to a plain one with a merged copy of its weight.

    So the base weights stay exact. Layers are left as they are in 4 bits, or where the copies would not fit.
    """
    if not isinstance(model, PeftModel):
        yield model
        return
    layers = [
        (parent, name, child)
        for parent in model.modules()
        for name, child in parent.named_children()
        if isinstance(child, LoraLinear) and type(child.base_layer) is nn.Linear
    ]
    if 2 * sum(layer.weight.nbytes for _, _, layer in layers) > free_bytes(model.device):
        layers = []
    noise = torch.Generator(model.device).manual_seed(0)
    try:
        for parent, name, layer in layers:
            setattr(parent, name, _merged_layer(layer, model.active_adapter, noise))
        yield cast(PreTrainedModel, model.get_base_model())
    finally:
        for parent, name, layer in layers:
            setattr(parent, name, layer)


@torch.no_grad()
def _merged_layer(layer: Any, adapter: str, noise: torch.Generator) -> nn.Linear:
    down, up = layer.lora_A[adapter].weight.float(), layer.lora_B[adapter].weight.float()
    # Laid out transposed, which a CPU multiplies faster by a few rows.
    weight = torch.addmm(layer.weight.T.float(), down.T, up.T, alpha=layer.scaling[adapter]).contiguous()
    weight = to_bf16(weight, noise) if layer.weight.dtype == torch.bfloat16 else weight
    plain = nn.Linear(layer.in_features, layer.out_features, device="meta")
    plain.weight, plain.bias = nn.Parameter(weight.T, requires_grad=False), layer.bias
    return plain


def switch_off_dropout(model: nn.Module) -> None:
    """Also in training mode, which activation checkpointing needs. Attention keeps its rate as a number."""
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0.0
        for name, value in vars(module).items():
            if isinstance(value, float) and ("dropout" in name or "jitter" in name):
                setattr(module, name, 0.0)


@phase("saving")
def save_policy(
    start: Path, lora: Lora | None, trained: Mapping[str, Tensor], renderer: Renderer, folder: Path
) -> None:
    """A folder that plain transformers, or any server, loads and prompts as it was trained."""
    adapter = folder / ADAPTER_FOLDER
    save_model(merged(as_trained(start, lora, device="cpu"), lora, trained, adapter), start, folder)
    renderer.save(folder)
    if lora:  # So that it is a model too, wherever it is taken.
        config = read_settings(adapter / ADAPTER_CONFIG)
        config |= {"task_type": "CAUSAL_LM", "target_modules": sorted(config["target_modules"])}
        write_settings(adapter / ADAPTER_CONFIG, config | base_reference(start))
        renderer.save(adapter)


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
