import pytest

from tutorloop.evaluation.gate.checks import Sides, no_worse
from tutorloop.evaluation.gate.diversity import own_replies
from tutorloop.evaluation.intervals import Observation


@pytest.mark.parametrize(
    ("faults", "problems", "status"),
    [
        (0, 40, "pass"),
        (2, 40, "pass"),
        (3, 40, "too_little_evidence"),
        (10, 40, "fail"),
        (0, 4, "too_little_evidence"),
        (0, 0, "unchecked"),
    ],
)
def test_a_regression_fails_once_it_is_beyond_both_the_margin_and_chance(faults, problems, status):
    sides = Sides(*([Observation(str(n), n < bad) for n in range(problems)] for bad in (faults, 0)))
    assert no_worse("leak", "Leaks", sides, 0.05, higher_is_better=False, lacks="no answers").status == status


def test_a_stock_reply_is_one_that_another_problem_also_gets():
    replies = [
        ("a", "请再检查一下第3步。"),
        ("b", "请再检查一下第12步！"),
        ("c", "How many pears did Ana start with?"),
        ("c", "How many pears did Ana start with?"),
        ("d", "How many legs has a spider?"),
    ]
    assert [seen.total for seen in own_replies(replies)] == [0, 0, 1, 1, 1]
