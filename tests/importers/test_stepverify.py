import pytest

from tutorloop.importers import import_files
from tutorloop.records import UserError


def test_the_first_wrong_step_and_its_type_are_labels(samples):
    [log] = import_files([samples / "stepverify.json"], "stepverify").records
    labels = log.labels
    assert labels["student_steps"][labels["first_wrong_index"]] == "14 + 3 = 17 goats."
    assert labels["first_wrong_step"] == "14 + 3 = 17 goats."
    assert (labels["error_type"], labels["error_description"]) == ("Wrong operation", "Adds the trips.")
    assert [turn.role for turn in log.turns] == ["tutor", "student", "tutor"]
    assert log.problem.answer == "42"


def test_a_description_may_be_null(first_row, import_rows):
    [log] = import_rows("stepverify", first_row("stepverify.json") | {"error_description": None}).records
    assert "error_description" not in log.labels


def test_an_index_past_the_last_step_is_an_error(first_row, import_rows):
    with pytest.raises(UserError, match="item 1: incorrect_index: there are 3 steps"):
        import_rows("stepverify", first_row("stepverify.json") | {"incorrect_index": 3})
