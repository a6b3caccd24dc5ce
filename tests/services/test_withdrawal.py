"""Consent and erasure on a real Argilla."""

from pathlib import Path

from tests.services.school import School
from tests.tutor.school import Pupil, open_school
from tests.tutor.scripted import Scripted
from tutorloop.annotation.argilla import layout
from tutorloop.records.erased import note_consent


def test_a_withdrawal_reaches_argilla_however_it_is_made(argilla, store, tutorloop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    school, tutor, names = School(argilla), open_school(store, Scripted()), {}
    for number, name in enumerate(["Ada", "Ben", "Cleo", "Dov", "Eve", "Fay", "Gus"]):
        (pupil := Pupil(tutor, name)).start()
        pupil.say(f"1{number}")
        names[pupil.account.id] = name

    def run(*arguments):
        code, out, err = tutorloop(*arguments)
        assert code == 0, err
        return out

    def push():
        assert school.annotate("push", "logs.jsonl", "--task", "rating", "--overlap", 0) == 0

    def on_the_server():
        records = (record for own in school.queues() for record in school.records(own).values())
        return sorted(names[layout.item_of(record).record.labels["learner"]] for record in records)

    def withdraw_elsewhere(name):
        note_consent([store.people.named(name).id], False)

    run("logs", "export", "--out", "logs.jsonl")
    push()
    teacher, (queue,) = school.account("teacher"), school.queues()
    teacher.answer([(record, {"overall": "4"}) for record in teacher.visible(queue)])
    assert school.annotate("pull", "--out", "labels") == 0

    assert "1 record deleted" in run("learners", "consent", "Ada", "no")
    assert on_the_server() == ["Ben", "Cleo", "Dov", "Eve", "Fay", "Gus"]
    Path("class.csv").write_text("name,consent\nBen,no\n")
    run("learners", "add", "--roster", "class.csv")
    assert on_the_server() == ["Cleo", "Dov", "Eve", "Fay", "Gus"]

    # The server holds records that the list bars, as it does after a restore.
    withdraw_elsewhere("Cleo")
    run("annotate", "up")
    assert on_the_server() == ["Dov", "Eve", "Fay", "Gus"]
    withdraw_elsewhere("Dov")
    run("learners", "enforce")
    assert on_the_server() == ["Eve", "Fay", "Gus"]
    run("learners", "erase", "Eve")
    assert on_the_server() == ["Fay", "Gus"]
    withdraw_elsewhere("Fay")
    assert school.annotate("pull", "--out", "labels") == 0
    assert on_the_server() == ["Gus"]
    pulled = "".join(path.read_text("utf-8") for path in Path("labels").iterdir())
    assert [name for learner, name in names.items() if learner in pulled] == ["Gus"]

    run("annotate", "status", "--html", "status.html", "--workspace", school.name)
    assert {path.stat().st_mode & 0o777 for path in (Path("status.html"), *Path("labels").iterdir())} == {
        0o600
    }

    run("learners", "consent", "Ada", "yes")
    push()
    assert on_the_server() == ["Ada", "Gus"]
