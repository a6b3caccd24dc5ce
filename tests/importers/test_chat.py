import pytest

from tutorloop.importers import Options, import_files
from tutorloop.records import UserError


def dialogue(*messages, **fields):
    return {"messages": [{"role": role, "content": content} for role, content in messages], **fields}


def test_openai_messages_keep_their_problem_outcome_and_weights(samples):
    imported = import_files([samples / "chat.jsonl"], "chat", Options(keep=("school",)))
    log = imported.records[0]
    assert [(turn.role, turn.content, turn.context_only) for turn in log.turns] == [
        ("student", "Is it 17?", False),
        ("tutor", "No.", True),
        ("student", "Why not?", False),
        ("tutor", "What does the 3 count?", False),
    ]
    assert (log.problem.answer, log.outcome, log.labels) == ("42", "unsolved", {"school": "Northside"})
    assert imported.left_out == {"system message": 2, "content that is not text": 1}


def test_sharegpt_conversations_are_read_too(samples):
    log = import_files([samples / "chat.jsonl"], "chat").records[1]
    assert [turn.role for turn in log.turns] == ["student", "tutor"]
    assert (log.language, log.labels) == ("zh", {"conversation_id": "lesson-9"})


def test_one_json_array_gives_the_same_logs(samples, tmp_path):
    lines = (samples / "chat.jsonl").read_text(encoding="utf-8").splitlines()
    (tmp_path / "chat.json").write_text(f"[{','.join(lines)}]", encoding="utf-8-sig")
    assert import_files([tmp_path / "chat.json"], "chat") == import_files([samples / "chat.jsonl"], "chat")


def test_a_shared_system_prompt_does_not_join_dialogues(import_rows):
    rows = [dialogue(("system", "Tutor."), ("user", f"What is {n} squared?")) for n in range(5)]
    assert len({log.problem_key for log in import_rows("chat", *rows).records}) == 5


def test_a_conversation_id_joins_excerpts_unless_there_is_a_problem(import_rows):
    first, second, third, fourth = import_rows(
        "chat",
        dialogue(("user", "Is it 1?"), conversation_id=7, id="a"),
        dialogue(("user", "Is it 2?"), conversation_id="7", id="b"),
        dialogue(("user", "Is it 3?"), conversation_id=7, problem="Half of 8?"),
        dialogue(("user", "Is it 4?"), conversation_id=8, problem="Half of 8?"),
    ).records
    assert first.problem_key == second.problem_key != third.problem_key == fourth.problem_key


def test_tool_use_and_empty_rows_are_counted(import_rows):
    row = dialogue(("user", "Root of 81?"), ("tool", {"result": 9}), ("assistant", "Try 9."), answer=9)
    row["messages"].insert(1, {"role": "assistant", "content": None, "tool_calls": [{"id": "root"}]})
    imported = import_rows("chat", row, dialogue(("user", " ")))
    assert [turn.content for turn in imported.records[0].turns] == ["Root of 81?", "Try 9."]
    assert imported.left_out == {
        "tool call": 1,
        "tool message": 1,
        "answer with no problem": 1,
        "empty turn": 1,
        "row with no turns": 1,
    }


@pytest.mark.parametrize("content", [0, "if x:\n    y = 1\n\nprint(y)"])
def test_content_stays_as_it_was_typed(import_rows, content):
    assert import_rows("chat", dialogue(("user", content))).records[0].turns[0].content == str(content)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (dialogue(("parent", "Hello")), r"messages\.0\.role: unknown role; use one of"),
        (dialogue(("user", "Hello"), outcome="great"), "outcome: .*'solved'"),
        ({"messages": [{"role": "user", "contnet": "Hello"}]}, r"messages\.0: .*content"),
        (dialogue(("user", "Hello"), mood="\ud83d"), "a label holds half of a character"),
        ([], "this is not a JSON object"),
    ],
)
def test_a_bad_row_names_its_line_and_key(import_rows, row, cause):
    with pytest.raises(UserError, match=f"line 2: {cause}"):
        import_rows("chat", dialogue(("user", "Hello")), row)
