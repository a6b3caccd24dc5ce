"""Batched sampling from the model's full distribution.

`generate` would apply the model's own top-k and penalties, which PPO's training forward does not
see. Here each request has its own random stream, so its result does not depend on its batch; equal
prompts are read once; and finished requests leave the batch.
"""

import random
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol, cast

import torch
from torch import Tensor, nn

from tutorloop.modeling.caching import preallocated

BATCH_SIZE = 32


class Grammar(Protocol):
    def allowed(self) -> Tensor:
        """Which tokens may come next. [vocabulary], bool"""

    def accept(self, token: int) -> None: ...


@dataclass(frozen=True)
class SamplingRequest:
    prompt: tuple[int, ...]
    max_tokens: int
    temperature: float
    seed: int
    grammar: Grammar | None = None


@dataclass
class Sample:
    ids: list[int] = field(default_factory=list)
    """With the stop token, where there is one."""
    log_probs: list[float] = field(default_factory=list)
    finished: bool = False


class Sampler(Protocol):
    def __call__(self, requests: Sequence[SamplingRequest]) -> list[Sample]:
        """A sample for each request, in order. Ids go in, and ids and log-probabilities come out."""


@dataclass(frozen=True)
class LocalSampler:
    """Samples from a model in this process."""

    model: nn.Module
    stop_ids: Collection[int]

    def __call__(self, requests: Sequence[SamplingRequest]) -> list[Sample]:
        return sample(self.model, requests, self.stop_ids)


def sample(
    model: nn.Module,
    requests: Sequence[SamplingRequest],
    stop_ids: Collection[int],
    batch_size: int = BATCH_SIZE,
    advance: Callable[[int], None] = lambda count: None,
) -> list[Sample]:
    # Prompts of like length go together, which wastes the least on padding.
    order = sorted(range(len(requests)), key=lambda i: (len(requests[i].prompt), requests[i].prompt))
    samples: dict[int, Sample] = {}
    for start in range(0, len(order), batch_size):
        indices = order[start : start + batch_size]
        samples.update(
            zip(indices, _sample_batch(model, [requests[i] for i in indices], stop_ids), strict=True)
        )
        advance(len(indices))
    return [samples[i] for i in range(len(requests))]


@torch.no_grad()
def _sample_batch(
    model: nn.Module, requests: Sequence[SamplingRequest], stop_ids: Collection[int]
) -> list[Sample]:
    device = next(model.parameters()).device
    prompts = list(dict.fromkeys(request.prompt for request in requests))
    width = max(map(len, prompts))
    ids = torch.tensor([(0,) * (width - len(prompt)) + prompt for prompt in prompts], device=device)
    mask = torch.tensor([[0] * (width - len(p)) + [1] * len(p) for p in prompts], device=device)

    samples = [Sample() for _ in requests]
    streams = [random.Random(request.seed) for request in requests]
    live = list(range(len(requests)))
    rows = [
        prompts.index(request.prompt) for request in requests
    ]  # Each live request's row in the last forward pass.
    cache = None
    while True:
        positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :]
        output = model(
            input_ids=ids,
            attention_mask=mask,
            position_ids=positions,
            cache=cache,
            use_cache=True,
            logits_to_keep=1,
        )
        tokens, log_probs = _pick(
            output.logits[rows, -1].float(), [requests[i] for i in live], [streams[i].random() for i in live]
        )
        for i, token, log_prob in zip(live, tokens, log_probs, strict=True):
            samples[i].ids.append(token)
            samples[i].log_probs.append(log_prob)
            samples[i].finished = token in stop_ids
            if grammar := requests[i].grammar:
                grammar.accept(token)

        going = [
            (i, row)
            for i, row in zip(live, rows, strict=True)
            if not samples[i].finished and len(samples[i].ids) < requests[i].max_tokens
        ]
        if not going:
            return samples
        live, kept = [i for i, _ in going], [row for _, row in going]
        cache = preallocated(output.cache)
        if kept != list(range(len(mask))):
            cache.reorder_cache(cast(torch.LongTensor, torch.tensor(kept, device=device)))
        mask = nn.functional.pad(mask[kept], (0, 1), value=1)
        ids = torch.tensor([[samples[i].ids[-1]] for i in live], device=device)
        rows = list(range(len(live)))


def _pick(
    logits: Tensor, requests: Sequence[SamplingRequest], uniforms: Sequence[float]
) -> tuple[list[int], list[float]]:
    """A token for each row of `logits` [requests, vocabulary], by inverting its distribution function."""
    for row, request in zip(logits, requests, strict=True):
        if request.grammar:
            row.masked_fill_(~request.grammar.allowed().to(row.device), -torch.inf)
    temperatures = logits.new_tensor([request.temperature for request in requests])[:, None]
    log_probs = (logits / temperatures.where(temperatures > 0, 1.0)).log_softmax(-1)
    cumulative = log_probs.exp().cumsum(-1, dtype=torch.float64)
    points = cumulative.new_tensor(uniforms)[:, None] * cumulative[:, -1:]
    drawn = torch.searchsorted(cumulative, points, right=True)
    tokens = drawn.where(temperatures > 0, logits.argmax(-1, keepdim=True))
    return tokens[:, 0].tolist(), log_probs.gather(1, tokens)[:, 0].tolist()
