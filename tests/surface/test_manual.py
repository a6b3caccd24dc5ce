"""The manual's examples that need no model, run as they are shown."""

import ast
import io
import re
import shlex
from pathlib import Path

import pytest

from tutorloop.records.files import read_records

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def blocks(page, language=r"\w*"):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.M | re.S)
    return [text for own, text in fenced if re.fullmatch(language, own)]


def block(page, holding):
    return next(text for text in blocks(page) if holding in text)


def printed_by(tutorloop, command):
    code, out, err = tutorloop(*shlex.split(command.replace("\\\n", " "), comments=True)[1:])
    assert code == 0, err
    return out


def test_the_table_imports_with_the_pages_roster_and_bank(tutorloop):
    for name, header in {"term1": "session_id,", "class": "name,role,", "bank": "id,question,"}.items():
        Path(f"{name}.csv").write_text(block("own-logs.md", header), "utf-8")
    printed = printed_by(tutorloop, block("own-logs.md", "import term1.csv"))
    assert printed == block("own-logs.md", "rows gave")


def test_the_row_with_other_keys_imports(tutorloop):
    Path("talks.json").write_text(block("chat.md", '"dialog_history"'), "utf-8")
    printed_by(tutorloop, block("chat.md", "import talks.json"))
    (log,) = read_records(Path("logs.jsonl"))
    assert ([turn.role for turn in log.turns], log.problem.answer) == (["student", "tutor"], "42")


def test_there_is_a_valid_example_of_each_kind_of_record():
    Path("all.jsonl").write_text("".join(blocks("records.md", "json")), "utf-8")
    kinds = [record.kind for record in read_records(Path("all.jsonl"))]
    assert kinds == ["log", "metacognitive_case", "dialogic_case", "ranking", "problem"]


def test_the_practice_session_goes_as_shown(tutorloop, monkeypatch):
    shown, typed = block("student.md", "The hidden error"), re.compile(r"^> (.*\n)", re.M)
    monkeypatch.setattr("sys.stdin", io.StringIO("".join(typed.findall(shown))))
    assert printed_by(tutorloop, block("student.md", "student practice")).startswith(typed.sub("", shown))


def test_the_checkers_calls_return_what_their_comments_say():
    example, names = block("checks.md", "mark_answer("), {}
    exec(example, names)
    calls = re.findall(r"^(\w+\(.*\))\s+# (True|False|None|\{.*\})", example, re.M)
    assert calls
    assert [eval(call, names) for call, _ in calls] == [ast.literal_eval(value) for _, value in calls]
