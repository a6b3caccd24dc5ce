"""Signs of distress. A learner's lessons are paused while one of theirs is open."""

import time
from collections.abc import Callable, Iterator

from sqlalchemy import bindparam, insert, select, update

from tutorloop.records import Strict
from tutorloop.tutor.store.database import Database
from tutorloop.tutor.store.tables import alerts


class Alert(Strict):
    id: str
    learner: str
    lesson: str | None
    kind: str
    text: str
    """What the learner wrote. It reaches no dialogue and no log."""
    time: str
    resolved_by: str | None = None


_COLUMNS = [alerts.c[name] for name in Alert.model_fields]
_IS_OPEN = alerts.c.resolved_by.is_(None)
_OPEN = select(*_COLUMNS).where(_IS_OPEN).order_by(alerts.c.time)
_OPEN_OF = _OPEN.where(alerts.c.learner == bindparam("learner"))


class Alerts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, alert: Alert) -> None:
        """Once for each id."""
        self._database.change(insert(alerts).values(dict(alert) | {"notify_at": 0}))

    def of(self, learner: str) -> list[Alert]:
        query = select(*_COLUMNS).where(alerts.c.learner == learner).order_by(alerts.c.time)
        return [Alert(**row._asdict()) for row in self._database.rows(query)]

    def open(self, learner: str | None = None) -> list[Alert]:
        rows = self._database.rows(_OPEN_OF, learner=learner) if learner else self._database.rows(_OPEN)
        return [Alert(**row._asdict()) for row in rows]

    def resolve(self, alert: str, by: str) -> bool:
        return self._database.change(update(alerts).where(alerts.c.id == alert).values(resolved_by=by))

    def reword(self, alert: Alert, change: Callable[[str], str]) -> None:
        texts = {"text": change(alert.text)} | (
            {"resolved_by": change(alert.resolved_by)} if alert.resolved_by else {}
        )
        self._database.change(update(alerts).where(alerts.c.id == alert.id).values(texts))

    def due(self, again_after: float) -> Iterator[Alert]:
        """Open ones that were not announced. Each goes to one worker, and comes due again unless it is."""
        due = alerts.c.notify_at <= time.time()
        for row in self._database.rows(_OPEN.where(due)):
            claim = (
                update(alerts).where(alerts.c.id == row.id, due).values(notify_at=time.time() + again_after)
            )
            if self._database.change(claim):
                yield Alert(**row._asdict())

    def announced(self, alert: Alert) -> None:
        self._database.change(update(alerts).where(alerts.c.id == alert.id).values(notify_at=None))
