"""The reward model's heads. Each is one logit, linear in the features, for a given verdict."""

from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Literal, Self

import torch
from pydantic import Field
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from tutorloop.modeling.loading import loading
from tutorloop.records import SkillName, Strict, UserError
from tutorloop.records.errors import located
from tutorloop.reward.grounding import GROUNDED_WIDTH, RULE_WIDTH
from tutorloop.reward.perturbations import Fault

CONFIG_FILE = "reward.json"
HEADS_FILE = "heads.safetensors"

# The total variance of the rules' features, beside the states' 1.
_RULE_VARIANCE = 0.25
# The weights for a student who is right count this much, and so cost less of the penalty. What such
# students teach then goes into those, and leaves the weights for all students as they were.
_IF_RIGHT = 4
# A rare level is seldom the likeliest, so it would never be answered. Each chance is divided by this
# power of the level's share in training: 0 maximises accuracy, and 1 the mean recall.
_RARITY = 0.6


class RewardHeadConfig(Strict):
    """Names the heads: the overall preference, then the dimensions' thresholds, then the faults."""

    schema_version: Literal[1, 2] = 2
    """Version 1 learned without the checker's findings, and is scored without them."""
    skills: tuple[SkillName, ...]
    dimensions: dict[str, tuple[float, ...]]
    """Each rated `skill.dimension`, with its levels' distinct values, rising.

    The heads are ordinal: one for each value but the lowest, for "the rating is at least this".
    """
    shares: dict[str, tuple[float, ...]] = Field(default_factory=dict)
    """Of each of those values, in the training data."""
    faults: tuple[Fault, ...]
    """Those that there were made negatives of."""

    @cached_property
    def columns(self) -> dict[str, slice]:
        """Each dimension's heads."""
        edges = [1]
        for values in self.dimensions.values():
            edges.append(edges[-1] + len(values) - 1)
        return {name: slice(*span) for name, span in zip(self.dimensions, pairwise(edges), strict=True)}

    @property
    def is_grounded(self) -> bool:
        return self.schema_version > 1

    @property
    def judged(self) -> int:
        """How many heads come before the faults'."""
        return 1 + sum(len(values) - 1 for values in self.dimensions.values())

    @property
    def heads(self) -> int:
        return self.judged + len(self.faults)

    def fault_column(self, fault: Fault) -> int:
        return self.judged + self.faults.index(fault)

    def chances(self, logits: Tensor, dimension: str) -> Tensor:
        """From `logits` [..., heads], the probability of each of the dimension's values. [..., values]"""
        at_least = logits[..., self.columns[dimension]].sigmoid().cummin(-1).values
        return nn.functional.pad(at_least, (1, 0), value=1.0) - nn.functional.pad(at_least, (0, 1))

    def expected(self, logits: Tensor, dimension: str) -> float:
        return float(self.chances(logits, dimension) @ logits.new_tensor(self.dimensions[dimension]))

    def level(self, logits: Tensor, dimension: str) -> float:
        """The value to answer with, from `logits` [heads]. It is one that training saw."""
        shares = logits.new_tensor(self.shares.get(dimension, 1.0))
        merits = (self.chances(logits, dimension) / shares**_RARITY).where(shares > 0, -1)
        return self.dimensions[dimension][int(merits.argmax())]


class Heads(nn.Module):
    """What is good for a student who is right is bad for one who is not, which no one linear head can learn.

    So the preference and the ratings have a second set of weights, which is added where the student is right.
    """

    mean: Tensor
    scale: Tensor

    def __init__(self, description: RewardHeadConfig, width: int) -> None:
        super().__init__()
        self.description = description
        self.weight = nn.Parameter(torch.zeros(description.heads, width))
        self.if_right = nn.Parameter(torch.zeros(description.judged, width))
        self.bias = nn.Parameter(torch.zeros(description.heads))
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))

    def standardise_to(self, features: Tensor) -> None:
        """A few features of a language model are a hundred times the rest, and would decide alone.

        Their variances sum to about 1, so that a penalty means the same for a backbone of any width.
        """
        spread = features.std(0, correction=0)
        variance = torch.full_like(spread, 1 / (len(spread) - RULE_WIDTH))
        variance[-RULE_WIDTH:] = _RULE_VARIANCE / RULE_WIDTH
        self.mean.copy_(features.mean(0))
        self.scale.copy_((variance.sqrt() / spread).where(spread > 1e-5, 0.0))

    def standard(self, features: Tensor) -> Tensor:
        return (features.to(self.mean.device) - self.mean) * self.scale

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Logits [examples, heads], and each head's squared norm [heads].

        The norms are taken here because ZeRO-3 gathers a weight only during its module's forward.
        """
        return self.of_standard(self.standard(features), features[:, -1] > 0)

    def of_standard(self, standard: Tensor, is_right: Tensor) -> tuple[Tensor, Tensor]:
        standard, rows = standard.to(self.weight.dtype), is_right.nonzero()[:, 0].to(standard.device)
        pad = partial(nn.functional.pad, pad=(0, len(self.description.faults)))
        logits = nn.functional.linear(standard, self.weight, self.bias)
        logits = logits.index_add(0, rows, pad(_IF_RIGHT * standard[rows] @ self.if_right.T))
        norms = self.weight.float().square().sum(1) + pad(self.if_right.float().square().sum(1))
        return logits.float(), norms

    def save(self, folder: Path) -> None:
        save_file(self.state_dict(), folder / HEADS_FILE)
        (folder / CONFIG_FILE).write_text(self.description.model_dump_json(indent=2), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        for name in (CONFIG_FILE, HEADS_FILE):
            if not (folder / name).is_file():
                raise UserError(f"{folder}: no {name} here; give the `reward` folder of a finished run")
        with located(folder / CONFIG_FILE):
            description = RewardHeadConfig.model_validate_json((folder / CONFIG_FILE).read_bytes())
        with loading(folder):
            state = load_file(folder / HEADS_FILE)
        try:
            if not description.is_grounded:
                state = _migrated(state, description)
            heads = cls(description, state["mean"].numel())
            heads.load_state_dict(state)
        except (KeyError, RuntimeError) as error:
            raise UserError(
                f"{folder / HEADS_FILE}: it lacks a head that {CONFIG_FILE} names; copy the folder again"
            ) from error
        return heads


def _migrated(state: dict[str, Tensor], description: RewardHeadConfig) -> dict[str, Tensor]:
    """Version 1's heads, with no weight on what they never read."""
    wider = {
        name: nn.functional.pad(state[name], (0, GROUNDED_WIDTH)) for name in ("weight", "mean", "scale")
    }
    return state | wider | {"if_right": torch.zeros(description.judged, len(wider["mean"]))}
