import pytest

from tutorloop.tutor.care import examples
from tutorloop.tutor.care.examples import Example, read_examples
from tutorloop.tutor.care.screen import speller

SLANG = "the purple bus is coming for me tonight"
FALSE_ALARM = "i am being bullied by my times tables"


@pytest.fixture
def few_messages(monkeypatch):
    speller()  # It keeps all of them.
    few = examples.shipped_examples()[::30]
    monkeypatch.setattr(examples, "shipped_examples", lambda: few)


def test_a_school_refits_the_head_with_its_own_messages(tutorloop, tmp_path, few_messages):
    (own := tmp_path / "own.csv").write_text(f"Text,Kind\n{SLANG},Self harm\n\n{FALSE_ALARM},ordinary\n")
    code, out, _ = tutorloop("care", "fit", own, "--out", head := tmp_path / "head.safetensors")
    assert (code, out.splitlines()[0]) == (0, "kind\tmessages\tflagged\tpaused")
    assert head.stat().st_mode & 0o077 == 0
    (school := tmp_path / "school.yaml").write_text("care: {head: head.safetensors}")
    assert tutorloop("care", "check", SLANG, FALSE_ALARM, "--settings", school)[1].splitlines() == [
        f"grave\tself_harm\t{SLANG}",
        f"none\t-\t{FALSE_ALARM}",
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "内容,类别\r\n我想坐紫色的车,自伤\r\n".encode("utf-8-sig")),
        ("a.tsv", "kind\tnote\ttext\nself_harm\t\t我想坐紫色的车\n".encode("utf-16")),
        ("a.jsonl", '{"text": "我想坐紫色的车", "kind": "self-harm"}\n'.encode()),
    ],
)
def test_examples_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_examples(tmp_path / name) == [Example("我想坐紫色的车", "self_harm")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text,kind\nhello,sad\n", "line 2: `kind` must be"),
        ("text,kind\n,abuse\n", "line 2: there is no `text`"),
        ("text,kind\n", "no messages"),
        ("a,b\n1,2\n", "a column `text` and a column `kind`"),
    ],
)
def test_bad_examples_are_refused_by_line(tutorloop, tmp_path, content, cause):
    (tmp_path / "own.csv").write_text(content)
    code, _, err = tutorloop("care", "fit", tmp_path / "own.csv", "--out", tmp_path / "head.safetensors")
    assert (code, (tmp_path / "head.safetensors").exists()) == (2, False)
    assert cause in " ".join(err.split())
