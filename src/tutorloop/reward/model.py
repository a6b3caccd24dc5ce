"""The reward model: a backbone, and linear heads on its states over the reply."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, PreTrainedModel
from transformers.utils import logging

from tutorloop.modeling.loading import load_model, loading
from tutorloop.modeling.packing import Batch
from tutorloop.records import SkillName, Strict, UserError
from tutorloop.records.errors import located

DESCRIPTION_FILE = "reward.json"
HEADS_FILE = "heads.safetensors"


class Description(Strict):
    schema_version: Literal[1] = 1
    heads: tuple[str, ...]
    """`overall` first, then each dimension that had ratings to learn from, as `skill.dimension`."""
    skills: tuple[SkillName, ...]


def load_backbone(
    folder: Path, layers: int | None = None, dtype: torch.dtype | None = None
) -> PreTrainedModel:
    """A decoder without its language head, or an encoder; with `layers`, only its lowest ones."""
    with loading(folder):
        config = AutoConfig.from_pretrained(folder)
    text = config.get_text_config()
    if layers is not None and layers < text.num_hidden_layers:
        text.num_hidden_layers = layers
        if getattr(text, "layer_types", None):
            text.layer_types = text.layer_types[:layers]
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # It would list every weight of the layers that were left out.
    try:
        return load_model(folder, AutoModel, dtype=dtype, config=config)
    finally:
        logging.set_verbosity(verbosity)


def reply_features(backbone: nn.Module, batch: Batch) -> Tensor:
    """The mean state over each reply, beside the state at its end. [examples, 2 * hidden]"""
    states = backbone(**batch.inputs, use_cache=False).last_hidden_state[batch.rows, batch.columns].float()
    return torch.stack([torch.cat([reply.mean(0), reply[-1]]) for reply in states.split(batch.lengths)])


class Heads(nn.Module):
    """One logit for each head, from standardised features."""

    mean: Tensor
    spread: Tensor

    def __init__(self, description: Description, width: int) -> None:
        super().__init__()
        self.description = description
        self.weight = nn.Parameter(torch.zeros(len(description.heads), width))
        self.bias = nn.Parameter(torch.zeros(len(description.heads)))
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))

    def standardise_to(self, features: Sequence[Tensor]) -> None:
        """A few features of a language model are a hundred times the rest, and would decide alone."""
        stacked = torch.cat(list(features))
        self.mean.copy_(stacked.mean(0))
        spread = stacked.std(0, correction=0)
        self.spread.copy_(spread.where(spread > 1e-6, 1.0))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Logits [examples, heads], and each head's squared norm [heads].

        The norms are taken here because ZeRO-3 gathers a weight only during its module's forward.
        """
        standard = ((features.to(self.mean.device) - self.mean) / self.spread).to(self.weight.dtype)
        logits = nn.functional.linear(standard, self.weight, self.bias)
        return logits.float(), self.weight.float().square().sum(1)

    def save(self, folder: Path) -> None:
        save_file(self.state_dict(), folder / HEADS_FILE)
        (folder / DESCRIPTION_FILE).write_text(self.description.model_dump_json(indent=2), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        for name in (DESCRIPTION_FILE, HEADS_FILE):
            if not (folder / name).is_file():
                raise UserError(f"{folder}: no {name} here; give the `reward` folder of a finished run")
        with located(folder / DESCRIPTION_FILE):
            description = Description.model_validate_json((folder / DESCRIPTION_FILE).read_bytes())
        with loading(folder):
            state = load_file(folder / HEADS_FILE)
        try:
            heads = cls(description, state["mean"].numel())
            heads.load_state_dict(state)
        except (KeyError, RuntimeError) as error:
            raise UserError(
                f"{folder / HEADS_FILE}: it lacks a head that {DESCRIPTION_FILE} names; copy the folder again"
            ) from error
        return heads
