"""`learners add`, `list --tokens` and `token`."""

import csv
import hashlib
import re
import shutil
import subprocess
import sys
from dataclasses import astuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.cli.outputs import FAILING, passed_to
from tests.tutor.old_stores import emptied_at
from tutorloop.cli import main
from tutorloop.records.erased import withdrawn_learners
from tutorloop.records.spreadsheets import as_text
from tutorloop.tutor.namesakes import Identity, labels, match
from tutorloop.tutor.store import Store

TWO = "name\nAda Example\nBo Sample\n"
NAMESAKES = "姓名,班级\n王示例,7A\n王示例,7B\n李示例,7B\n"


def tokens_in(text):
    return dict(line.split("\t") for line in text.splitlines())


@pytest.fixture
def roster(tmp_path):
    def write(text):
        (tmp_path / "roster.csv").write_text(text, "utf-8")
        return tmp_path / "roster.csv"

    return write


@pytest.fixture
def learners(capsys):
    """Run `learners …` with an output that is no file, and return the exit code, stdout and stderr."""

    def run(*arguments):
        capsys.readouterr()
        return main(["learners", *map(str, arguments)]), *capsys.readouterr()

    return run


@pytest.fixture
def add(learners, roster):
    """Enrol a roster, and return the tokens that were printed."""

    def run(text, *options):
        code, out, run.said = learners("add", "--roster", roster(text), *options)
        assert code == 0, run.said
        return tokens_in(out)

    return run


@pytest.fixture
def refused(learners, roster, store):
    """The message for a roster that must change nothing."""

    def run(text, *options):
        before = store.people.all()
        code, out, err = learners("add", "--roster", roster(text), *options)
        assert (code, out, store.people.all()) == (2, "", before)
        return err

    return run


def holders(store, tokens):
    return [(account := store.people.with_token(token)) and account.name for token in tokens.values()]


def consenting(store):
    return [account.name for account in store.people.all() if account.consent]


def test_enrolling_again_adds_the_newcomers_and_keeps_the_rest(store, add):
    first = add(TWO + "王示例\n")
    second = add('Name\nCy Placeholder\n"EXAMPLE,  Ada"\n王 示例\u200b\n')
    assert holders(store, first | second) == ["Ada Example", "Bo Sample", "王示例", "Cy Placeholder"]
    assert (list(second), "Kept 2 accounts" in add.said, add(TWO)) == (["Cy Placeholder"], True, {})


@pytest.mark.parametrize(
    ("header", "cells", "marks"),
    [
        ("Class", ["7A", "7B"], ["7A", "7B"]),
        ("Student ID", ["S1", "S2"], ["S1", "S2"]),
        ("学号（必填）", ["001", "2.0"], ["001", "2"]),
        ("UPN", ['"20,240,101"', "20 240 102"], ["20240101", "20240102"]),
        ("班级,学号", ["三(1)班,1", "三(1)班,2"], ["1", "2"]),
        ("班级,座号", ["一班,9", "二班,8"], ["一班", "二班"]),
        ("年级,班级", ["三年级,1班", "四年级,1班"], ["三年级 1班", "四年级 1班"]),
        ("Year,Class", ["1,1", "2,1"], ["1 1", "2 1"]),
        ("Year group,Form", ["Year 7,7A", "Year 7,7B"], ["7A", "7B"]),
    ],
)
def test_namesakes_are_told_apart_in_any_order_and_on_rosters_of_their_own(store, add, header, cells, marks):
    rows = [f"王示例,{own}\n" for own in cells]
    tokens = add(f"name,{header}\n{rows[0]}")
    tokens |= add(f"name,{header}\n{rows[1]}")
    assert holders(store, tokens) == [f"王示例 ({mark})" for mark in marks]
    assert add(f"name,{header}\n{rows[1]}{rows[0]}") == {}


def test_a_name_that_several_share_names_nobody(store, add, learners, refused):
    tokens = add(NAMESAKES)
    for command in (
        ["token", "王示例"],
        ["consent", "王示例", "yes"],
        ["erase", "王示例"],
        ["add", "王示例"],
    ):
        code, _, err = learners(*command)
        assert (code, "王示例 (7A)" in err, "王示例 (7B)" in err) == (2, True, True)
    assert "could be" in refused("name\n王示例\n")
    assert (holders(store, tokens), add("name\n王示例（7B）\n")) == (list(tokens), {})


