"""Calls from many threads, answered together."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Generic, TypeVar

from threadpoolctl import threadpool_limits

_Result = TypeVar("_Result")


class Batched(Generic[_Result]):
    """One thread reads all the texts that arrived while it was busy. A lone call waits for nothing.

    Threads that each ran an encoder would fight over the cores and the interpreter's lock, and fall behind.
    """

    def __init__(self, read: Callable[[Sequence[str]], Sequence[_Result]]) -> None:
        self._read, self._thread = read, ThreadPoolExecutor(1, initializer=_keep_to_one_core)
        self._waiting: SimpleQueue[tuple[Sequence[str], Future[Sequence[_Result]]]] = SimpleQueue()

    def __call__(self, texts: Sequence[str]) -> Sequence[_Result]:
        answer: Future[Sequence[_Result]] = Future()
        self._waiting.put((texts, answer))
        self._thread.submit(self._answer_all)
        return answer.result()

    def _answer_all(self) -> None:
        calls = [self._waiting.get() for _ in range(self._waiting.qsize())]
        if not calls:
            return
        try:
            results = self._read([text for texts, _ in calls for text in texts])
        except Exception as error:
            for _, answer in calls:
                answer.set_exception(error)
            return
        for texts, answer in calls:
            answer.set_result(results[: len(texts)])
            results = results[len(texts) :]


def _keep_to_one_core() -> None:
    """In a busy server, a product that is shared among cores waits for the last of them to come free.

    OpenMP's limit is the thread's own. `torch.set_num_threads` would also slow a model in this process.
    """
    import torch

    torch.get_num_threads()  # A thread's first call sets its limit, and would undo ours.
    threadpool_limits(1, user_api="openmp")
