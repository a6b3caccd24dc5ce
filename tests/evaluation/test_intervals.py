import numpy as np
import pytest

from tutorloop.evaluation.intervals import Observation, estimate


def observed(values):
    return [Observation(str(problem), value) for problem, value in enumerate(values)]


def test_the_mean_is_weighted():
    assert estimate([Observation("a", 6, weight=3), Observation("b", 2, weight=1)]).value == 2


def test_too_few_problems_get_no_interval_and_none_get_no_figure():
    few = estimate(observed([1, 1, 1, 1]) * 50)
    assert (few.interval, few.excludes_zero, few.problems) == (None, False, 4)
    assert estimate([]) is None


def test_repeats_within_a_problem_do_not_narrow_the_interval():
    once = observed(range(10))
    assert estimate(once * 20).interval == pytest.approx(estimate(once).interval)


def test_pairing_finds_a_small_steady_gain_under_large_differences_between_problems():
    before = np.random.default_rng(0).normal(0, 10, 30)
    gain = estimate(observed(before + 0.1), minus=observed(before))
    assert gain.interval == pytest.approx((0.1, 0.1))
    assert gain.excludes_zero


def test_the_interval_covers_the_truth_about_as_often_as_it_says():
    draws = np.random.default_rng(0).normal(0, 1, (200, 40))
    assert 4 <= sum(estimate(observed(draw)).excludes_zero for draw in draws) <= 20
