import pytest

from tutorloop.importers import import_files
from tutorloop.records import Exercise, UserError


def test_a_dialogue_opens_with_the_wrong_solution_and_loses_its_prefixes(samples):
    imported = import_files([samples / "mathdial.jsonl"], "mathdial")
    assert [(turn.role, turn.content, turn.labels) for turn in imported.records[0].turns] == [
        ("student", "14 + 3 = 17 goats.\n17", {}),
        ("tutor", "What does the 3 count (goats or trips)?", {"move": "probing"}),
        ("student", "Trips: three of them.", {}),
        ("tutor", "Picture each crossing.", {"move": "focus"}),
        ("student", "Then 14 x 3 = 42.", {}),
    ]
    assert imported.left_out == {"empty turn": 1}


def test_the_problem_profile_and_labels_are_kept(samples):
    log, unlabelled = import_files([samples / "mathdial.jsonl"], "mathdial").records
    assert log.problem == Exercise(
        question="A ferry takes 14 goats on each trip. How many goats cross in 3 trips?",
        steps=("The ferry makes 3 trips.", "So 14*3=42 goats cross."),
        answer="42",
    )
    assert log.profile.description == "Odile rushes into adding."
    assert log.labels["confusion"] == "adds the trips, as if they were goats"
    assert (log.labels["typical_confusion"], log.labels["typical_interactions"]) == (4, 3)
    assert unlabelled.labels == {"qid": 2, "scenario": 1}


@pytest.mark.parametrize(
    ("correctness", "outcome"),
    [
        ("Yes", "solved"),
        ("Yes, but I had to reveal the answer", "revealed"),
        ("No", "unsolved"),
        (None, None),
    ],
)
def test_the_outcome_is_the_teachers_own_report(first_row, import_rows, correctness, outcome):
    row = first_row("mathdial.jsonl") | {"self-correctness": correctness}
    assert import_rows("mathdial", row).records[0].outcome == outcome


def test_the_csv_gives_the_same_records(samples):
    assert import_files([samples / "mathdial.csv"], "mathdial") == import_files(
        [samples / "mathdial.jsonl"], "mathdial"
    )


@pytest.mark.parametrize(
    ("row", "cause"), [("1,2,3\n", "3 cells under a header of 11"), ('1,"2\n', "not CSV")]
)
def test_a_bad_csv_row_is_placed_after_cells_of_many_lines(samples, tmp_path, row, cause):
    text = (samples / "mathdial.csv").read_text()
    (tmp_path / "bad.csv").write_text(text + row)
    with pytest.raises(UserError, match=f"bad.csv, line {len(text.splitlines()) + 1}: {cause}"):
        import_files([tmp_path / "bad.csv"], "mathdial")


def test_a_turn_with_no_speaker_is_not_guessed(first_row, import_rows):
    row = first_row("mathdial.jsonl") | {"conversation": "Teacher: (focus)Look.|EOM|at what"}
    with pytest.raises(UserError, match="line 1: conversation: turn 2 has no speaker"):
        import_rows("mathdial", row)


def test_a_csv_with_semicolons_is_told_to_use_commas(tmp_path):
    (tmp_path / "saved.csv").write_text("qid;question\n1;Twice 2?\n")
    with pytest.raises(UserError, match=r"line 1: .*separate cells with commas"):
        import_files([tmp_path / "saved.csv"], "mathdial")
