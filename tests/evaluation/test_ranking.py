import pytest

from tutorloop.evaluation.ranking import pair_accuracy
from tutorloop.records import ReplyInput
from tutorloop.reward.comparisons import Comparison


def test_tied_pairs_are_left_out_and_equal_scores_get_half_a_point():
    preferences = {(0, 1): 1.0, (0, 2): 0.75, (1, 2): 0.5, (1, 3): 0.0}
    comparison = Comparison("key", ReplyInput(), ["a", "bb", "ccc", "dddd"], preferences, {})
    found = pair_accuracy([comparison], [[2, 1, 2, 3]])
    assert found.pairs == 3
    values = [figure.value for figure in (found.reward_model, found.longer_wins, found.difference)]
    assert values == pytest.approx([2.5 / 3, 1 / 3, 1.5 / 3])
