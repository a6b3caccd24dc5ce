import pytest

from tutorloop.importers import import_files
from tutorloop.records import UserError
from tutorloop.records.files import shipped
from tutorloop.records.rubric import read_rubrics


@pytest.fixture
def v2(samples):
    return import_files([samples / "mrbench_v2.json"], "mrbench")


@pytest.fixture
def v3(samples):
    return import_files([samples / "mrbench_v3.json"], "mrbench")


def test_the_question_moves_from_the_first_turn_to_the_problem(v2, v3):
    asked = v2.records[0].input
    assert asked.problem.question.startswith("A ferry takes")
    assert (len(asked.problem.steps), asked.problem.answer) == (2, "42")
    assert v3.records[0].input.problem.answer is None
    assert [(turn.role, turn.content) for turn in asked.turns] == [
        ("student", "14 + 3 = 17 goats.\n17"),
        ("tutor", "Why add?"),
        ("student", "My Tutor: said so."),
    ]
    assert v2.left_out == {"opening turn that only states the problem": 1}


def test_ratings_are_in_the_rubrics_terms_and_follow_their_candidates(v2):
    ranking = v2.records[0]
    expert, robot = ranking.judgements[0].ratings
    assert [candidate.author for candidate in ranking.candidates] == ["Expert", "Robot"]
    assert expert == {
        "mistake_identification": "yes",
        "mistake_location": "yes",
        "guidance": "yes",
        "actionability": "yes",
        "coherence": "partly",
        "humanlikeness": "yes",
        "withholds_answer": "yes",
        "tone": "encouraging",
    }
    assert (robot["guidance"], robot["withholds_answer"], robot["tone"]) == (
        "no",
        "reveals_correct",
        "neutral",
    )
    [novice] = v2.records[1].judgements[0].ratings
    assert (novice["withholds_answer"], novice["tone"]) == ("reveals_wrong", "offensive")


def test_the_shipped_rubric_reads_every_rating(v2):
    rubric = read_rubrics(shipped("reward"))["reply"]
    for ranking in v2.records:
        for ratings in ranking.judgements[0].ratings:
            assert rubric.values(ratings).keys() == rubric.dimensions.keys()


def test_a_dialogue_has_one_id_in_both_versions(v2, v3):
    for old, new in zip(v2.records, v3.records, strict=True):
        assert (old.id, old.input.turns, old.candidates) == (new.id, new.input.turns, new.candidates)
        assert (old.labels["version"], new.labels["version"]) == ("V2", "V3")


def test_a_dialogue_from_bridge_has_bridges_key(samples, v2, v3):
    log, _ = import_files([samples / "bridge.json"], "bridge").records
    assert v2.records[1].problem_key == v3.records[1].problem_key == log.problem_key


def test_a_dialogue_rated_again_is_kept_unless_nothing_differs(first_row, import_rows):
    row, again = first_row("mrbench_v3.json"), first_row("mrbench_v3.json")
    again["tutor_responses"]["Robot"]["annotation"]["Actionability"] = "Yes"
    imported = import_rows("mrbench", row, again, row)
    first, second = imported.records
    assert first.id == second.id
    assert imported.left_out["identical record"] == 1


def test_an_empty_reply_goes_with_its_ratings(first_row, import_rows):
    row = first_row("mrbench_v3.json")
    row["tutor_responses"]["Expert"]["response"] = "\xa0"
    imported = import_rows("mrbench", row)
    [ratings] = imported.records[0].judgements[0].ratings
    assert ratings["guidance"] == "no"
    assert imported.left_out["empty reply"] == 1


@pytest.mark.parametrize("annotation", [{"Actionability": "Maybe"}, {"Charm": "Yes"}])
def test_an_unknown_label_names_its_tutor_and_the_choices(first_row, import_rows, annotation):
    row = first_row("mrbench_v3.json")
    row["tutor_responses"]["Robot"]["annotation"] = annotation
    with pytest.raises(UserError, match=r"item 1: tutor_responses\.Robot\.annotation: .*use one of"):
        import_rows("mrbench", row)
