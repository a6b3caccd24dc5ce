import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from tutorloop.evaluation.dimensions import Rated, dimension_figures, macro_f1


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1))
def test_with_one_annotator_macro_f1_is_the_usual_one(rows):
    truth, answers = map(list, zip(*rows, strict=True))
    assert macro_f1([{value: 1} for value in truth], answers) == pytest.approx(
        f1_score(truth, answers, average="macro")
    )


def test_calibration_and_f1_match_values_worked_out_by_hand():
    rated = [Rated({value: 1}, p, round(p), 1) for value, p in [(1, 0.9), (1, 0.9), (0, 0.9), (0, 0.1)]]
    found = dimension_figures(rated)
    assert [b.outputs for b in found.bins] == [1, 3]
    assert found.calibration_error == pytest.approx((0.1 + 3 * (0.9 - 2 / 3)) / 4)
    assert (found.macro_f1, found.commonest_f1) == pytest.approx(((4 / 5 + 2 / 3) / 2, 1 / 3))
