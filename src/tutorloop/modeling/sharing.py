"""One model in this process, for many threads."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future
from threading import Lock

from tutorloop.skills.client import Client, Completion, Request
from tutorloop.skills.prompts import Message, Prompting


class SharedClient:
    """Requests that arrive while the model works make its next batch.

    Each token limit has its own queue, so a short answer does not wait for a long plan.
    """

    def __init__(self, client: Client) -> None:
        self._client = client
        self._guard = Lock()
        self._waiting: dict[int, list[tuple[Request, Future[Completion]]]] = defaultdict(list)
        self._working: dict[int, Lock] = {}

    @property
    def prompting(self) -> Prompting:
        return self._client.prompting

    def length(self, messages: list[Message]) -> int:
        return self._client.length(messages)

    def complete(self, requests: Sequence[Request]) -> list[Completion]:
        pending = [(request, Future[Completion]()) for request in requests]
        queue = max((request.max_tokens for request in requests), default=0)
        with self._guard:
            self._waiting[queue] += pending
            working = self._working.setdefault(queue, Lock())
        with working:
            if not all(future.done() for _, future in pending):
                with self._guard:
                    batch = self._waiting.pop(queue)
                self._answer(batch)
        return [future.result() for _, future in pending]

    def _answer(self, batch: list[tuple[Request, Future[Completion]]]) -> None:
        try:
            completions = self._client.complete([request for request, _ in batch])
        except BaseException as error:  # Each caller raises it.
            if len(batch) > 1 and isinstance(error, Exception):  # The fault may be one request's alone.
                for waiting in batch:
                    self._answer([waiting])
                return
            for _, future in batch:
                future.set_exception(error)
        else:
            for (_, future), completion in zip(batch, completions, strict=True):
                future.set_result(completion)
