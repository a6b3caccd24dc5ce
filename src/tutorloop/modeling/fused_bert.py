"""BERT with each layer as one call into torch.

transformers makes some thirty calls a layer, and after each a thread must win the interpreter's lock back.
In a busy server, that waiting takes longer than the arithmetic.
"""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import BertModel, PreTrainedModel


class FusedBert:
    def __init__(self, model: PreTrainedModel) -> None:
        """It takes the model's layers away, so that their weights are held once."""
        self._embeddings, stack = model.get_submodule("embeddings"), model.get_submodule("encoder")
        self.layers = [_fused(layer, model.config) for layer in stack.get_submodule("layer").children()]
        del stack.layer

    @staticmethod
    def suits(model: PreTrainedModel) -> bool:
        return type(model) is BertModel and model.config.hidden_act == "gelu" and not model.config.is_decoder

    def __call__(self, ids: Tensor) -> Tensor:
        """The states that go into the first of `layers`. [texts, tokens, width]"""
        states: Tensor = self._embeddings(ids)
        return states


def _fused(layer: Any, config: Any) -> nn.Module:
    fused = nn.TransformerEncoderLayer(
        config.hidden_size,
        config.num_attention_heads,
        config.intermediate_size,
        activation="gelu",
        batch_first=True,
        device="meta",
    )
    attention = layer.attention.self
    projections = attention.query, attention.key, attention.value
    fused.self_attn.in_proj_weight = _by_columns(torch.cat([part.weight for part in projections]))
    fused.self_attn.in_proj_bias = nn.Parameter(torch.cat([part.bias for part in projections]))
    fused.self_attn.out_proj, fused.norm1 = layer.attention.output.dense, layer.attention.output.LayerNorm
    fused.linear1, fused.linear2 = layer.intermediate.dense, layer.output.dense
    fused.norm2 = layer.output.LayerNorm
    for linear in (fused.self_attn.out_proj, fused.linear1, fused.linear2):
        linear.weight = _by_columns(linear.weight)
    return fused.eval()


def _by_columns(weight: Tensor) -> nn.Parameter:
    """The same matrix, laid out as a CPU multiplies it fastest by a few rows."""
    return nn.Parameter(weight.detach().T.contiguous().T)
