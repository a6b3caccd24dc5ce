"""What the heads read: a backbone's states over an output, and the words that it shares with its input."""

import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, PreTrainedModel

from tutorloop.modeling.loading import load_model, loading
from tutorloop.modeling.packing import Batch, Tokens, collate, micro_batches
from tutorloop.records import ReplyInput
from tutorloop.skills.examples import Example

OVERLAP_WIDTH = 14

_DEPTHS = 3
_TOKENS_PER_PASS = 4096
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
# The stem of a word long enough to carry content, or any two Han characters in a row.
_TERM = re.compile(r"\b([^\W\d_\u4e00-\u9fff]{4,5})|(?=([\u4e00-\u9fff]{2}))")


def load_backbone(folder: Path, layers: int | None = None) -> PreTrainedModel:
    """A decoder without its language head, or an encoder; with `layers`, only its lowest ones."""
    return load_model(folder, AutoModel, config=backbone_config(folder, layers))


def backbone_config(folder: Path, layers: int | None) -> Any:
    with loading(folder):
        config = AutoConfig.from_pretrained(folder)
    text = config.get_text_config()
    if layers is not None and layers < text.num_hidden_layers:
        text.num_hidden_layers = layers
        if getattr(text, "layer_types", None):
            text.layer_types = text.layer_types[:layers]
    return config


def pooled_states(backbone: nn.Module, batch: Batch) -> Tensor:
    """At evenly spaced depths: each output's mean and maximum, its last word's state and its end's."""
    layers = backbone(**batch.inputs, use_cache=False, output_hidden_states=True).hidden_states
    depths = sorted({math.ceil((len(layers) - 1) * step / _DEPTHS) for step in range(1, _DEPTHS + 1)})
    states = torch.cat([layers[depth][batch.rows, batch.columns] for depth in depths], dim=1).float()
    pooled = []
    for output in states.split(batch.lengths):
        words = output[:-1] if len(output) > 1 else output
        pooled.append(torch.cat([words.mean(0), words.amax(0), words[-1], output[-1]]))
    return torch.stack(pooled)


@torch.no_grad()
def states_of(
    backbone: PreTrainedModel,
    examples: Sequence[Tokens],
    *,
    packed: bool,
    advance: Callable[[int], None] = lambda count: None,
) -> Tensor:
    """[examples, width], in order, on the CPU."""
    states: dict[int, Tensor] = {}
    for indices in micro_batches(examples, packed=packed, max_tokens=_TOKENS_PER_PASS):
        batch = collate([examples[i] for i in indices], packed=packed, device=backbone.device)
        states.update(zip(indices, pooled_states(backbone, batch).cpu(), strict=True))
        advance(len(indices))
    return torch.stack([states[i] for i in range(len(examples))])


def features_of(states: Tensor, examples: Sequence[Example]) -> Tensor:
    """[examples, width + OVERLAP_WIDTH]"""
    return torch.cat([states, overlaps_of(examples)], dim=1)


def overlaps_of(examples: Sequence[Example]) -> Tensor:
    """A small backbone's states barely show whether a reply is about this dialogue. These do.

    [examples, OVERLAP_WIDTH]
    """
    return torch.tensor([_overlap(example) for example in examples])


def _overlap(example: Example) -> list[float]:
    given = example.input
    turns = given.turns if isinstance(given, ReplyInput) else ()
    subject = given.subject or ""
    last = next((turn.content for turn in reversed(turns) if turn.role == "student"), "")
    everything = " ".join([subject, *(turn.content for turn in turns)])
    features = []
    for pattern in (_TERM, _NUMBER):
        written, *parts = (
            set(pattern.findall(t.casefold())) for t in (example.output, subject, last, everything)
        )
        features.append(math.log1p(len(written - parts[-1])))
        for part in parts:
            features += [math.log1p(len(written & part)), len(written & part) / (1 + len(written))]
    return features
