"""A withdrawal of consent reaches as far as an erasure, and can be undone."""

import shutil
import stat
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.loopback import free_ports
from tests.tutor.school import Pupil, open_school
from tests.tutor.scripted import Scripted
from tutorloop.annotation.archive import pull_into, read_archive
from tutorloop.records import erased
from tutorloop.records.files import read_records
from tutorloop.tutor.erasing import erase_again
from tutorloop.tutor.store import Store


@pytest.fixture
def pupils(store, tutorloop, tmp_path, monkeypatch):
    """The ids of two who have been exported and backed up."""
    monkeypatch.chdir(tmp_path)
    tutor, ids = open_school(store, Scripted()), []
    for name, answer in (("Ada Goes", "18"), ("Ben Stays", "19")):
        (pupil := Pupil(tutor, name)).start()
        pupil.say(answer)
        ids.append(pupil.account.id)
    assert tutorloop("logs", "export", "--out", "earlier.jsonl")[0] == 0
    assert tutorloop("learners", "backup", "--out", "backup.db")[0] == 0
    return ids


def learners_in(name):
    return {log.labels["learner"] for log in read_records(Path(name))}


def test_a_withdrawal_reaches_an_earlier_export_until_consent_is_given_again(pupils, store, tutorloop):
    goes, stays = pupils
    code, out, _ = tutorloop("learners", "consent", "Ada Goes", "no")
    assert (code, "learned from their logs: none" in out) == (0, True)
    assert learners_in("earlier.jsonl") == {stays}
    imported = tutorloop("data", "import", "earlier.jsonl", "--format", "records", "--out", "a.jsonl")[1]
    assert "withdrew consent (1)" in imported
    assert (erase_again(store), len(store.lessons.of(goes))) == (0, 1)

    assert tutorloop("learners", "consent", "Ada Goes", "yes")[0] == 0
    assert tutorloop("logs", "export", "--out", "later.jsonl")[0] == 0
    assert learners_in("earlier.jsonl") == learners_in("later.jsonl") == {goes, stays}


def test_a_restored_backup_does_not_bring_consent_back(pupils, tutorloop):
    goes, stays = pupils
    tutorloop("learners", "consent", "Ada Goes", "否")
    shutil.copy("backup.db", "served.db")
    assert "Ada Goes\tlearner\tno consent" in tutorloop("learners", "list", "--database", "backup.db")[1]
    assert "1 with no consent" in tutorloop("logs", "export", "--out", "b", "--database", "backup.db")[2]
    with Store("served.db") as served:
        erase_again(served)
        assert {own.id: own.consent for own in served.people.all()} == {goes: False, stays: True}


def test_the_list_is_all_that_another_machine_needs(pupils, tutorloop, monkeypatch):
    goes, stays = pupils
    tutorloop("learners", "consent", "Ada Goes", "no")
    sent = erased.erased_file().read_text()
    monkeypatch.setenv("TUTORLOOP_ERASED", "theirs.txt")
    monkeypatch.setenv("TUTORLOOP_DATABASE", "theirs.db")
    Store().database.close()
    assert learners_in("earlier.jsonl") == {goes, stays}
    Path("theirs.txt").write_text(sent)
    assert learners_in("earlier.jsonl") == {stays}
    assert [tutorloop("learners", *words)[0] for words in (["enforce"], ["consent", goes, "no"])] == [0, 0]
    assert tutorloop("learners", "consent", goes, "yes")[0] == 2  # Only the school can give it.


def test_erasing_every_entry_of_the_list_erases_nobody_who_only_withdrew(pupils, store, tutorloop):
    tutorloop("learners", "consent", "Ada Goes", "no")
    (entry,) = erased.erased_file().read_text().split()
    assert tutorloop("learners", "erase", entry)[0] == 0
    assert (len(store.people.all()), erased.erased_learners()) == (2, set())


def test_a_withdrawal_holds_when_argilla_is_down(pupils, store, tutorloop, monkeypatch):
    monkeypatch.setenv("ARGILLA_API_URL", f"http://127.0.0.1:{free_ports(1)[0]}")
    monkeypatch.setenv("ARGILLA_API_KEY", "only-for-tests")
    code, _, err = tutorloop("learners", "consent", "Ada Goes", "no")
    assert (code, "tutorloop learners enforce" in err) == (2, True)
    assert (store.people.named("Ada Goes").consent, learners_in("earlier.jsonl")) == (False, {pupils[1]})
    assert tutorloop("learners", "consent", "Ada Goes", "no", "--no-argilla")[0] == 0


def test_a_mistyped_name_changes_nobodys_consent(pupils, tutorloop):
    assert tutorloop("learners", "consent", "Ada Goes", "Nobody Known", "no")[0] == 2
    assert learners_in("earlier.jsonl") == set(pupils)


def test_a_no_on_a_roster_that_is_enrolled_again_is_a_withdrawal(pupils, tutorloop):
    Path("class.csv").write_text("Name,Consent to training\nAda Goes,no\nBen Stays,yes\n")
    assert tutorloop("learners", "add", "--roster", "class.csv", "--consent")[0] == 0
    assert learners_in("earlier.jsonl") == {pupils[1]}
    assert "1 with no consent" in tutorloop("logs", "export", "--out", "b", "--database", "backup.db")[2]


def test_a_no_on_the_roster_of_an_export_keeps_that_child_out(pupils, tutorloop):
    Path("class.csv").write_text('Name,家长是否同意\n"Goes, Ada",否\nBen Stays,是\n', "utf-8")
    err = tutorloop("logs", "export", "--out", "later.jsonl", "--roster", "class.csv")[2]
    assert ("1 with no consent on the roster" in err, learners_in("later.jsonl")) == (True, {pupils[1]})


def test_a_pull_clears_its_folder_and_keeps_it_private(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "surface/v1/labels", tmp_path / "labels")
    (queue,) = read_archive(folder)
    record = queue.items[0].record.model_copy(update={"labels": {"learner": "0a1b"}})
    theirs = queue.model_copy(update={"items": (queue.items[0].model_copy(update={"record": record}),)})
    (folder / "answers.jsonl").write_text(theirs.model_dump_json(), "utf-8")
    pull_into(folder, [])
    assert "0a1b" in (folder / "answers.jsonl").read_text("utf-8")
    erased.note_consent(["0a1b"], False)
    pull_into(folder, [])
    assert not any("0a1b" in path.read_text("utf-8") for path in folder.iterdir())
    assert {stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()} == {0o600}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(
    answers=st.lists(st.tuples(st.sampled_from(["0a1b", "2c3d"]), st.booleans()), max_size=8),
    between=st.sampled_from(["\n", "\r\n", ",", '","', "\t", " \ufeff"]),
    random=st.randoms(),
)
def test_the_latest_answer_holds_however_lists_are_joined(answers, between, random):
    erased.erased_file().write_text("4e5f")
    for learner, answer in answers:
        erased.note_consent([learner], answer)
    entries = erased.erased_file().read_text().split() * 2
    random.shuffle(entries)
    erased.erased_file().write_text(between.join(entries), "utf-8")
    assert (erased.consent_answers(), erased.erased_learners()) == (dict(answers), {"4e5f"})
