from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tutorloop.records import UserError


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_transcript_gives_the_logs_of_the_same_table(own, samples, encoding):
    text = (samples / "transcript.txt").read_text(encoding="utf-8").replace("\n", " \r\n")
    logs, expected = own("transcript", text.encode(encoding)), own("table", samples / "table.csv")
    assert [log.model_dump(exclude={"source"}) for log in logs.records] == [
        log.model_dump(exclude={"source"}) for log in expected.records
    ]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("TEACHER : Why?\n\n\n  student:Because", {}),
        ("师：Why?\n生1：Because", {}),
        ("【王老师】Why?\n【小样同学】：Because", {}),
        ("[09:30:01] **Tutor:** Why?\nBo (student) 09:31: Because", {}),
        ("1. Ms Example: Why?\n2. **Student A**: Because", {}),
        ("Maths club\nDate: 1 March\nClass: 3A\n\nT:\nWhy?\nS: Because", {}),
        ("Ada: Why?\nBo Sample: Because", {"role": ("Ada=teacher", "*=student")}),
        ("Teacher: Why?\nSystem: Bo joined\nStudent: Because", {}),
    ],
)
def test_many_ways_to_mark_a_speaker_give_one_dialogue(own, said, text, options):
    assert said(own("transcript", text, **options)) == [["t Why?", "s Because"]]


@pytest.mark.parametrize(
    "between", ["", "---", "\n===\n", "Lesson 2", "## Fractions\n", "第二课", "\nProblem: 2+2?"]
)
def test_conversations_are_parted(own, said, between):
    between = f"\n{between}" if between.startswith("#") else between
    assert said(own("transcript", f"T: a\nS: b\n{between}\nT: c\nS: d")) == [["t a", "s b"], ["t c", "s d"]]


@pytest.mark.parametrize(
    "more",
    [
        "  12\n+ 30\n----\n  42",
        "\nA second paragraph.",
        "Hint: halve it\nStep 2: add\nAnswer: 42\nResult: 1",
        "3:4 is a ratio\nt: 5 s\nAB:CD = 1:2\nhttps://example.org",
        "解：设x为个数\n第一步：列式\n请你告诉老师：为什么",
        "Lesson 2 was about this",
        "Now try this one: 3 + 4",
    ],
)
def test_a_turn_runs_on_over_lines(own, said, more):
    assert said(own("transcript", f"T: Look\n{more}\nS: ok")) == [[f"t Look\n{more}", "s ok"]]


def test_an_unknown_name_is_never_merged_into_the_turn_above(own, said):
    text = "T: Look\nCareful: no\nBo: ok"
    with pytest.raises(UserError, match=r"line 2: is 'Careful', 'Bo' a tutor or a student.*LABEL=text"):
        own("transcript", text)
    imported = own("transcript", text, role=("careful=text", "Bo=student"))
    assert said(imported) == [["t Look\nCareful: no", "s ok"]]
    assert imported.noted == {"speaker on no --roster, whose name may be in the text": 1}


def test_a_stray_blank_line_is_asked_about(own, said):
    text = "T: a\n\nS: b\nT: c"
    with pytest.raises(UserError, match=r"line 1: .*--blank-lines"):
        own("transcript", text)
    assert said(own("transcript", text, blank_lines="ignore")) == [["t a", "s b", "t c"]]
    assert said(own("transcript", text, blank_lines="split")) == [["t a"], ["s b", "t c"]]


def test_text_with_no_speakers_is_refused(own):
    with pytest.raises(UserError, match="no turns in it"):
        own("transcript", "Just some notes.")


pieces = ["T: ", "生：", "Problem: ", "Answer:", "Rating: 3", "Lesson 1", "---", "\n", "\n\n", " ", "羊", "7"]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(pieces), max_size=12))
def test_any_text_gives_logs_or_a_message(own, parts):
    with suppress(UserError):
        own("transcript", "".join(parts))


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from("ts"), st.text("a羊7:：* ", max_size=8)), min_size=1, max_size=6))
def test_every_turn_is_kept_or_counted(own, said, turns):
    imported = own("transcript", "\n".join(f"{role.upper()}: {text}" for role, text in turns))
    kept = [turn for log in said(imported) for turn in log]
    assert kept == [f"{role} {text.strip()}" for role, text in turns if text.strip()]
    assert len(kept) + imported.left_out["empty turn"] == len(turns)


@pytest.mark.parametrize("name", ["A", "bo_07", "Theo", "甲", "王小样", "Bo O'Sample"])
def test_whatever_could_be_a_name_is_asked_about(own, name):
    with pytest.raises(UserError, match="a tutor or a student"):
        own("transcript", f"T: Why?\n{name}: Because")
