import pytest

from tutorloop.evaluation.gate.checks import Sides, no_worse
from tutorloop.evaluation.gate.diversity import distinct_replies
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


@pytest.mark.parametrize("higher_is_better", [True, False])
@pytest.mark.parametrize(("problems", "status"), [(10, "too_little_evidence"), (200, "pass")])
def test_equal_means_pass_only_if_a_large_regression_is_ruled_out(problems, status, higher_is_better):
    sides = Sides(*([Observation(str(n), n % 5 == side) for n in range(problems)] for side in (0, 1)))
    check = no_worse("leak", "Leaks", sides, 0.05, higher_is_better=higher_is_better, lacks="no answers")
    assert (check.difference.value, check.status) == (0, status)
    assert ("do not rule out a regression of 0.15" in check.reason) == (status != "pass")


def test_a_large_gain_passes_however_wide_its_interval():
    sides = Sides(*([Observation(str(n), n < good) for n in range(6)] for good in (3, 0)))
    statuses = [
        no_worse("aim", "Aim", sides, 0.1, higher_is_better=up, lacks="").status for up in (True, False)
    ]
    assert statuses == ["pass", "fail"]


def test_a_stock_reply_is_one_that_another_problem_also_gets():
    replies = [
        ("a", "请再检查一下第3步。"),
        ("b", "请再检查一下第12步！"),
        ("c", "How many pears did Ana start with?"),
        ("c", "How many pears did Ana start with?"),
        ("d", "How many legs has a spider?"),
    ]
    assert [seen.total for seen in distinct_replies([(key, "", reply) for key, reply in replies])] == [
        0,
        0,
        1,
        1,
        1,
    ]


PENS = "Ana puts 4 blue pens on the desk. Each costs $2. What is the total cost?"
TRAIN = "A fast train takes Bo 60 miles in 2 hours. What is its speed?"
APPLES = "小明有24个红苹果，吃了12个，还剩多少？"
ROPE = "王老师的一根跳绳长8米，剪去3米，还剩多少？"


@pytest.mark.parametrize(
    ("first", "second", "distinct"),
    [
        (
            (PENS, "Good try, Ana! Can you check your work on the blue pens again?"),
            (TRAIN, "Good try, Bo! Can you check your work on the fast train again?"),
            0,
        ),
        ((APPLES, "请再看看小明的红苹果，检查一下。"), (ROPE, "请再看看王老师的跳绳，检查一下。"), 0),
        ((PENS, "Look on the board."), (TRAIN, "Look on the board."), 0),
        ((PENS, "What is the cost of the pens?"), (TRAIN, "What is the speed of the train?"), 1),
        ((PENS, "Each costs $2."), (TRAIN, "60 miles in 2 hours."), 1),
        (
            (PENS, "Can you tell me what one of the pens costs, and then add them up?"),
            (TRAIN, "Can you tell me how far the train goes in one of the hours?"),
            1,
        ),
        ((APPLES, "小明吃了苹果，是变多还是变少？"), (ROPE, "剪去一段后，该用什么运算？"), 1),
    ],
)
def test_filling_slots_from_the_problem_makes_no_new_reply_but_a_hint_about_it_does(first, second, distinct):
    assert [seen.total for seen in distinct_replies([("a", *first), ("b", *second)])] == [distinct, distinct]
