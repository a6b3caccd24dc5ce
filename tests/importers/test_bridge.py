from tutorloop.importers import import_files
from tutorloop.records.splits import conversation_key
from tutorloop.skills.examples import examples_of

EXPERT = "Let us draw it.\nHow many corners can you touch?"


def test_only_the_experts_reply_is_imitated(samples):
    log, _ = import_files([samples / "bridge.json"], "bridge").records
    [example] = examples_of(log)
    assert example.output == EXPERT
    assert [turn.content for turn in example.input.turns] == ["How many corners has a kite?", "five"]
    assert example.input.task.description == "Corners of shapes"


def test_the_expert_outranks_the_novice_on_the_logs_own_input(samples):
    log, ranking = import_files([samples / "bridge.json"], "bridge").records
    assert [candidate.output for candidate in ranking.candidates] == [EXPERT, "Wrong.\nFour."]
    assert ranking.judgements[0].ranks == (1, 2)
    assert ranking.input == next(examples_of(log)).input


def test_the_experts_decisions_and_imagined_turns_are_labels(samples):
    log, _ = import_files([samples / "bridge.json"], "bridge").records
    assert [log.labels[name] for name in ("e", "z_what", "z_why")] == [
        "guess",
        "ask_question",
        "diagnose_mistake",
    ]
    assert log.labels["c_revision"][-1] == {"user": "student", "text": "four of them"}


def test_excerpts_of_one_conversation_share_a_key_whatever_the_topic(first_row, import_rows):
    row = first_row("bridge.json")
    imported = import_rows("bridge", row, row | {"c_id": "1234567_99", "lesson_topic": "Sides"})
    assert [record.problem_key for record in imported.records] == [conversation_key("bridge", "1234567")] * 4


def test_a_missing_reply_is_counted(first_row, import_rows):
    row = first_row("bridge.json")
    imported = import_rows("bridge", row | {"c_r": []}, row | {"c_r_": []})
    assert [record.kind for record in imported.records] == ["log"]
    assert imported.left_out == {
        "empty turn": 2,
        "ranking with no novice's reply": 1,
        "row with no expert's reply": 1,
    }
