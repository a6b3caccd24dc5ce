import json
import shutil

import pytest
from sqlalchemy import select, update

from tests.tutor.school import Pupil, open_school
from tests.tutor.scripted import Scripted
from tutorloop.tutor.store.database import Database
from tutorloop.tutor.store.tables import lessons


def modes(folder):
    return {path.name: path.stat().st_mode & 0o777 for path in folder.iterdir()}


@pytest.mark.parametrize(("copied", "opened"), [(0o644, 0o600), (0o664, 0o600), (0o660, 0o660)])
def test_a_restored_database_and_its_side_files_are_not_readable_by_all(store, tmp_path, copied, opened):
    store.database.copy_to(backup := tmp_path / "backups/tutor.db")
    assert modes(backup.parent) == {"tutor.db": 0o600}
    (folder := tmp_path / "restored").mkdir()
    shutil.copyfile(backup, folder / "tutor.db").chmod(copied)
    database = Database(str(folder / "tutor.db"))
    assert modes(folder) == dict.fromkeys(["tutor.db", "tutor.db-wal", "tutor.db-shm"], opened)
    database.close()


def test_reasoning_that_a_stored_lesson_holds_is_not_read_back(store):
    pupil = Pupil(open_school(store, Scripted()))
    said = pupil.start().dialogue.turns[0].content
    (row,) = store.database.rows(select(lessons))
    state = row.state.replace(json.dumps(said), json.dumps(f"<think>It is 47.</think>{said}"))
    assert state != row.state
    store.database.change(update(lessons).values(state=state))
    assert pupil.lesson.dialogue.turns[0].content == said
