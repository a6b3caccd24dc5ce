"""Teachers' practice dialogues, as JSON that the store does not read."""

import secrets
from typing import NamedTuple

from sqlalchemy import insert, select, update

from tutorloop.tutor.store.database import Database
from tutorloop.tutor.store.tables import practices


class StoredPractice(NamedTuple):
    id: str
    teacher: str
    revision: int
    state: str


class Practices:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, teacher: str, state: str) -> str:
        key = secrets.token_hex(8)
        self._database.change(insert(practices).values(id=key, teacher=teacher, revision=0, state=state))
        return key

    def of(self, teacher: str) -> list[StoredPractice]:
        query = select(practices).where(practices.c.teacher == teacher)
        return [StoredPractice._make(row) for row in self._database.rows(query)]

    def get(self, teacher: str, key: str) -> StoredPractice | None:
        query = select(practices).where(practices.c.teacher == teacher, practices.c.id == key)
        return next((StoredPractice._make(row) for row in self._database.rows(query)), None)

    def save(self, stored: StoredPractice, state: str) -> bool:
        """False where someone else has changed or erased it."""
        unchanged = practices.c.id == stored.id, practices.c.revision == stored.revision
        return self._database.change(
            update(practices).where(*unchanged).values(state=state, revision=stored.revision + 1)
        )
