import csv
import io
import random
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tutorloop.importers import limits
from tutorloop.records import UserError

PAIR = [["t Why?", "s Because"]]


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture(scope="module")
def rows(samples):
    return list(csv.reader(io.StringIO((samples / "table.csv").read_text(encoding="utf-8"))))


def test_interleaved_rows_become_logs_with_their_facts(own, samples, said):
    imported = own("table", samples / "table.csv")
    first, second = imported.records
    assert said(imported)[0][1:] == ["s Is it 17?", "t You added. Try it this way:\n14 + 14 + 14", "s 42"]
    assert (first.problem.answer, first.outcome, first.ratings[0].overall) == ("42", "solved", 5)
    assert (second.language, second.outcome, second.labels) == ("zh", "unsolved", {"conversation_id": "s2"})
    assert imported.summary() == "6 rows gave 2 logs; left out: nothing"


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_a_file_as_it_is_really_saved_gives_the_same_logs(own, samples, rows, encoding, delimiter):
    header = [name.upper().replace("_", " ") for name in rows[0]]
    untidy = [
        ["Class 3, term 1"],
        [],
        header,
        *rows[1:3],
        [""] * 8,
        header,
        *rows[3:],
        ["Total", *[""] * 6, "24"],
    ]
    imported = own("table", written(untidy, delimiter=delimiter).encode(encoding))
    assert imported.records == own("table", samples / "table.csv").records
    assert imported.left_out == {"title row": 1, "repeated header": 1, "conversation with no turns": 1}


@pytest.mark.parametrize("encoding", ["utf-16-be", "utf-16-le"])
def test_utf_16_with_no_byte_order_mark_must_be_named(own, samples, rows, encoding):
    saved = written(rows).encode(encoding)
    with pytest.raises(UserError, match=r"this is not .*text.*--encoding"):
        own("table", saved)
    assert own("table", saved, encoding=encoding).records == own("table", samples / "table.csv").records


@pytest.mark.parametrize(
    ("text", "encoding", "named"),
    [("∠A=30°，求∠B", "utf-8", None), ("It’s ½ of £8", "cp1252", None), ("這是什麼", "big5", "big5")],
)
def test_short_text_is_decoded_rightly(own, said, text, encoding, named):
    assert said(own("table", f"role,text\nT,{text}".encode(encoding), encoding=named)) == [[f"t {text}"]]


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ("会话编号,发言人,发言内容（原文）\n1,王老师,Why?\n1,生2,Because", {}),
        ("session,name,role,text\n1,Ada,tutor,Why?\n,Bo,Pupil,Because", {}),
        ("session,role,text\n7,T,Why?\n7.0,S,Because", {}),
        ("who,text\nAda,Why?\nBo,Because", {"role": ("ada=tutor", "*=student")}),
        (
            "who,text\nAda Example,Why?\nBo,Because",
            {"roster": "name,role\nAda Example,teacher\nBo Sample,学生"},
        ),
        ("a,b\n1,Why?\n-1,Because", {"column": ("speaker=A", "text=b"), "role": ("1=tutor", "-1=student")}),
        ("role,text\nsystem,Joined\nT,Why?\nS,\nS,Because", {}),
        ("role,text\n\nT,Why?\n\nS,Because\n", {}),
        ("turn,role,text\n10,S,Because\n9,T,Why?\n9,T,Why?", {}),
        ("time,role,text\n2026/3/1 下午1:05,S,Because\n2026年3月1日 11:30,T,Why?", {}),
        ("date,time,role,text\n2 Mar 2026,9:00 AM,T,Why?\n,9:01 AM,S,Because", {}),
        ("date,time,role,text\n2 Mar 2026,9:00 AM,T,Why?\n2 Mar 2026,,S,Because", {}),
        ("date,time,role,text\n2 Mar 2026,9:00 AM,S,Because\n1 Mar 2026,9:00 PM,T,Why?", {}),
        ("time,role,text\n01/02/2026 09:31,S,Because\n01/02/2026 09:30,T,Why?", {}),
        ("time,role,text\n01/02/2026,T,Why?\n02/01/2026,S,Because", {"date_order": "month/day"}),
        ("time,role,text\n23:59,T,Why?\n00:01,S,Because", {}),
        ("序号,timestamp,role,text\n1,1772357460,S,Because\n2,1772357400,T,Why?", {}),
        ("time,role,text\nlate,T,Why?\nlater,S,Because", {"column": ("time=",)}),
    ],
)
def test_many_layouts_give_one_dialogue(own, said, table, options):
    assert said(own("table", table, **options)) == PAIR


@pytest.mark.parametrize(
    "table",
    [
        "role,text\nT,a\nS,b\n,\nT,c\nS,d",
        "turn,role,text\n1,T,a\n2,S,b\n1,T,c\n2,S,d",
        "session,problem,role,text\n1,2+2?,T,a\n1,,S,b\n1,3+3?,T,c\n1,,S,d",
    ],
)
def test_a_blank_row_a_restart_or_a_new_problem_begins_a_log(own, said, table):
    assert said(own("table", table)) == [["t a", "s b"], ["t c", "s d"]]


def test_newest_first_keeps_turns_of_one_minute_in_order(own, said):
    assert said(own("table", "time,role,text\n9:31,T,c\n9:30,S,b\n9:30,T,a")) == [["t a", "s b", "t c"]]


