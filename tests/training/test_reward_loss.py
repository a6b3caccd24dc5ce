from math import log

import pytest
import torch

from tutorloop.records import ReplyInput
from tutorloop.reward.comparisons import Comparison, Preference
from tutorloop.reward.model import RewardHeadConfig
from tutorloop.training.reward.data import Negative, RankingGroup
from tutorloop.training.reward.loss import Targets, targets_of

# Heads: the preference, tone of at least 0.5, tone of 1, padded.
HEADS = RewardHeadConfig(skills=["reply"], dimensions={"reply.tone": (0, 0.5, 1)}, faults=["padded"])
NO_FAULTS = RewardHeadConfig(skills=["reply"], dimensions=HEADS.dimensions, faults=[])


def targets(preferences=None, ratings=None, negatives=(), heads=NO_FAULTS, outputs="ab"):
    comparison = Comparison("key", ReplyInput(), list(outputs), preferences or {}, ratings or {})
    group = RankingGroup(
        comparison, comparison.examples + comparison.examples[: len(negatives)], [], list(negatives)
    )
    return targets_of(group, heads, training={0})


def test_the_preference_loss_matches_values_worked_out_by_hand():
    logits = torch.tensor([[log(3), 9, 9], [0, 9, 9]])  # The first wins with probability 3/4.
    win, loss, tie = (targets({(0, 1): Preference(share)}).loss(logits) for share in (1.0, 0.0, 0.5))
    assert [win, loss, tie] == pytest.approx([log(4 / 3), log(4), log(16 / 3) / 2])


def test_a_disputed_pair_counts_for_less_and_n_outputs_count_as_n_minus_1_pairs():
    assert targets({(0, 1): Preference(0.5, agreement=0.5)}).loss(torch.zeros(2, 3)) == pytest.approx(
        log(2) / 2
    )
    every = dict.fromkeys([(0, 1), (0, 2), (1, 2)], Preference(1.0))
    assert targets(every, outputs="abc").loss(torch.zeros(3, 3)) == pytest.approx(2 * log(2))


def test_a_rating_trains_its_thresholds_and_a_missing_one_nothing():
    logits = torch.tensor([[9.0, log(3), 0.0], [9.0, 9.0, 9.0]], requires_grad=True)
    loss = targets(ratings={(0, "reply.tone"): {0.5: 0.75, 1.0: 0.25}}).loss(logits)
    loss.backward()
    assert loss.item() == pytest.approx(log(4 / 3) + log(2))
    assert logits.grad.flatten().tolist() == pytest.approx([0, 3 / 4 - 1, 1 / 2 - 1 / 4, 0, 0, 0])


def test_a_negative_trains_only_its_fault_and_only_if_its_reply_is_training_data():
    found = targets(negatives=[Negative("padded", 2, origin=0), Negative("padded", 3, origin=1)], heads=HEADS)
    assert found.weights.nonzero().tolist() == [[0, 3], [1, 3], [2, 3]]
    assert found.labels.nonzero().tolist() == [[2, 3]]


def test_joined_targets_sum_their_parts():
    parts = [
        targets({(0, 1): Preference(1.0)}),
        targets({(0, 1): Preference(0.0)}, {(1, "reply.tone"): {0: 1}}),
    ]
    logits = torch.randn(4, 3, generator=torch.Generator().manual_seed(0))
    assert Targets.joined(parts).loss(logits) == pytest.approx(
        parts[0].loss(logits[:2]) + parts[1].loss(logits[2:])
    )
