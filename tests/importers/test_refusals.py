"""A no keeps a child out of an import. Every person here is a placeholder."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tutorloop.importers import Options, convert_files, import_files
from tutorloop.importers.privacy.refusals import Refusals
from tutorloop.importers.privacy.roster import read_roster
from tutorloop.importers.report import Report
from tutorloop.records import UserError

ROSTER = """id,name,role,nickname,Consent to training
101,Ada Example,student,,yes
102,Bo Sample,student,Bobo,no
103,张小明,学生,,否
104,王芳,学生,,不同意
105,Di Blank,student,,
,Cy Placeholder,teacher,,no
,Tess Teacherly,teacher,,"""
REFUSED = "dialogue of a student who refused consent"


def rows(*dialogues):
    """Chat rows whose students say their own position."""
    return "\n".join(
        json.dumps({"messages": [{"role": "user", "content": str(at)}], **keys})
        for at, keys in enumerate(dialogues)
    )


def kept(imported):
    return [next(turn.content for turn in log.turns if turn.role == "student") for log in imported.records]


def table(*speakers):
    lines = (
        f'{at},Tess Teacherly,tutor,Why?\n{at},"{name}",student,{at}' for at, name in enumerate(speakers)
    )
    return "\n".join(["session,speaker,role,text", *lines])


@pytest.mark.parametrize(
    "speaker",
    [
        "Bo Sample",
        "BO  SAMPLE",
        "Sample, Bo",
        "Bo",
        "Bo S.",
        "Bo J. Sample",
        "Bobo",
        "Bo Sample (Year 7)",
        "bo.sample@example.org",
        "102",
        "张小明",
        "小明",
        "张小明同学",
        "三班 张小明",
        "Zhang Xiaoming",
        "王 芳",
    ],
)
def test_the_rosters_no_holds_however_the_speaker_is_written(own, speaker):
    imported = own("table", table("Ada Example", speaker), roster=ROSTER)
    assert (kept(imported), imported.left_out[REFUSED]) == (["0"], 1)


def test_other_people_with_a_part_of_the_name_stay(own):
    imported = own("table", table("Bo Other", "Jo Sample", "Bo K.", "王芳芳", "李小明"), roster=ROSTER)
    assert len(imported.records) == 5
    assert imported.noted["dialogue kept whose student could not be found on the roster"] == 5


def test_a_blank_is_no_consent_but_a_teacher_must_say_no(own):
    logs = table("Di Blank", "Ada") + "\n2,Cy Placeholder,tutor,Why?\n2,Ada,student,2"
    imported = own("table", logs, roster=ROSTER)
    assert kept(imported) == ["1"]
    assert imported.left_out == {
        "dialogue of a student whose consent is blank": 1,
        "dialogue of a teacher who refused consent": 1,
    }


def test_a_shared_dialogue_goes_whole_and_the_name_is_masked_in_the_rest(own):
    logs = table("Ada") + "\n0,Bo,student,Me too\n1,Ada,student,Bo Sample told me"
    (text,) = kept(own("table", logs, roster=ROSTER))
    assert re.fullmatch(r"\[NAME-\w+] told me", text)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Student name", ("Ada Example", "Bo Sample")),
        ("学号", ("101", "00102")),
        ("Pupil first name,Pupil surname", ("Ada,Example", "Bo,Sample")),
        ("Account holder", ("Ada Example", "Bo Sample")),
    ],
)
def test_the_child_may_be_named_in_another_column(own, header, cells):
    logs = f"session,role,text,{header}\n1,S,a,{cells[0]}\n2,T,Why?,{cells[1]}\n2,S,b"
    assert kept(own("table", logs, roster=ROSTER)) == ["a"]


@pytest.mark.parametrize(
    "keys",
    [
        {"student_name": "Bo Sample"},
        {"name": "Bo Sample"},
        {"user": "张小明"},
        {"learner": "Bo Sample"},
        {"metadata": {"student": {"id": 102}}},
        {"id": "bo-sample-3"},
        {"messages": [{"role": "user", "name": "bo_sample", "content": "1"}]},
        {"messages": [{"role": "assistant", "content": "Hi Bo, what is 3 + 4?"}]},
        {"messages": [{"role": "user", "content": "我是张小明"}]},
        {"user": "CoolCat", "consent": True, "messages": [{"role": "user", "content": "I am Bo Sample"}]},
        {"consent": False},
        {"Consent to training": "No"},
        {"meta": {"家长是否同意": "否"}},
        {"consent": {"training": False, "date": "2026-03-01"}},
        {"optOut": True},
        {"consent": None},
        {"messages": [{"role": "user", "content": "1", "consent": 0}]},
    ],
    ids=str,
)
def test_a_chat_row_is_kept_out_by_its_student_or_its_own_no(own, keys):
    imported = own("chat", rows({"student_name": "Ada Example", "opt_out": False}, keys), roster=ROSTER)
    assert kept(imported) == ["0"]
    assert sum(count for reason, count in imported.left_out.items() if "consent" in reason) == 1


def test_a_no_in_one_row_holds_for_the_childs_other_dialogues_in_every_file(tmp_path):
    first = rows({"user_id": "u7", "consent": True}, {"student": "Bo Sample"}, {"id": 5}, {"user_id": "u8"})
    last = rows({"user_id": "u7", "consent": False}, {"student": "bo sample", "consent": "no", "id": 5})
    (tmp_path / "a").write_text(first)
    (tmp_path / "b").write_text(last)
    assert kept(import_files([tmp_path / "a", tmp_path / "b"], "chat")) == ["3"]


def test_a_tables_consent_may_be_written_once_or_on_every_row(own):
    logs = """session,speaker,role,text,problem,家长是否同意
