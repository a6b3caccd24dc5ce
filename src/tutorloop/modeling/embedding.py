"""Texts as vectors, from a sentence encoder that pools by the mean."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from threading import Lock
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from tutorloop.modeling.fused_bert import FusedBert
from tutorloop.modeling.loading import load_model, loading, locate

_BATCH_SIZE = 32
_MOST_TOKENS = 512


@dataclass(frozen=True)
class Encoding:
    """A batch of texts on its way through the layers, which run only when their states are asked for."""

    places: NDArray[np.intp]
    """Of each text, among all that were given."""
    mask: Tensor
    """[texts, tokens]"""
    states: list[Tensor]
    """Those that go into the first layer, then those after each layer so far. [texts, tokens, width]"""
    layers: Sequence[nn.Module] = ()

    @torch.no_grad()
    def means(self, layers: Sequence[int]) -> NDArray[np.float32]:
        """Each text's mean state after each of these layers, side by side. [texts, layers × width]"""
        padding = None if self.mask.all() else self.mask == 0
        for layer in self.layers[len(self.states) - 1 : max(layers)]:
            self.states.append(layer(self.states[-1], src_key_padding_mask=padding))
        states, mask = torch.cat([self.states[layer] for layer in layers], 2).float(), self.mask[..., None]
        vectors: NDArray[np.float32] = ((states * mask).sum(1) / mask.sum(1)).cpu().numpy()
        return vectors

    def only(self, kept: NDArray[np.bool_]) -> Self:
        rows = torch.from_numpy(kept)
        states = [state[rows] for state in self.states]
        return replace(self, places=self.places[kept], mask=self.mask[rows], states=states)


class Embedder:
    def __init__(self, model: str, *, on_cpu: bool = False) -> None:
        folder = locate(model)
        with loading(folder):
            self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._model = load_model(
            folder, AutoModel, dtype=torch.float32 if on_cpu else None, device="cpu" if on_cpu else None
        )
        self._fused = FusedBert(self._model) if on_cpu and FusedBert.suits(self._model) else None
        self._lock = Lock()  # Padding and truncating change the tokenizer.

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit vector for each. [texts, width]"""
        vectors = self.layer_means(texts, [self.depth])
        units: NDArray[np.float32] = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return units

    @property
    def depth(self) -> int:
        return int(self._model.config.num_hidden_layers)

    def layer_means(self, texts: Sequence[str], layers: Sequence[int]) -> NDArray[np.float32]:
        """`Encoding.means` of all the texts, in their order."""
        places, rows = zip(*((one.places, one.means(layers)) for one in self.encodings(texts)), strict=True)
        vectors: NDArray[np.float32] = np.concatenate(rows)[np.argsort(np.concatenate(places))]
        return vectors

    @torch.no_grad()
    def encodings(self, texts: Sequence[str]) -> Iterator[Encoding]:
        order = np.argsort(list(map(len, texts)), kind="stable")  # So that batches need little padding.
        for start in range(0, len(texts), _BATCH_SIZE):
            places = order[start : start + _BATCH_SIZE]
            with self._lock:
                batch = self._tokenizer(
                    [texts[place] for place in places],
                    padding=True,
                    truncation=True,
                    max_length=min(self._tokenizer.model_max_length, _MOST_TOKENS),
                    return_tensors="pt",
                ).to(self._model.device)
            mask = batch["attention_mask"]
            if self._fused:
                yield Encoding(places, mask, [self._fused(batch["input_ids"])], self._fused.layers)
            else:
                yield Encoding(
                    places, mask, list(self._model(**batch, output_hidden_states=True).hidden_states)
                )

    @torch.no_grad()
    def token_means(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """The mean of each text's input embeddings. It runs no layer, so it costs little. [texts, width]"""
        with self._lock:
            tokens = self._tokenizer(list(texts), truncation=True, max_length=_MOST_TOKENS)["input_ids"]
        table = self._model.get_input_embeddings()
        means = [table(torch.tensor(ids, device=self._model.device)).float().mean(0) for ids in tokens]
        vectors: NDArray[np.float32] = torch.stack(means).cpu().numpy()
        return vectors