def test_an_account_with_no_class_takes_that_of_its_one_row(store, add, learners, refused):
    tokens = tokens_in(learners("add", "Ada Example", "Bo Sample (7B)")[1])
    both = "name,class\nAda Example,7A\nAda Example,7B\nBo Sample,7B\n"
    assert "several rows could be" in refused(both)
    assert add("name,class\nAda Example,7B\n") == {}
    assert list(add(both)) == ["Ada Example (7A)"]
    assert holders(store, tokens) == ["Ada Example (7B)", "Bo Sample (7B)"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (TWO + "ada example\n", "listed twice"),
        (TWO + "Ada Example\n", "listed twice"),
        ("name,class\nAda Example,7A\nAda Example,7 a\n", "listed twice"),
        ("name,class\nAda Example,7A\nAda Example,\n", "listed twice"),
        ("序号,姓名\n1,王示例\n2,王示例\n", "listed twice"),
        ("name,id\nAda Example,1.10101E+17\n", "has spoilt"),
        ("name,id\nAda Example,#REF!\n", "has spoilt"),
    ],
)
def test_rows_that_cannot_be_told_apart_add_nobody(refused, text, words):
    assert words in refused(text)


def test_an_id_follows_a_pupil_to_another_class_and_through_a_new_spelling(store, add, refused):
    tokens = add("id,name,class\n007,Jon Sample,7A\n8,Ada Example,7A\n9,Ada Example,7B\n")
    assert add("id,name,class\n7,John Sample,7A\n9,Ada Example,8A\n8,Ada Example,8B\n") == {}
    assert holders(store, tokens) == ["Jon Sample", "Ada Example (8B)", "Ada Example (8A)"]
    assert "that of Jon Sample" in refused("id,name\n7,Cy Placeholder\n")


@pytest.mark.parametrize(("left", "new"), [("王示例", "王样本"), ("Jon Sample", "Ada Sample")])
def test_a_newcomer_in_a_leavers_seat_does_not_get_their_account(store, add, refused, left, new):
    seats = "座号,姓名,班级\n1,李示例,一班\n2,{},一班\n".format
    tokens = add(seats(left))
    assert f"that of {left}" in refused(seats(new))
    assert add(seats(new), "--moved") == {}
    tokens |= add(seats(new) + f"2,{left},一班\n")
    assert (holders(store, tokens), add(seats(new))) == (["李示例", left, new], {})


def test_classes_that_are_each_numbered_from_one_are_different_people(store, add):
    add("学号,姓名\n1,王示例\n2,李示例\n3,赵示例\n", "--class", "一班")
    assert len(add("学号,姓名\n1,王示例\n2,钱示例\n3,孙示例\n", "--class", "二班")) == 3


@pytest.mark.parametrize("classes", [("8A", "8A"), ("7A", "7B")])
def test_pupils_who_seem_to_have_changed_class_are_not_enrolled_twice(store, add, refused, classes):
    tokens = add(TWO, "--class", "7A")
    later = "name,class\nAda Example,{}\nBo Sample,{}\n".format(*classes)
    assert "add --moved" in refused(later)
    assert add(later, "--moved") == {}
    assert tuple(store.people.with_token(own).class_name for own in tokens.values()) == classes


def test_a_name_and_a_seat_number_alone_do_not_make_one_person(add, refused):
    add("姓名,班级,座号\n王示例,一班,9\n")
    assert "may be the same people" in refused("姓名,班级,座号\n王示例,二班,9\n")
    assert list(add("姓名,班级,座号\n王示例,一班,9\n王示例,二班,9\n")) == ["王示例 (二班)"]


def test_a_namesake_on_the_list_of_another_class_is_not_given_the_first_ones_account(add, refused):
    add("王示例\n李示例\n赵示例\n")
    assert "may be the same people" in refused("王示例\n钱示例\n孙示例\n")
    assert list(add("王示例 (7B)\n钱示例\n孙示例\n")) == ["王示例 (7B)", "钱示例", "孙示例"]
    assert list(add("李示例\n周示例\n吴示例\n", "--moved")) == ["周示例", "吴示例"]


def test_a_pupils_row_never_gets_a_teachers_account(add, refused):
    add("name\nAda Example\n", "--teacher")
    assert "enrolled as a teacher" in refused(TWO)


_PEOPLE = st.lists(
    st.builds(
        Identity,
        st.sampled_from(["王示例", "Ada", "Bo"]),
        st.sampled_from("123"),
        st.sampled_from(["A", "B"]),
    ),
    unique_by=lambda own: (own.school_id, own.class_name),
)


@given(_PEOPLE, st.randoms())
def test_each_row_finds_its_own_account_again_whatever_the_order(rows, random):
    accounts = {row: Identity(name, *astuple(row)[1:]) for row, name in labels(rows).items()}
    assert len({own.name for own in accounts.values()}) == len(rows)
    assert match(random.sample(rows, len(rows)), list(accounts.values())) == accounts


