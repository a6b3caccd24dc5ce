"""An estimate of a stage's peak memory, from the model's shape alone."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from torch import nn
from transformers import AutoModel, AutoModelForCausalLM
from transformers.pytorch_utils import Conv1D

from tutorloop.modeling.sampling import BATCH_SIZE
from tutorloop.reward.features import backbone_config
from tutorloop.training.settings import RlSettings, TrainerSettings
from tutorloop.training.zero_config import ZeroConfig

_PROCESS_BYTES = 10**9
"""The libraries, or a GPU's context and buffers."""
_QUANTIZED_BYTES = 0.5625
"""For each weight: 4 bits, and an fp32 scale for every 64."""


@dataclass(frozen=True)
class Hardware:
    ranks: int
    gpu: bool

    @property
    def width(self) -> int:
        """Bytes a number."""
        return 2 if self.gpu else 4


@dataclass(frozen=True)
class Shape:
    weights: int
    linear_layers: frozenset[str]
    """Their full names, without the head's."""
    linear_weights: int
    lora_sides: int
    """LoRA adds this many weights for each unit of its rank."""
    layers: int
    hidden: int
    inner: int
    cached: int
    """Keys and values for one token in one layer."""
    vocabulary: int

    @classmethod
    def of(cls, folder: Path, layers: int | None = None, *, speaks: bool = True) -> Self:
        config = backbone_config(folder, layers)
        kind: Any = AutoModelForCausalLM if speaks else AutoModel
        with torch.device("meta"):
            model = kind.from_config(config)
        text = config.get_text_config()
        named = {
            n: part for n, part in model.base_model.named_modules() if isinstance(part, nn.Linear | Conv1D)
        }
        linear = list(named.values())
        heads = text.num_attention_heads
        head_size = getattr(text, "head_dim", None) or text.hidden_size // heads
        return cls(
            weights=model.num_parameters(),
            linear_layers=frozenset(named),
            linear_weights=sum(part.weight.numel() for part in linear),
            lora_sides=sum(sum(part.weight.shape) for part in linear),
            layers=text.num_hidden_layers,
            hidden=text.hidden_size,
            inner=max((max(part.weight.shape) for part in linear), default=text.hidden_size),
            cached=2 * head_size * (getattr(text, "num_key_value_heads", None) or heads),
            vocabulary=text.vocab_size if speaks else 0,
        )

    def layer_bytes(self, tokens: int, hardware: Hardware) -> int:
        """What one layer keeps for the backward pass. A packed row's mask is the squared term."""
        return hardware.width * tokens * (10 * self.hidden + 4 * self.inner + tokens)

    def sampling_bytes(self, draws: int, tokens: int, hardware: Hardware) -> int:
        draws = min(draws, BATCH_SIZE)
        cache = hardware.width * draws * tokens * self.layers * self.cached
        return cache + self.layer_bytes(tokens, hardware) * draws


@dataclass(frozen=True)
class Pass:
    """A stage's largest micro-batch."""

    tokens: int
    predicted: int = 0


def reading_bytes(shape: Shape, draws: int, tokens: int, hardware: Hardware) -> int:
    """For a model that only reads and samples."""
    return _PROCESS_BYTES + hardware.width * shape.weights + shape.sampling_bytes(draws, tokens, hardware)


def training_bytes(
    shape: Shape,
    settings: TrainerSettings,
    largest: Pass,
    zero: ZeroConfig | None,
    hardware: Hardware,
    sampling: int = 0,
) -> int:
    """For one rank. `sampling` is what rollouts need, which is free again before their updates."""
    samples = isinstance(settings, RlSettings)
    learners = 2 if isinstance(settings, RlSettings) and settings.critic_kind == "separate" else 1
    if settings.lora:
        trained = learners * shape.lora_sides * settings.lora.rank
        saved = (
            shape.linear_weights * (1 - _QUANTIZED_BYTES / hardware.width) if settings.lora.quantize else 0
        )
        held = shape.weights - round(saved) + trained
    else:
        trained = learners * shape.weights
        held = trained + samples * shape.weights  # The reference.
    width = hardware.width if settings.lora or zero else 4

    kept = 1 if settings.activation_checkpointing else shape.layers
    working = (
        kept * shape.layer_bytes(largest.tokens, hardware)
        + hardware.width * shape.layers * largest.tokens * shape.hidden
        + 4 * 4 * largest.predicted * shape.vocabulary  # Logits, log-probabilities and their gradients.
    )
    if zero is None:
        return _PROCESS_BYTES + width * held + 12 * trained + max(working, sampling)

    # Gradients, their fp32 copy for the step, Adam's two moments, and the fp32 weights.
    optimiser = (width + 16) * trained // hardware.ranks
    weights = width * held
    if zero.stage == 3:
        weights = 0 if hardware.gpu and zero.offloads("param") else weights // hardware.ranks
        sampling += samples * width * shape.weights  # The policy is gathered.
    if hardware.gpu and zero.offloads("optimizer"):
        optimiser = 0
    loading = width * held  # Each rank loads the whole, and then shards it.
    return _PROCESS_BYTES + max(loading, weights + optimiser + max(working, sampling))
