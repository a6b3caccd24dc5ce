from math import log

import pytest
import torch

from tutorloop.records import ReplyInput
from tutorloop.reward.comparisons import Comparison
from tutorloop.training.reward_loss import preference_loss, rating_loss


def comparison(preferences=None, ratings=None):
    return Comparison("key", ReplyInput(), ["a", "b", "c"], preferences or {}, ratings or {})


def test_the_preference_loss_matches_values_worked_out_by_hand():
    scores = torch.tensor([log(3), 0, 0])  # The first beats either other with probability 3/4.
    win, loss, tie = (preference_loss(scores, comparison({(0, 1): share})) for share in (1.0, 0.0, 0.5))
    assert [win, loss, tie] == pytest.approx([log(4 / 3), log(4), log(16 / 3) / 2])
    both = comparison({(0, 1): 1.0, (1, 2): 0.5})
    assert preference_loss(scores, both) == pytest.approx((log(4 / 3) + log(2)) / 2)


def test_only_rated_cells_count():
    logits = torch.tensor([[9.0, log(3)], [0.0, -9.0], [9.0, 9.0]], requires_grad=True)
    loss = rating_loss(
        logits, comparison(ratings={(0, "tone"): 1.0, (1, "overall"): 0.0}), ["overall", "tone"]
    )
    loss.backward()
    assert loss.item() == pytest.approx((log(4 / 3) + log(2)) / 2)
    assert logits.grad.flatten().tolist() == pytest.approx([0, -1 / 8, 1 / 4, 0, 0, 0])
