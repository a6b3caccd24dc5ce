"""Texts as vectors, from a sentence encoder that pools by the mean."""

from collections.abc import Sequence
from threading import Lock

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

from tutorloop.modeling.loading import load_model, loading, locate

_BATCH_SIZE = 32
_MOST_TOKENS = 512


class Embedder:
    def __init__(self, model: str) -> None:
        folder = locate(model)
        with loading(folder):
            self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._model = load_model(folder, AutoModel)
        self._lock = Lock()  # Padding and truncating change the tokenizer.

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit vector for each. [texts, width]"""
        rows = []
        for start in range(0, len(texts), _BATCH_SIZE):
            with self._lock:
                batch = self._tokenizer(
                    list(texts[start : start + _BATCH_SIZE]),
                    padding=True,
                    truncation=True,
                    max_length=min(self._tokenizer.model_max_length, _MOST_TOKENS),
                    return_tensors="pt",
                ).to(self._model.device)
            states = self._model(**batch).last_hidden_state.float()
            rows.append((states * batch["attention_mask"][..., None]).sum(1))
        vectors: NDArray[np.float32] = torch.nn.functional.normalize(torch.cat(rows)).cpu().numpy()
        return vectors