@pytest.mark.parametrize(
    ("times", "order"),
    [
        ("12:58,12:59,1:01,1:02", "abcd"),
        ("1:02,1:01,12:59,11:59", "dcba"),
        ("2026/3/1 12:58,,2026/3/1 1:01,", "abcd"),
        ("12:58 PM,12:59 PM,1:01 AM,1:02 AM", "cdab"),
        ("01:01,01:02,12:58,12:59", "abcd"),
        ("12:58,1:01,5:00,9:00", "bcda"),
    ],
)
def test_a_clock_with_no_am_or_pm_may_pass_noon(own, times, order):
    table = written([("time", "text", "role"), *zip(times.split(","), "abcd", "TSTS", strict=True)])
    assert "".join(turn.content for turn in own("table", table).records[0].turns) == order


def test_other_columns_are_counted_unless_kept(own):
    imported = own("table", "role,text,Move,Home\nT,a,probe,1 Sample St\nS,b,,", keep=("move",))
    assert [turn.labels for turn in imported.records[0].turns] == [{"Move": "probe"}, {}]
    assert imported.left_out == {"cell of unused column 'Home'": 1}


def test_a_schools_own_outcomes_and_scale_are_mapped(own):
    table = "role,text,result,rating\nT,a,N/A,\n,,done,8/10"
    log = own("table", table, outcome=("Done=revealed",), rating_scale=(0, 10)).records[0]
    assert (log.outcome, log.ratings[0].overall) == ("revealed", 4)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("a,b\nT,x", "no header .*found 'a', 'b'.*--column"),
        ("role,text,content\nT,x,y", "line 1: 'text' and 'content' could each be the text column"),
        ("id,role,text\n1,T,x", "line 1: 'id' may tell conversations apart"),
        ("role,text\nT,x\nAda,y\nBo,z", "line 3: is 'Ada', 'Bo' a tutor or a student.*--role"),
        ("role,text\nT,x\n,y", "line 3: this row has text but no speaker"),
        ("role,text,\nT,one, two", "line 2: 3 cells under a header of 2"),
        ('role,text\nT,"x\nS,y', "line 2: a quotation mark is unpaired"),
        ("role,text\nT,a\nS,b\n\nT,c", "line 5: .*--blank-lines"),
        ("session,role,text\n1,T,a\n2,T,b\n1,S,c\n,S,d", "line 5: this row could be in any conversation"),
        ("session,turn,role,text\n1,1,T,a\n1,2,S,b\n1,1,T,c", "line 4: a second turn 1"),
        ("time,role,text\n01/02/2026,T,a\n02/01/2026,S,b", "line 2: .*--date-order"),
        ("time,role,text\nsoon,T,a", "line 2: the time is 'soon'"),
        ("role,text,outcome\nT,a,-1", "line 2: the outcome is '-1'.*--outcome"),
        ("role,text,rating\nT,a,4/10", "line 2: the rating is '4/10'.*--rating-scale"),
        ("role,text,rating\nT,a,4\nS,b,2", "line 3: a second, different rating"),
        pytest.param("role,text\nT," + "x" * 100_001, "line 2: a turn is over the limit", id="turn"),
        pytest.param("role,text\nT," + "x" * 1_000_001, "line 2: over the limit", id="line"),
        pytest.param("session,role,text\n" + "1,T,x\n" * 10_001, "line 10002: .*over the limit", id="turns"),
    ],
)
def test_an_ambiguous_or_bad_table_gets_its_line_cause_and_mend(own, table, cause):
    with pytest.raises(UserError, match=f"logs.*{cause}"):
        own("table", table)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"encoding": "klingon"}, "no encoding 'klingon'"),
        ({"encoding": "ascii"}, "not ascii text"),
        ({"column": ("words=text",)}, "write FIELD=HEADER"),
        ({"column": ("rating=stars",)}, "no column 'stars'"),
        ({"role": ("Ada",)}, "write NAME=VALUE"),
        ({"rating_scale": (5, 5)}, "the worst and the best"),
    ],
)
def test_a_mistaken_option_is_explained(own, options, cause):
    with pytest.raises(UserError, match=cause):
        own("table", "role,text\nT,好", **options)


def test_a_file_over_the_limit_is_refused_unread(own, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.FILE_MB * 10**6 + 1)
    with pytest.raises(UserError, match="over the limit of 500 MB"):
        own("table", tmp_path / "huge.csv")


speech = st.text('ab羊7,;\t"\n：=', min_size=1, max_size=8).map(str.strip).filter(bool)


@settings(max_examples=40)
@given(st.lists(st.lists(speech, min_size=1, max_size=4), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_shuffle_of_numbered_rows_gives_the_dialogues_back(own, dialogues, delimiter):
    rows = [
        (f"c{c}", n, "TS"[n % 2], text) for c, texts in enumerate(dialogues) for n, text in enumerate(texts)
    ]
    random.Random(0).shuffle(rows)
    logs = own("table", written([("session", "turn", "role", "text"), *rows], delimiter=delimiter)).records
    logs.sort(key=lambda log: log.labels["conversation_id"])
    assert [[turn.content for turn in log.turns] for log in logs] == dialogues


@settings(max_examples=80)
@given(data=st.data())
def test_a_damaged_table_gives_logs_or_a_message(own, rows, data):
    damaged = [
        [data.draw(st.sampled_from(["time", "turn"])) if c == "turn" else c for c in row] for row in rows
    ]
    for _ in range(2):
        row = data.draw(st.sampled_from(damaged))
        row[data.draw(st.integers(0, 7))] = data.draw(st.text("019:/-.e年² \x1c", max_size=10))
    with suppress(UserError):
        assert own("table", written(damaged)).rows
