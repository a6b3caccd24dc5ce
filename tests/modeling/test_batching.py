import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from tutorloop.modeling.batching import Batched


def test_calls_that_arrive_while_it_is_busy_are_encoded_together_and_each_gets_its_own():
    batches = []

    def encode(texts):
        batches.append(texts)
        while sum(map(len, batches)) + 2 * batched._waiting.qsize() < 16:
            time.sleep(0.001)
        return np.array([[float(text)] for text in texts])

    batched = Batched(encode)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda n: batched([str(n), str(-n)]).ravel().tolist(), range(8)))
    assert answers == [[n, -n] for n in range(8)]
    assert len(batches) <= 2


def test_a_failure_reaches_its_caller_and_the_next_call_works():
    batched = Batched(lambda texts: np.array([[float(text)] for text in texts]))
    with pytest.raises(ValueError, match="float"):
        batched(["one"])
    assert batched(["1"]).tolist() == [[1]]


def test_it_keeps_to_one_core_and_leaves_other_threads_all_of_theirs():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        assert Batched(lambda texts: [torch.get_num_threads()])(["a"]) == [1]
        with ThreadPoolExecutor(1) as later:
            assert later.submit(torch.get_num_threads).result() == torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)
