"""The courses on offer."""

import hashlib
from threading import Lock

from sqlalchemy import bindparam, delete, insert, select

from tutorloop.records.errors import located
from tutorloop.tutor.courses.course import Course
from tutorloop.tutor.courses.retrieval import Library, vectors_of
from tutorloop.tutor.store.database import Database
from tutorloop.tutor.store.tables import courses

_DIGEST = select(courses.c.digest).where(courses.c.title == bindparam("title"))


class Courses:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._indexed: dict[str, tuple[str, Library]] = {}
        self._indexing = Lock()

    def put(self, course: Course) -> bool:
        """True where it replaced a course of the same title. Learners' lessons and mastery stay."""
        content, vectors = course.model_dump_json(), vectors_of(course)
        digest = hashlib.sha256(content.encode()).hexdigest()
        with self._database.changing() as connection:
            replaced = connection.execute(delete(courses).where(courses.c.title == course.title)).rowcount
            row = {"title": course.title, "digest": digest, "content": content, "vectors": vectors}
            connection.execute(insert(courses), row)
        return bool(replaced)

    def remove(self, title: str) -> bool:
        return self._database.change(delete(courses).where(courses.c.title == title))

    def titles(self) -> list[str]:
        return sorted(row.title for row in self._database.rows(select(courses.c.title)))

    def library(self, title: str) -> Library | None:
        """Read once, and again after a change."""
        if not (found := self._database.rows(_DIGEST, title=title)):
            return None
        if self._indexed.get(title, ("",))[0] != found[0].digest:
            with self._indexing:
                stale = courses.c.digest != self._indexed.get(title, ("",))[0]
                for row in self._database.rows(select(courses).where(courses.c.title == title, stale)):
                    with located(f"the stored course {title}"):
                        course = Course.model_validate_json(row.content)
                    self._indexed[title] = row.digest, Library(course, row.vectors)
        return self._indexed[title][1] if title in self._indexed else None

    def all(self) -> list[Course]:
        return [library.course for title in self.titles() if (library := self.library(title))]
