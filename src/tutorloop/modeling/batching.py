"""Calls from many threads, answered together."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


class Batched:
    """One thread encodes all the texts that arrived while it was busy. A lone call waits for nothing.

    Threads that each ran an encoder would fight over the cores and the interpreter's lock, and fall behind.
    """

    def __init__(self, encode: Callable[[Sequence[str]], Vectors]) -> None:
        self._encode, self._thread = encode, ThreadPoolExecutor(1)
        self._waiting: SimpleQueue[tuple[Sequence[str], Future[Vectors]]] = SimpleQueue()

    def __call__(self, texts: Sequence[str]) -> Vectors:
        answer: Future[Vectors] = Future()
        self._waiting.put((texts, answer))
        self._thread.submit(self._answer_all)
        return answer.result()

    def _answer_all(self) -> None:
        calls = [self._waiting.get() for _ in range(self._waiting.qsize())]
        if not calls:
            return
        try:
            vectors = self._encode([text for texts, _ in calls for text in texts])
        except Exception as error:
            for _, answer in calls:
                answer.set_exception(error)
            return
        for texts, answer in calls:
            answer.set_result(vectors[: len(texts)])
            vectors = vectors[len(texts) :]
