"""Scoring outputs with a trained reward model. It takes text, so any policy's tokenizer will do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from transformers import PreTrainedModel

from tutorloop.modeling.encoding import Encoder
from tutorloop.modeling.packing import Tokens, can_pack, collate, micro_batches
from tutorloop.records import UserError
from tutorloop.records.errors import located
from tutorloop.records.progress import progress
from tutorloop.reward.comparisons import head_name
from tutorloop.reward.model import Heads, load_backbone, reply_features
from tutorloop.skills.examples import Example

_TOKENS_PER_PASS = 4096


@dataclass(frozen=True)
class Score:
    score: float
    """A Bradley–Terry logit: one point more, for the same input, is odds of e to 1 of being preferred."""
    dimensions: dict[str, float]
    """The expected rating on each dimension, from 0 (worst) to 1."""


@torch.no_grad()
def features_of(
    backbone: PreTrainedModel,
    examples: Sequence[Tokens],
    *,
    packed: bool,
    advance: Callable[[int], None] = lambda count: None,
) -> Tensor:
    """[examples, features], in order, on the CPU."""
    features: dict[int, Tensor] = {}
    for indices in micro_batches(examples, packed=packed, max_tokens=_TOKENS_PER_PASS):
        batch = collate([examples[i] for i in indices], packed=packed, device=backbone.device)
        features.update(zip(indices, reply_features(backbone, batch).cpu(), strict=True))
        advance(len(indices))
    return torch.stack([features[i] for i in range(len(examples))])


class Scorer:
    def __init__(self, folder: Path) -> None:
        self.heads = Heads.load(folder)
        self.encoder = Encoder.load(folder)
        self.backbone = load_backbone(folder)
        self.packed = can_pack(self.backbone)

    def encode(self, example: Example) -> Tokens:
        if example.input.skill not in self.heads.description.skills:
            raise UserError(f"this reward model learned from no {example.input.skill} rankings")
        return self.encoder.example(example)

    def score_located(self, examples: Mapping[str, Example]) -> list[Score]:
        """For a user's file: one that cannot be scored is named by its key, before any work is done."""
        for where, example in examples.items():
            with located(where):
                self.encode(example)
        with progress("score", len(examples)) as advance:
            return self.score(list(examples.values()), advance)

    @torch.no_grad()
    def score(
        self, examples: Sequence[Example], advance: Callable[[int], None] = lambda count: None
    ) -> list[Score]:
        if not examples:
            return []
        tokens = [self.encode(example) for example in examples]
        logits, _ = self.heads(features_of(self.backbone, tokens, packed=self.packed, advance=advance))
        scores = []
        for example, row in zip(examples, logits, strict=True):
            prefix = head_name(example.input.skill, "")
            expected = zip(self.heads.description.heads, row.sigmoid().tolist(), strict=True)
            dimensions = {
                name.removeprefix(prefix): value for name, value in expected if name.startswith(prefix)
            }
            scores.append(Score(row[0].item(), dimensions))
        return scores
