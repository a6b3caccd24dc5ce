"""How likely a language model finds the replies in a batch."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from tutorloop.modeling.packing import Batch


def log_probs(model: nn.Module, batch: Batch, temperature: float | Tensor = 1.0) -> Tensor:
    """Of each reply token. `temperature` is one number, or one for each token. [N]"""
    return of_targets(reply_logits(model, batch, temperature)[0], batch)


def reply_logits(
    model: nn.Module, batch: Batch, temperature: float | Tensor = 1.0, **options: Any
) -> tuple[Tensor, Any]:
    """The logits that predict each reply token [N, vocabulary], and the model's raw output."""
    kept, inverse = batch.predictors.unique(return_inverse=True)
    output = model(**batch.inputs, logits_to_keep=kept, use_cache=False, **options)
    logits = output.logits[batch.rows, inverse].float()
    return logits / torch.as_tensor(temperature, device=logits.device).reshape(-1, 1), output


def of_targets(logits: Tensor, batch: Batch) -> Tensor:
    return -nn.functional.cross_entropy(logits, batch.targets, reduction="none")


def entropy(logits: Tensor) -> Tensor:
    """In nats. [N]"""
    terms: Tensor = torch.special.entr(logits.softmax(-1))
    return terms.sum(-1)


@contextmanager
def for_fused_head(model: PreTrainedModel, batch: Batch) -> Iterator[dict[str, Tensor]]:
    """The inputs on which TRL's fused head scores a batch's reply tokens, as one row. [1, N]

    The head wants one target for each position, and a token at a branch of a packed row has several. So
    within this block the backbone gives one state for each reply token, and repeats the state at a branch.
    The head then reads no prompt either.
    """

    def select(backbone: nn.Module, arguments: Any, output: Any) -> None:
        output.last_hidden_state = output.last_hidden_state[batch.rows, batch.predictors][None]

    with model.base_model.register_forward_hook(select):
        yield batch.inputs | {"shift_labels": batch.targets[None]}
