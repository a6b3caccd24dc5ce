"""Lessons, and teachers' flags on their dialogues.

No lesson is locked, so a killed worker holds nothing up. A write counts only if the lesson is still as
it was read.
"""

import secrets
from collections import defaultdict
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Row, bindparam, delete, insert, select, update

from tutorloop.records.base import now
from tutorloop.records.errors import located
from tutorloop.tutor.lesson import Lesson
from tutorloop.tutor.store.database import Database
from tutorloop.tutor.store.tables import flags, lessons

# Built once, since every turn runs them.
_GET = select(lessons).where(lessons.c.id == bindparam("lesson"))
_IF_UNCHANGED = update(lessons).where(
    lessons.c.id == bindparam("lesson"), lessons.c.revision == bindparam("read")
)


class StoredLesson(BaseModel):
    id: str
    learner: str
    course: str
    number: int
    """Among this learner's lessons in the course."""
    revision: int
    part: str | None
    """Of a long step that is under way."""
    time: str
    """Of the last change."""
    state: Lesson


class Lessons:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, learner: str, course: str, number: int, lesson: Lesson) -> None:
        """Nothing happens where another request has begun this one."""
        place = {"id": secrets.token_hex(8), "learner": learner, "course": course, "number": number}
        self._database.change(insert(lessons).values(place | {"revision": 0} | _content(lesson)))

    def get(self, lesson: str) -> StoredLesson | None:
        return next(map(_stored, self._database.rows(_GET, lesson=lesson)), None)

    def of(self, learner: str, course: str | None = None, most: int | None = None) -> list[StoredLesson]:
        """Within a course, the newest first."""
        within = [] if course is None else [lessons.c.course == course]
        query = select(lessons).where(lessons.c.learner == learner, *within).order_by(lessons.c.number.desc())
        return list(map(_stored, self._database.rows(query.limit(most))))

    def save(self, stored: StoredLesson, *, touch: bool = True) -> bool:
        """False where someone else has changed or erased it. Without `touch`, its time stays."""
        values = _content(stored.state) | {"revision": stored.revision + 1, "part": None}
        values |= {} if touch else {"time": stored.time}
        if saved := self._database.change(_IF_UNCHANGED, lesson=stored.id, read=stored.revision, **values):
            stored.revision, stored.part = stored.revision + 1, None
        return saved

    def report(self, stored: StoredLesson, part: str) -> None:
        self._database.change(_IF_UNCHANGED, lesson=stored.id, read=stored.revision, part=part)

    def flag(self, lesson: str, round_: int, note: str | None) -> None:
        """None takes the flag off."""
        self._database.change(delete(flags).where(flags.c.lesson == lesson, flags.c.round == round_))
        if note is not None:
            self._database.change(insert(flags).values(lesson=lesson, round=round_, note=note))

    def reword_flag(self, lesson: str, round_: int, note: str) -> None:
        """A flag that has been taken off stays off."""
        flagged = update(flags).where(flags.c.lesson == lesson, flags.c.round == round_)
        self._database.change(flagged.values(note=note))

    def flags_of(self, learner: str) -> dict[str, dict[int, str]]:
        """Notes, by lesson and round."""
        found: dict[str, dict[int, str]] = defaultdict(dict)
        for row in self._database.rows(select(flags).join(lessons).where(lessons.c.learner == learner)):
            found[row.lesson][row.round] = row.note
        return found


def _stored(row: Row[Any]) -> StoredLesson:
    with located(f"the stored lesson {row.id}"):
        return StoredLesson(**row._asdict() | {"state": Lesson.model_validate_json(row.state)})


def _content(lesson: Lesson) -> dict[str, str]:
    return {"state": lesson.model_dump_json(), "time": now().isoformat()}
