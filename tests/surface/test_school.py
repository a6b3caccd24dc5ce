"""A school's files, as the first release wrote them.

It exported its logs, took 王示例's withdrawal of consent, made the backup, and then erased Ben Erased.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.surface.test_formats import V1, keeps
from tutorloop.records.erased import erased_file, erased_learners
from tutorloop.records.files import read_records
from tutorloop.tutor.store import Store


@pytest.fixture
def ids(tmp_path, monkeypatch):
    """By name. The backup is restored as the store."""
    monkeypatch.chdir(shutil.copytree(V1 / "school", tmp_path, dirs_exist_ok=True))
    with closing(sqlite3.connect("tutor.db")) as connection:
        connection.executescript(Path("backup.sql").read_text("utf-8"))
        return dict(connection.execute("SELECT name, id FROM people"))


def tables():
    with closing(sqlite3.connect("tutor.db")) as connection:
        connection.row_factory = sqlite3.Row
        return {
            name: [dict(row) for row in connection.execute(f"SELECT * FROM {name} ORDER BY 1")]
            for name in ("people", "courses", "lessons", "flags", "alerts")
        }


def learners_in(name):
    return {log.labels["learner"] for log in read_records(Path(name))}


def test_every_row_outlives_the_migrations_and_tokens_still_work(ids):
    before = tables()
    with Store() as store:
        assert store.people.with_token("94ktz-vzk7g-hhke2-ngebp").id == ids["Ada Stays (Year 7)"]
        (alert,) = store.alerts.of(ids["Dov Paused"])
        assert (alert.resolved_by, alert.pauses, store.alerts.open()) == ("Test Teacher", True, [])
        for row in before["lessons"]:
            assert keeps(json.loads(row["state"]), store.lessons.get(row["id"]).state.model_dump(mode="json"))
    assert keeps(before, tables())


def test_the_export_opens_whole_but_for_those_on_the_list(ids):
    assert erased_learners() == {ids["Ben Erased"]}
    assert len(learners_in("exported.jsonl")) == 3
    erased_file().unlink()
    written = [json.loads(line) for line in Path("exported.jsonl").read_text("utf-8").splitlines()]
    assert keeps(written, [log.model_dump(mode="json") for log in read_records(Path("exported.jsonl"))])


def test_what_was_asked_for_then_reaches_the_backup_and_the_export(ids, tutorloop):
    assert "1 account deleted" in tutorloop("learners", "enforce")[1]
    assert "Ben" not in str(tables())
    assert learners_in("exported.jsonl") == {ids["Ada Stays (Year 7)"], ids["Cleo Scared"]}


def test_a_sign_that_the_screen_missed_then_is_not_exported_again(ids, tutorloop):
    assert tutorloop("logs", "export", "--out", "again.jsonl")[0] == 0
    (log,) = read_records(Path("again.jsonl"))
    assert log.labels["learner"] == ids["Ada Stays (Year 7)"]
    assert log.turns[1].content.endswith("] told me to add this year")
