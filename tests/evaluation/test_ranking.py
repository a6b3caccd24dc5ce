import pytest

from tutorloop.evaluation.ranking import baselines, pair_accuracy
from tutorloop.records import ReplyInput
from tutorloop.reward.comparisons import Comparison, Preference


def comparison(outputs, shares):
    return Comparison("key", ReplyInput(), outputs, {pair: Preference(s) for pair, s in shares.items()}, {})


def test_tied_pairs_are_left_out_and_equal_scores_get_half_a_point():
    held_out = [comparison(["a", "bb", "ccc", "dddd"], {(0, 1): 1.0, (0, 2): 0.75, (1, 2): 0.5, (1, 3): 0.0})]
    found = pair_accuracy(held_out, [[2, 1, 2, 3]], baselines(held_out, held_out))
    longer = found.rivals["longer wins"]
    assert found.pairs == 3
    assert [found.reward_model.value, longer.accuracy.value, longer.lead.value] == pytest.approx(
        [5 / 6, 1 / 3, 1 / 2]
    )
    assert pair_accuracy([comparison(["a", "b"], {(0, 1): 0.5})], [[1, 2]], {}) is None


def test_the_word_baseline_learns_from_the_training_pairs_alone():
    training = [
        comparison(["Why so?", "Wrong."], {(0, 1): 1.0}),
        comparison(["错了", "为什么"], {(0, 1): 0.0}),
    ]
    held_out = [
        comparison(pair, {(0, 1): 0.0}) for pair in (["Why not?", "So wrong."], ["为什么呢", "你错了"])
    ]
    assert all(first > second for first, second in baselines(training, held_out)["TF-IDF"])
