import numpy as np
import pytest

from tutorloop.evaluation.gate.win_rate import Match, length_controlled


def matches(lead, longer_by, love_of_length, problems=150):
    """The judge's logit is `lead`, plus `love_of_length` times the log length ratio."""
    rng = np.random.default_rng(1)
    ratios = rng.normal(longer_by, 0.5, problems)
    won = rng.random(problems) < 1 / (1 + np.exp(-lead - love_of_length * ratios))
    return [Match(str(n), float(won[n]), round(500 * np.exp(ratios[n])), 500) for n in range(problems)]


@pytest.mark.parametrize(("lead", "longer_by"), [(0, 0.4), (1.2, 0.3), (-1.2, 0.3), (1.2, -0.3)])
def test_the_rate_at_equal_length_is_recovered_from_a_judge_that_likes_length(lead, longer_by):
    rate = length_controlled(matches(lead, longer_by, love_of_length=3, problems=400))
    assert rate.value == pytest.approx(1 / (1 + np.exp(-lead)), abs=0.06)
    assert (rate.interval[0] > 0.5, rate.interval[1] < 0.5) == (lead > 0, lead < 0)


@pytest.mark.parametrize("longer_by", [0.2, 0.6, 3])
def test_a_judge_that_always_takes_the_longer_reply_gives_one_half(longer_by):
    found = [m._replace(won=float(m.candidate_length > 500)) for m in matches(0, longer_by, 0)]
    assert length_controlled(found).interval == pytest.approx((0.5, 0.5), abs=1e-3)


def test_replies_that_are_always_longer_can_lose_but_cannot_win():
    assert length_controlled(matches(2, 3, 0)).interval[0] <= 0.5
    assert length_controlled(matches(-2, 3, 0)).interval[1] < 0.5


def test_one_lucky_short_reply_does_not_redeem_the_long_ones():
    found = [Match(str(n), 1, 900 + n, 500) for n in range(40)]
    assert length_controlled([*found, Match("short", 1, 450, 500)]).interval[0] <= 0.5


@pytest.mark.parametrize("short", [20, 60, 100, 110])
def test_very_short_replies_do_not_turn_padding_into_merit(short):
    found = [Match(str(n), 0, 3, 200) if n < short else Match(str(n), 1, 210, 200) for n in range(200)]
    assert length_controlled(found).interval[0] <= 0.5


def test_replies_that_are_always_shorter_can_win():
    assert length_controlled(matches(2, -3, 0)).interval[0] > 0.5


def test_more_samples_of_the_same_problems_do_not_narrow_the_interval():
    once = matches(0.5, 0, 1, problems=60)
    assert length_controlled(once * 5).interval == pytest.approx(length_controlled(once).interval, abs=0.03)


def test_few_problems_give_no_interval_and_none_give_no_rate():
    assert length_controlled(matches(0, 0, 0, problems=4)).interval is None
    assert length_controlled([]) is None
