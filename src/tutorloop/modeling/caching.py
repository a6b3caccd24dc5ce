"""A key-value cache that grows in place. The stock one copies all that it holds for every token."""

from typing import Any

from torch import Tensor, nn
from transformers.cache_utils import Cache, DynamicLayer

_ROOM = 64  # Tokens.


class _PreallocatedLayer(DynamicLayer):
    """`keys` and `values` [rows, heads, tokens, width] are views of the filled part of `_stores`."""

    def __init__(self, filled: Any) -> None:
        vars(self).update(vars(filled))
        self._stores: list[Tensor] = [filled.keys, filled.values]

    def update(self, key_states: Tensor, value_states: Tensor, *_: Any, **__: Any) -> Any:
        start = self.get_seq_length()
        end = start + key_states.shape[2]
        if (lacking := end - self._stores[0].shape[2]) > 0:
            self._stores = [nn.functional.pad(store, (0, 0, 0, lacking + _ROOM)) for store in self._stores]
        for store, new in zip(self._stores, (key_states, value_states), strict=True):
            store[:, :, start:end] = new
        return self._show(end)

    def reorder_cache(self, beam_idx: Tensor) -> None:
        self._stores = [store[beam_idx] for store in self._stores]
        self._show(self.get_seq_length())

    def _show(self, length: int) -> Any:
        self.keys, self.values = (store[:, :, :length] for store in self._stores)
        return self.keys, self.values


def preallocated(cache: Cache) -> Cache:
    """Sliding windows and recurrent layers keep their own kind."""
    cache.layers = [
        _PreallocatedLayer(layer) if type(layer) is DynamicLayer and layer.is_initialized else layer
        for layer in cache.layers
    ]
    return cache