@pytest.mark.parametrize(
    ("header", "yes", "no"),
    [("Consent to training", "yes", "no"), ("家长是否同意", "是", "否"), ("Opted out", "", "yes")],
)
def test_the_flag_never_overrides_a_no(store, add, header, yes, no):
    add(f"name,{header}\nAda Example,{yes}\nBo Sample,{no}\n", "--consent")
    assert consenting(store) == ["Ada Example"]
    add(TWO, "--consent")
    assert consenting(store) == ["Ada Example"]


def test_a_column_that_may_be_consent_adds_nobody(refused):
    assert "Consent if asked twice" in refused("name,Consent if asked twice\nBo Sample,no\n", "--consent")


def test_a_pupil_who_is_listed_twice_has_one_account_and_their_no_counts(store, add):
    assert len(add("id,name,consent\n1,Bo Sample,yes\n1,Bo Sample,no\n1,Bo Sample,yes\n")) == 1
    assert consenting(store) == []


def test_a_changed_no_is_a_withdrawal_that_no_roster_undoes(store, add):
    answers = "name,class,consent\n王示例,7A,{}\n王示例,7B,{}\n李示例,7B,{}\n赵示例,7B,{}\n".format
    add(answers("yes", "yes", "", "no"))
    add(answers("", "no", "yes", "yes"))
    assert consenting(store) == ["李示例", "王示例 (7A)"]
    assert withdrawn_learners() == {store.people.named("王示例 (7B)").id}
    add(answers("yes", "yes", "no", "yes"), "--consent")
    add(answers("yes", "yes", "yes", "yes"))
    assert (consenting(store), "does not undo an earlier no" in add.said) == (["王示例 (7A)"], True)


def test_a_withdrawal_holds_when_the_tokens_cannot_be_printed(store, add, roster):
    add(TWO, "--consent")
    path = roster("name,consent\nBo Sample,no\nCy Placeholder,yes\n")
    assert passed_to("a full disk", "learners", "add", "--roster", path) == 2
    assert consenting(store) == ["Ada Example"]


def test_a_file_that_the_shell_has_emptied_gets_the_same_tokens_again(store, roster, tmp_path):
    def run(text, mode="w"):
        assert passed_to(sheet, "learners", "add", "--roster", roster(text), mode=mode) == 0
        return sheet.read_text("utf-8")

    sheet = tmp_path / "tokens.tsv"
    first = run(NAMESAKES)
    assert run(NAMESAKES) == first
    assert run(NAMESAKES + "赵示例,7A\n").startswith(first)
    whole = run(NAMESAKES + "钱示例,7A\n", "a")
    assert holders(store, tokens_in(whole)) == [line.split("\t")[0] for line in whole.splitlines()]
    assert len(whole.splitlines()) == 5


def test_typed_names_are_not_added_twice_but_their_file_is_filled_again(tmp_path):
    command = [sheet := tmp_path / "tokens.tsv", "learners", "add", "pupil 1", "pupil 2"]
    assert passed_to(*command) == 0
    first = sheet.read_text()
    assert (passed_to(*command), sheet.read_text()) == (2, first)


@pytest.mark.parametrize("output", FAILING)
def test_nothing_changes_if_the_tokens_cannot_be_printed(store, add, roster, capsys, output):
    assert passed_to(output, "learners", "add", "--roster", roster(NAMESAKES)) == 2
    assert ("nobody was added" in capsys.readouterr().err, store.people.all()) == (True, [])
    tokens = add(NAMESAKES)
    for whose in (["李示例"], ["--class", "7B"]):
        assert passed_to(output, "learners", "token", *whose) == 2
    assert holders(store, tokens) == list(tokens)


def test_a_kill_while_the_tokens_are_printed_loses_none(store, add, roster):
    text = "name\n" + "".join(f"Pupil {number}\n" for number in range(4000))  # More than a pipe holds.
    command = [sys.executable, "-m", "tutorloop", "learners", "add", "--roster", roster(text)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"Pupil 0\t")
        process.kill()
    tokens = add(text)
    assert len(tokens) == len(store.people.all()) == 4000
    assert store.people.with_token(tokens["Pupil 0"]).name == "Pupil 0"


