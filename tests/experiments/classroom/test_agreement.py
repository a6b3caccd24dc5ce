import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tutorloop.experiments.classroom.agreement import Profile, icc, likeness, transition_distance, unoriginal
from tutorloop.records.moves import MOVES
from tutorloop.records.splits import canonical

LESSONS = st.lists(st.sampled_from(MOVES), max_size=60).map(Profile.of)


def test_the_icc_is_that_of_pingouin():
    table = np.array([[0.62, 0.5], [0.11, 0.2], [0.02, 0.09], [0.05, 0.01], [0.3, 0.45]])
    assert icc(table) == pytest.approx(0.904141, abs=1e-6)


@given(LESSONS, LESSONS)
def test_measures_are_in_range_and_a_lesson_is_just_like_itself(one, other):
    for name, value in likeness(one, other):
        assert (
            (-1.001 if name.endswith(".r") else -np.inf if name.endswith("icc") else -1e-9) <= value <= 1.001
        )
    for name, value in likeness(one, one):
        assert value == pytest.approx(float(name.endswith((".r", ".icc"))), abs=1e-9)


def test_none_flatters_a_lesson_and_is_left_out_on_request():
    ours, real = (Profile.of([MOVES[0]] * 8 + [MOVES[other]] * 2) for other in (1, 5))
    found = dict(likeness(ours, real))
    assert found["teacher.with_none.r"] > 0.9
    assert (found["teacher.without_none.r"], found["teacher.without_none.mae"]) == pytest.approx(
        (-0.2, 1 / 3)
    )
    assert "student.with_none.r" not in found


def test_transitions_are_compared_row_by_row():
    assert transition_distance(np.array([[1, 1], [0, 0]]), np.array([[3, 0], [0, 1]])) == 0.75 * 0.5 + 0.25


def test_repeats_and_long_copies_are_counted():
    corpus = {canonical("Yes."), canonical("Put your pencils down now.")}
    said = ["Yes.", "put your pencils down now", "Hello!", "New.", "new"]
    assert unoriginal(said, ["Hello."], corpus) == 3 / 5
