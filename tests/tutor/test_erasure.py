import json

from tests.loopback import Handler, http_server
from tests.tutor.school import Pupil, open_school
from tests.tutor.scripted import Scripted
from tutorloop.records.erased import erased_file, erased_learners, note_erased
from tutorloop.records.files import read_records
from tutorloop.tutor.erasing import erase_again
from tutorloop.tutor.store import Store


def test_an_erased_learner_stays_out_of_old_files_and_of_a_restored_store(
    store, tutorloop, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    tutor = open_school(store, Scripted())
    for pupil in (goes := Pupil(tutor, "Goes"), stays := Pupil(tutor, "Stays")):
        pupil.start()
        pupil.say(f"Hmm {len(pupil.account.name)}")
    tutorloop("logs", "export", "--out", "logs.jsonl")
    assert [tutorloop("learners", "backup", "--out", "backup.db")[0] for _ in range(2)] == [0, 2]

    code, out, _ = tutorloop("learners", "erase", "Goes", "--no-argilla")
    assert (code, f"erase {goes.account.id}" in out, "logs: none" in out) == (0, True, True)
    assert (
        "erased learner (1)"
        in tutorloop("data", "import", "logs.jsonl", "--format", "records", "--out", "a")[1]
    )
    assert [log.labels["learner"] for log in read_records(tmp_path / "logs.jsonl")] == [stays.account.id]
    row = {"messages": [{"role": "assistant", "content": "Hi"}], "learner": goes.account.id}
    (tmp_path / "chat.jsonl").write_text(json.dumps(row))
    assert (
        "erased learner (1)" in tutorloop("data", "import", "chat.jsonl", "--format", "chat", "--out", "a")[2]
    )

    restored = ["--database", "backup.db"]
    assert "1 of an erased learner" in tutorloop("logs", "export", "--out", "b", *restored)[2]
    assert tutorloop("learners", "erase", goes.account.id, "--no-argilla", *restored)[0] == 0
    with Store("backup.db") as backup:
        assert backup.people.all() == [stays.account]
        assert backup.lessons.get(stays.id).state == stays.lesson


def test_a_registry_that_cannot_be_listed_does_not_stop_an_erasure(store, tutorloop):
    goes = Pupil(open_school(store, Scripted()), "Goes")
    with http_server(Handler) as server:
        code, out, err = tutorloop("learners", "erase", "Goes", "--no-argilla", "--registry", server.url)
    assert (code, goes.account.id in out, "the erasure is done" in err) == (2, True, True)
    assert store.people.all() == []


def test_lists_that_were_saved_on_windows_and_joined_lose_no_id():
    erased_file().write_bytes("0a1b\r\n".encode("utf-8-sig") + '"2c3d",4e5f'.encode("utf-8-sig"))
    assert erased_learners() == {"0a1b", "2c3d", "4e5f"}
    erased_file().write_bytes(b"0a1b\n" + "6a7b\r\n".encode("utf-16-le"))
    assert erased_learners() == {"0a1b", "6a7b"}


def test_a_learner_whom_a_restore_brought_back_is_erased_again(store):
    tutor = open_school(store, Scripted())
    goes, stays = Pupil(tutor, "Goes"), Pupil(tutor, "Stays")
    note_erased(goes.account.id)
    assert (erase_again(store), erase_again(store), store.people.all()) == (1, 0, [stays.account])