@pytest.mark.parametrize("way", ["class", "roster", "names"])
def test_tokens_are_renewed_for_a_class_and_for_nobody_else(store, add, learners, roster, way):
    old = add(NAMESAKES)
    secret = store.sign_ins.begin(store.people.named("李示例"), 600)
    whose = {
        "class": ["--class", "7 b"],
        "roster": ["--roster", roster(NAMESAKES.replace("王示例,7A\n", ""))],
        "names": ["王示例 (7B)", "李示例"],
    }
    new = tokens_in(learners("token", *whose[way])[1])
    assert (holders(store, old), store.sign_ins.holder(secret)) == (["王示例 (7A)", None, None], None)
    assert sorted(holders(store, new)) == sorted(new) == ["李示例", "王示例 (7B)"]
    assert tokens_in(learners("list", "--tokens", "--class", "7B")[1]) == new


def test_a_renewal_that_names_a_stranger_renews_nobody(store, add, learners, roster):
    tokens = add(NAMESAKES)
    assert "the classes are 7A, 7B" in learners("token", "--class", "7C")[2]
    assert "not enrolled: 赵示例" in learners("token", "--roster", roster("name\n李示例\n赵示例\n"))[2]
    assert [learners("token", *own)[0] for own in ([], ["李示例", "nobody"], ["--class", ""])] == [2, 2, 2]
    assert holders(store, tokens) == list(tokens)


def test_a_restored_backup_brings_back_no_replaced_token(add, learners, tmp_path):
    tokens = add(TWO)
    assert learners("backup", "--out", tmp_path / "backup.db")[0] == 0
    tokens |= {time: learners("token", "Bo Sample")[1] for time in ("once", "twice")}
    with Store(str(tmp_path / "backup.db")) as restored:
        assert holders(restored, tokens) == ["Ada Example", None, None, "Bo Sample"]


def test_accounts_from_before_seeds_and_classes_keep_their_tokens_and_their_no(store, add, learners):
    token_hash = hashlib.sha256(b"abcdefghjkmnpqrstuvw").hexdigest()
    with emptied_at(store, "0002") as connection:
        connection.exec_driver_sql(
            f"INSERT INTO people VALUES ('p', 'Bo Sample', 'learner', '{token_hash}', false, '', '', 0, 0)"
        )
    new = add("name,class,consent\nAda Example,7A,yes\nBo Sample,7A,yes\n")
    old = store.people.with_token("abcde-fghjk-mnpqr-stuvw")
    assert (old.id, old.class_name, old.consent) == ("p", "7A", False)
    _, out, err = learners("list", "--tokens")
    assert (tokens_in(out), "Bo Sample" in err) == (new, True)


def test_a_copy_of_the_store_without_the_key_shows_no_token(add, learners, tmp_path, monkeypatch):
    monkeypatch.delenv("TUTORLOOP_TOKEN_KEY")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    tokens = add(TWO)
    assert tokens_in(learners("list", "--tokens")[1]) == tokens
    assert (tmp_path / "home/.tutorloop/token.key").stat().st_mode & 0o777 == 0o600
    shutil.rmtree(tmp_path / "home")
    _, out, err = learners("list", "--tokens")
    assert (out, "cannot be shown" in err) == ("", True)
    with Store() as store:
        assert holders(store, tokens) == list(tokens)


def formulas_in(text):
    """However a spreadsheet splits it."""
    cells = [
        cell for mark in ",;\t|" for row in csv.reader(text.splitlines(), delimiter=mark) for cell in row
    ]
    return [cell for cell in (*cells, *re.split("[,;\t|]", text)) if cell.strip().startswith(tuple("=+-@"))]


def test_no_name_or_class_becomes_a_formula(store, learners, roster):
    path = roster('name,class\nAda,"7,=1+1"\nAda,7B\n')
    sheet = learners("add", "A,=1+1", "B; @SUM(A1)", 'C,"+1"', "Sample, Bo-Li", "--roster", path)[1]
    assert list(tokens_in(sheet))[::3] == ["A,'=1+1", "Sample, Bo-Li"]
    assert store.people.with_token(tokens_in(sheet)["A,'=1+1"]).name == "A,=1+1"
    later = (learners(*own)[1] for own in (["list"], ["list", "--tokens"], ["token", "A,=1+1", "Ada (7B)"]))
    assert [formulas_in(text) for text in (sheet, *later)] == [[]] * 4


@given(st.text('a ,;|"=+-@'))
def test_text_stays_text_however_a_line_is_split(name):
    assert (formulas_in(as_text(f"A{name}")), as_text(name).replace("'", "")) == ([], name)


def test_the_summary_says_who_has_no_consent(tutorloop, roster):
    people = roster("name,consent,role\nAda Example,yes,\nBo Sample,no,\nCy Mock,,\nDi Trial,,teacher\n")
    _, _, said = tutorloop("learners", "add", "--roster", people)
    assert "Added 1 learner with consent, 2 learners without consent, 1 teacher" in said
