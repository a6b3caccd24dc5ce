"""Examples behind one copy of their common prefix.

A packed row is a prefix tree laid out depth first. Each token keeps its original position and
attends to its ancestors alone, so the model computes what it would for each example on its own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel


@dataclass(frozen=True)
class Tokens:
    prompt: tuple[int, ...]
    reply: tuple[int, ...]

    @property
    def ids(self) -> tuple[int, ...]:
        return self.prompt + self.reply


@dataclass(frozen=True)
class Batch:
    """Model inputs, and where the replies lie in them.

    Per-token tensors are flat: the N reply tokens of all examples, in order, with no padding.
    """

    inputs: dict[str, Tensor]
    lengths: list[int]
    """Reply tokens per example."""
    targets: Tensor  # [N] the reply tokens
    rows: Tensor  # [N]
    columns: Tensor  # [N] where each reply token stands
    predictors: Tensor  # [N] the column whose output predicts it

    def per_token(self, values: Sequence[float]) -> Tensor:
        """One value for each example, repeated over its reply tokens. [N]"""
        return torch.tensor(values).repeat_interleave(torch.tensor(self.lengths)).to(self.targets.device)


def collate(examples: Sequence[Tokens], *, packed: bool, device: torch.device) -> Batch:
    """One packed row, or a right-padded plain row for each example."""
    sequences = [example.ids for example in examples]
    inputs, paths = _packed_row(sequences, device) if packed else _plain_rows(sequences, device)
    rows: list[int] = []
    columns: list[int] = []
    predictors: list[int] = []
    for number, (example, path) in enumerate(zip(examples, paths, strict=True)):
        rows += [0 if packed else number] * len(example.reply)
        columns += path[len(example.prompt) :]
        predictors += path[len(example.prompt) - 1 : -1]
    targets = [token for example in examples for token in example.reply]
    flat = (
        torch.tensor(values, dtype=torch.long, device=device)
        for values in (targets, rows, columns, predictors)
    )
    return Batch(inputs, [len(example.reply) for example in examples], *flat)


def _packed_row(
    sequences: Sequence[tuple[int, ...]], device: torch.device
) -> tuple[dict[str, Tensor], list[list[int]]]:
    ids: list[int] = []
    positions: list[int] = []
    paths: list[list[int]] = [[] for _ in sequences]
    previous: tuple[int, ...] = ()
    path: list[int] = []
    # In sorted order each sequence branches off the one before it, which is depth-first order.
    for number in sorted(range(len(sequences)), key=sequences.__getitem__):
        sequence = sequences[number]
        shared = _shared(previous, sequence)
        path = path[:shared] + list(range(len(ids), len(ids) + len(sequence) - shared))
        ids += sequence[shared:]
        positions += range(shared, len(sequence))
        paths[number], previous = path, sequence

    last_descendant = torch.zeros(len(ids), dtype=torch.long)
    for path in sorted(paths):
        last_descendant[path] = path[-1]
    query = torch.arange(len(ids), device=device)[:, None]
    key = query.T
    visible = (key <= query) & (query <= last_descendant.to(device))
    return {
        "input_ids": torch.tensor([ids], device=device),
        "position_ids": torch.tensor([positions], device=device),
        "attention_mask": visible[None, None],
    }, paths


def _plain_rows(
    sequences: Sequence[tuple[int, ...]], device: torch.device
) -> tuple[dict[str, Tensor], list[list[int]]]:
    lengths = torch.tensor([len(sequence) for sequence in sequences])
    # Padding is masked by position, so its id does not matter.
    ids = nn.utils.rnn.pad_sequence([torch.tensor(sequence) for sequence in sequences], batch_first=True)
    mask = (torch.arange(ids.shape[1]) < lengths[:, None]).long()
    paths = [list(range(len(sequence))) for sequence in sequences]
    return {"input_ids": ids.to(device), "attention_mask": mask.to(device)}, paths


def _shared(first: Sequence[int], second: Sequence[int]) -> int:
    differences = (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


def packed_size(examples: Sequence[Tokens]) -> int:
    ordered = [(), *sorted(example.ids for example in examples)]
    return sum(len(later) - _shared(earlier, later) for earlier, later in pairwise(ordered))


def micro_batches(examples: Sequence[Tokens], *, packed: bool, max_tokens: int) -> Iterator[list[int]]:
    """Indices of examples to run together: those that share most of a prompt, up to `max_tokens`.

    Unrelated examples stay apart, since attention over a masked row still costs its length squared.
    An example that is over the limit on its own goes alone.
    """
    group: list[int] = []
    size = 0
    for index in sorted(range(len(examples)), key=lambda i: examples[i].ids):
        example = examples[index]
        if group:
            last = examples[group[-1]]
            shared = _shared(last.ids, example.ids)
            size += len(example.ids) - (shared if packed else 0)
            if size <= max_tokens and 2 * shared >= min(len(last.prompt), len(example.prompt)):
                group.append(index)
                continue
            yield group
        group, size = [index], len(example.ids)
    if group:
        yield group


@torch.no_grad()
def can_pack(model: PreTrainedModel) -> bool:
    """Whether this architecture computes the same for packed rows as for plain ones."""
    config = model.config.get_text_config()
    # A short probe never reaches the edge of a window, and bf16 noise can hide a recurrent layer.
    if getattr(config, "sliding_window", None) or set(getattr(config, "layer_types", None) or ()) - {
        "full_attention"
    }:
        return False
    if config._attn_implementation != "sdpa":
        return False

    ids = torch.randint(config.vocab_size, (4, 8), generator=torch.Generator().manual_seed(0)).tolist()
    probe = [Tokens(tuple(ids[0]), tuple(reply)) for reply in ids[1:]]

    def states(packed: bool) -> Tensor:
        batch = collate(probe, packed=packed, device=model.device)
        hidden: Tensor = model.base_model(**batch.inputs).last_hidden_state
        return hidden[batch.rows, batch.columns].float()

    plain = states(packed=False)
    try:
        packed = states(packed=True)
    except (RuntimeError, TypeError, ValueError):  # The architecture takes no 4D mask.
        return False
    tolerance = 1e-4 if model.dtype == torch.float32 else 5e-2
    return bool((packed - plain).norm() <= tolerance * plain.norm())
