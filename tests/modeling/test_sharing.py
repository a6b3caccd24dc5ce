from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from tests.loopback import until
from tutorloop.modeling.sharing import SharedClient
from tutorloop.skills.client import Completion, Request


class Held:
    """Its first batch waits to be let go."""

    def __init__(self):
        self.batches, self.begun, self.go = [], Event(), Event()

    def complete(self, requests):
        self.batches.append(sorted(request.seed for request in requests))
        if len(self.batches) == 1:
            self.begun.set()
            assert self.go.wait(30)
            raise MemoryError
        return [Completion(str(request.seed), True) for request in requests]


def test_waiting_requests_make_one_batch_and_a_short_one_passes_them():
    shared = SharedClient(model := Held())
    with ThreadPoolExecutor(4) as pool:
        first = pool.submit(shared.complete, [Request([], 99, 0, 0)])
        assert model.begun.wait(30)
        later = [pool.submit(shared.complete, [Request([], 99, 0, seed)]) for seed in (1, 2, 3)]
        assert shared.complete([Request([], 5, 0, 4)]) == [Completion("4", True)]
        until(lambda: len(shared._waiting[99]) >= 3, 30)
        model.go.set()
    assert [future.result()[0].text for future in later] == ["1", "2", "3"]
    assert model.batches == [[0], [4], [1, 2, 3]]
    with pytest.raises(MemoryError):
        first.result()


def test_a_batch_that_fails_is_tried_again_singly():
    (model := Held()).go.set()
    answers = SharedClient(model).complete([Request([], 9, 0, seed) for seed in (1, 2)])
    assert ([own.text for own in answers], model.batches) == (["1", "2"], [[1, 2], [1], [2]])