1,王老师,老师,几？,,是
1,Student 1,学生,a,,
2,Bo,学生,b,p,是
3,王老师,老师,几？,p,
3,Bo,学生,c,q,
3,Bo,学生,,,否
4,Student 1,学生,d,,否
5,Cy,学生,e,,
6,Ada,学生,f,,是
6,Di,学生,g,,
7,Ada,学生,h,,是
7,Ada,学生,i,,"""
    imported = own("table", logs)
    assert kept(imported) == ["a", "h"]
    assert imported.noted["column '家长是否同意' read as consent"] == 1


def test_namesakes_are_told_apart_only_by_an_id(own):
    roster = "学号,姓名,同意\n1,王芳,是\n2,王芳,否"
    chats = rows({"姓名": "王芳", "学号": 1}, {"姓名": "王芳", "学号": 2}, {"姓名": "王芳"})
    assert kept(own("chat", chats, roster=roster)) == ["0"]


@pytest.mark.parametrize(
    "second",
    [
        "T: Why?\nBo Sample: b",
        "Conversation 2 - Bo Sample\nT: Why?\nS: b",
        "Conversation 2\nConsent to training: no\nT: Why?\nS: b",
        "家长是否同意：否\n老师：几？\n学生：b",
        "Conversation 2\nT: Why?\nS: b\nOpt out: yes",
        "Conversation 2\nT: Why?\nS: b\n\nConsent: no",
        "Consent: no\nProblem: 1 + 1?\nT: Why?\nS: b",
    ],
)
def test_a_transcript_is_kept_out_by_its_speaker_heading_or_consent_line(own, second):
    marked = "Conversation 1\n" * ("Conv" in second or "Problem" in second)
    last = "Conversation 3\n" * bool(marked)
    text = f"{marked}T: Why?\nS: a\n\n{second}\n\n{last}T: Why?\nS: c"
    assert kept(own("transcript", text, roster=ROSTER)) == ["a", "c"]


def test_a_no_above_a_transcripts_first_heading_holds_for_the_whole_file(own):
    text = "Consent: no\n\nLesson 1\nT: Why?\nS: a\nLesson 2\nT: Why?\nS: b"
    assert own("transcript", text).left_out == {REFUSED: 2}


def test_a_file_named_after_the_child_is_kept_out(tmp_path):
    (tmp_path / "roster.csv").write_text(ROSTER)
    files = [tmp_path / "Ada Example.txt", tmp_path / "bo_sample_2.txt"]
    for at, file in enumerate(files):
        file.write_text(f"T: Why?\nS: {at}")
    assert kept(import_files(files, "transcript", Options(roster=tmp_path / "roster.csv"))) == ["0"]


def test_if_everyone_refuses_an_older_import_is_emptied(tmp_path):
    (tmp_path / "in").write_text(rows({"consent": False}))
    (tmp_path / "out").write_text("the child's words")
    assert convert_files([tmp_path / "in"], "chat", tmp_path / "out").left_out == {REFUSED: 1}
    assert (tmp_path / "out").read_text() == ""


def test_records_and_public_formats_keep_a_no_out_too(import_rows, first_row):
    log = {"turns": [{"role": "student", "content": "a"}], "source": {"name": "chat"}}
    imported = import_rows("records", log | {"labels": {"consent": False}}, log | {"labels": {"train": True}})
    assert (len(imported.records), imported.left_out) == (1, {"row that refuses consent": 1})
    assert not import_rows("mathdial", first_row("mathdial.jsonl") | {"consent": "no"}).records


@pytest.mark.parametrize(
    ("format", "content", "where"),
    [
        ("table", "role,text,Media release signed\nS,a,no", "line 2"),
        ("table", "role,text,consent\nS,a,yes\nS,b,ask again", "line 3"),
        ("chat", rows({}, {"consent_level": 2}), "line 2"),
        ("transcript", "Photo consent: no\nT: Why?", "line 1"),
    ],
)
def test_what_may_be_consent_and_is_not_understood_stops_the_import(own, format, content, where):
    with pytest.raises(UserError, match=f"{where}: .* not understood.*--consent-column"):
        own(format, content)


@pytest.mark.parametrize(("sense", "expected"), [("agrees", "0"), ("refuses", "1"), ("ignore", "01")])
def test_the_user_can_say_what_a_column_means(own, sense, expected):
    chats = rows({"GDPR": True}, {"GDPR": False})
    assert kept(own("chat", chats, consent_column=(f"gdpr={sense}",))) == list(expected)


@pytest.mark.parametrize(
    "roster",
    ["Ada Example\nBo Sample (no consent)", "name,notes\nAda Example,new\nBo Sample,Parents opted out"],
)
def test_a_refusal_in_a_note_counts(tmp_path, roster):
    (tmp_path / "roster.csv").write_text(roster)
    refusals = Refusals(read_roster(tmp_path / "roster.csv", None, Report()))
    assert [refusals.refuses(name) for name in ("Ada Example", "Bo Sample")] == [False, True]


@pytest.mark.parametrize(
    ("format", "logs"),
    [
        ("table", "session,role,text,备注\n1,学生,a,家长不同意\n2,学生,b,"),
        ("table", "session,speaker,role,text\n1,Bo (no consent),student,a\n2,Ada,student,b"),
        ("transcript", "对话 1（家长不同意）\n学生：a\n\n对话 2\n学生：b"),
        ("transcript", "Lesson 1\nStudent: b\n\nLesson 2 (no consent)\nStudent: a"),
        ("transcript", "Lesson 1\nNote: parents opted out\nStudent: a\n\nLesson 2\nStudent: b"),
    ],
)
def test_a_refusal_in_a_note_of_the_logs_counts(own, format, logs):
    imported = own(format, logs)
    assert (kept(imported), imported.left_out[REFUSED]) == (["b"], 1)


def test_an_id_in_full_width_digits_is_the_same_conversation(own):
    assert kept(own("table", "session,role,text,opt out\n１,T,a,yes\n1,S,b,\n2,S,c,")) == ["c"]


def test_a_refusal_among_a_chat_rows_tags_counts(own):
    assert kept(own("chat", rows({"tags": ["no-consent", "maths"]}, {"tags": ["maths"]}))) == ["1"]


@pytest.mark.parametrize(
    "roster",
    ["Opted out\nname\nBo Sample", "不同意名单\n张小明", ",Consent,\nname,Photos,AI\nBo Sample,yes,no"],
)
def test_a_roster_whose_title_speaks_of_consent_needs_a_column_of_answers(own, roster):
    with pytest.raises(UserError, match="speaks of consent, but no column holds the answers"):
        own("table", table("Bo Sample"), roster=roster)


@pytest.mark.parametrize("speaker", ["Bo Sampl", "bsample", "張小明", "张晓明", "12号张小明", "王方"])
def test_a_misspelt_speaker_is_kept_out(own, speaker):
    assert kept(own("table", table(speaker, "Ada Example"), roster=ROSTER)) == ["1"]


def test_a_pupil_who_consents_is_kept_though_their_name_sounds_like_anothers(own):
    assert kept(own("table", table("王方", "王芳"), roster="姓名,同意\n王方,是\n王芳,否")) == ["0"]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["Ada Lind", "Bo Berg", "张小明"]), st.booleans()), min_size=1))
def test_exactly_the_children_who_never_say_no_are_imported(own, answers):
    refusers = {name for name, consent in answers if not consent}
    imported = own("chat", rows(*({"student": name, "consent": consent} for name, consent in answers)))
    assert kept(imported) == [str(at) for at, (name, _) in enumerate(answers) if name not in refusers]
