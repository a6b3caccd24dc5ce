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
        ("老师：Why?\n学生；Because", {}),
        ("王老师 2026/3/1 13:05:01\nWhy?\n\n小样同学 2026年3月1日 下午1:05\nBecause", {}),
        (
            "2026-03-01 13:05:01 王老师(10001)\nWhy?\n2026-03-01 13:05:20 样🌸\nBecause",
            {"role": ("*=student",)},
        ),
        ("Teacher 13:05\nWhy?\nBo 13:05:20\nBecause", {"role": ("*=student",)}),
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
        "try this: 3 + 4\nCommon denominator: 12\nP(red): 1/2\nHint (optional): add",
        "The train leaves at 13:05:01",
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
    assert imported.noted == {"person named in the logs, and on no --roster": 1}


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


@pytest.mark.parametrize(
    "name",
    [
        "A",
        "bo_07",
        "Theo",
        "甲",
        "王小样",
        "Bo O'Sample",
        "张小明（举手）",
        "示例古丽·样本提",
        "ada example",
        "Ada (quietly)",
    ],
)
def test_whatever_could_be_a_name_is_asked_about(own, said, name):
    with pytest.raises(UserError, match="a tutor or a student"):
        own("transcript", f"T: Why?\n{name}: Because")
    assert said(own("transcript", f"T: Why?\n{name}: 7", role=("*=student",))) == [["t Why?", "s 7"]]


def test_a_numbered_students_answer_is_not_a_time(own, said):
    assert said(own("transcript", "T: 5×5?\nStudent 1:25")) == [["t 5×5?", "s 25"]]


def test_an_answer_on_the_same_line_is_a_turn_of_its_own(own, said):
    imported = own("transcript", "师：3+4等于几？生：7。\n\nTeacher: Sure? Student: Yes.\n\n师：好")
    assert said(imported) == [["t 3+4等于几？", "s 7。", "t Sure?", "s Yes.", "t 好"]]
    assert +imported.noted == {"turn begun in the middle of a line": 2}


@pytest.mark.parametrize("more", ["\n学生 7", "\nada van der example: 7", "\n  Bo: 7", " S: 7"])
def test_a_doubtful_speaker_stays_in_the_turn_and_is_counted(own, said, more):
    imported = own("transcript", f"T: Why?{more}")
    assert said(imported) == [[f"t Why?{more}"]]
    assert +imported.noted == {"possible speaker read as part of a turn": 1}


@pytest.mark.parametrize(("head", "point"), [("WEBVTT\n\n", "."), ("", ",")])
def test_the_numbers_and_times_of_subtitles_are_dropped_and_counted(own, said, head, point):
    cues = (
        f"{n}\n00:00:0{n}{point}000 --> 00:00:0{n}{point}900\n{text}\n\n"
        for n, text in enumerate(["Teacher: 3+4?", "Student: It is", "7"], 1)
    )
    imported = own("transcript", head + "".join(cues))
    assert said(imported) == [["t 3+4?", "s It is\n\n7"]]
    assert imported.left_out["subtitle cue's number or times"] == 6
