import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tutorloop.evaluation.gate.judges import Pair, wins
from tutorloop.evaluation.gate.win_rate import Match, length_controlled, rematches
from tutorloop.records import ReplyInput


def rate(lead, longer_by, love_of_length, problems=200):
    """Replies repeat one letter. The judge scores the letter, the log of the length, and noise."""
    rng = np.random.default_rng(1)

    def score(text):
        return lead * ("c" in text) + love_of_length * np.log1p(len(text)) + rng.normal(0, 0.5)

    matches = []
    for problem, ratio in enumerate(rng.normal(longer_by, 0.3, problems)):
        pair = Pair(ReplyInput(), "c " * round(100 * np.exp(ratio)), "b " * 100)
        whole, *again = (wins(score(one.first), score(one.second)) for one in (pair, *rematches(pair)))
        matches.append(Match(str(problem), whole, np.mean(again)))
    return length_controlled(matches)


@pytest.mark.parametrize("longer_by", [-2, -0.3, 0.3, 2])
@pytest.mark.parametrize("love_of_length", [-3, 0, 3])
def test_length_alone_gives_no_win_and_no_loss(longer_by, love_of_length):
    low, high = rate(0, longer_by, love_of_length).interval
    assert low <= 0.5 <= high


@pytest.mark.parametrize("longer_by", [-2, 0, 2])
@pytest.mark.parametrize("love_of_length", [-0.2, 0.2])
def test_merit_shows_at_any_length(longer_by, love_of_length):
    assert (
        rate(1, longer_by, love_of_length).interval[0] > 0.5 > rate(-1, longer_by, love_of_length).interval[1]
    )


def test_the_longer_reply_is_cut_after_a_sentence_where_it_can_be():
    pair = Pair(ReplyInput(), "Not quite yet. Look at the second step. What is the 5?", "Try it once again.")
    assert [one.first for one in rematches(pair)] == ["Not quite yet.", "What is the 5?"]
    swapped = Pair(pair.input, "再想一想吧，好吗", "还不太对。看看第二步。5表示什么？")
    assert [one.second for one in rematches(swapped)] == ["还不太对。", "5表示什么？"]


def test_where_the_longer_must_be_cut_inside_a_sentence_so_is_the_shorter():
    pair = Pair(ReplyInput(), "Try it once more.", "We might go through all of this again from the top.")
    assert [one[1:] for one in rematches(pair)] == [
        ("Try it once", "We might go"),
        ("it once more.", "from the top."),
    ]


@given(st.text("ab .!\n。", max_size=40), st.text("ab .", max_size=40))
def test_in_a_rematch_the_longer_reply_is_a_part_of_itself_and_no_longer(first, second):
    for one in rematches(Pair(ReplyInput(), first, second)):
        assert (one.first in first, one.second in second) == (True, True)
        assert max(len(one.first), len(one.second)) <= min(len(first), len(second))


def test_more_samples_of_the_same_problems_do_not_narrow_the_interval():
    once = [Match(str(n), n % 4 > 0, n % 5 > 0) for n in range(60)]
    assert length_controlled(once * 5).interval == pytest.approx(length_controlled(once).interval)


def test_few_problems_give_no_interval_and_none_give_no_rate():
    assert rate(0, 0, 0, problems=4).interval is None
    assert length_controlled([]) is None
