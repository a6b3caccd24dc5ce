"""How likely a language model finds the replies in a batch."""

from typing import Any

import torch
from torch import Tensor, nn

from tutorloop.modeling.packing import Batch


def forward(
    model: nn.Module, batch: Batch, temperature: float | Tensor = 1.0, **options: Any
) -> tuple[Tensor, Any]:
    """The log-probability of each reply token [N], and the model's raw output.

    Logits are computed only where a reply token is predicted. `temperature` is one number, or [N].
    """
    kept, inverse = batch.predictors.unique(return_inverse=True)
    output = model(**batch.inputs, logits_to_keep=kept, use_cache=False, **options)
    logits = output.logits[batch.rows, inverse].float()
    logits = logits / torch.as_tensor(temperature, device=logits.device).reshape(-1, 1)
    return -nn.functional.cross_entropy(logits, batch.targets, reduction="none"), output


def log_probs(model: nn.Module, batch: Batch, temperature: float | Tensor = 1.0) -> Tensor:
    return forward(model, batch, temperature)[0]
