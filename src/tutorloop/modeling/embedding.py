"""Texts as vectors, from a sentence encoder that pools by the mean."""

from collections.abc import Sequence
from threading import Lock

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

from tutorloop.modeling.fused_bert import FusedBert
from tutorloop.modeling.loading import load_model, loading, locate

_BATCH_SIZE = 32
_MOST_TOKENS = 512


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

    @torch.no_grad()
    def layer_means(self, texts: Sequence[str], layers: Sequence[int]) -> NDArray[np.float32]:
        """Each text's mean state after each of these layers, side by side. [texts, layers × width]"""
        order = np.argsort(list(map(len, texts)), kind="stable")  # So that batches need little padding.
        rows = []
        for start in range(0, len(texts), _BATCH_SIZE):
            with self._lock:
                batch = self._tokenizer(
                    [texts[place] for place in order[start : start + _BATCH_SIZE]],
                    padding=True,
                    truncation=True,
                    max_length=min(self._tokenizer.model_max_length, _MOST_TOKENS),
                    return_tensors="pt",
                ).to(self._model.device)
            if self._fused:
                states = self._fused(batch["input_ids"], batch["attention_mask"], max(layers))
            else:
                states = self._model(**batch, output_hidden_states=True).hidden_states
            mask = batch["attention_mask"][..., None]
            rows.append(
                torch.cat([(states[layer].float() * mask).sum(1) / mask.sum(1) for layer in layers], 1)
            )
        vectors: NDArray[np.float32] = torch.cat(rows).cpu().numpy()[np.argsort(order)]
        return vectors

    @torch.no_grad()
    def token_means(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """The mean of each text's input embeddings. It runs no layer, so it costs little. [texts, width]"""
        with self._lock:
            tokens = self._tokenizer(list(texts), truncation=True, max_length=_MOST_TOKENS)["input_ids"]
        table = self._model.get_input_embeddings()
        means = [table(torch.tensor(ids, device=self._model.device)).float().mean(0) for ids in tokens]
        vectors: NDArray[np.float32] = torch.stack(means).cpu().numpy()
        return vectors
