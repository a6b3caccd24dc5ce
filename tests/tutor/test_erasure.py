import json

from tests.tutor.school import Pupil, open_school
from tests.tutor.scripted import Scripted
from tutorloop.records.files import read_records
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
