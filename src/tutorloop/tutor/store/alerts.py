"""Signs of distress and calls for an adult, with what teachers did about each."""

import time
from collections.abc import Callable, Iterator
from typing import Any, Literal

from pydantic import Field, TypeAdapter
from sqlalchemy import Executable, Row, bindparam, func, insert, select, update

from tutorloop.records import Strict
from tutorloop.records.base import now
from tutorloop.tutor.store.database import Database
from tutorloop.tutor.store.tables import alerts


class FollowUp(Strict):
    """One thing that a teacher did with an alert."""

    action: Literal["resolved", "reopened"]
    by: str
    time: str | None = Field(description="Null where it was not recorded.")


class Alert(Strict):
    id: str
    learner: str
    lesson: str | None
    kind: str
    text: str = Field(description="What the learner wrote. It is empty in a call for an adult.")
    time: str
    pauses: bool = Field(default=True, description="While it is open, all the learner's lessons are paused.")
    resolved_by: str | None = Field(default=None, description="Null while it is open.")
    history: tuple[FollowUp, ...] = Field(default=(), description="Oldest first.")
    webhook_failure: str | None = Field(default=None, description="Why the webhook has not taken it.")


_HISTORY = TypeAdapter(tuple[FollowUp, ...])
_ALL = select(*(alerts.c[name] for name in Alert.model_fields))
_IS_OPEN = alerts.c.resolved_by.is_(None)
_OPEN = _ALL.where(_IS_OPEN).order_by(alerts.c.time)
_OPEN_OF = _OPEN.where(alerts.c.learner == bindparam("learner"))


class Alerts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, alert: Alert) -> bool:
        """Once for each id. False where it is there already."""
        values = dict(alert) | {"history": _stored(alert.history), "notify_at": 0}
        return self._database.change(insert(alerts).values(values))

    def of(self, learner: str) -> list[Alert]:
        return self._found(_ALL.where(alerts.c.learner == learner).order_by(alerts.c.time))

    def open(self, learner: str | None = None) -> list[Alert]:
        return self._found(_OPEN_OF, learner=learner) if learner else self._found(_OPEN)

    def latest(self, most_resolved: int) -> list[Alert]:
        """Every open one, and those that were resolved last. One query, so that none falls between."""
        resolved_at = func.coalesce(alerts.c.resolved_at, alerts.c.time)
        resolved = select(alerts.c.id).where(~_IS_OPEN).order_by(resolved_at.desc()).limit(most_resolved)
        return self._found(_ALL.where(_IS_OPEN | alerts.c.id.in_(resolved)).order_by(alerts.c.time))

    def resolve(self, alert: str, by: str) -> bool:
        """The first teacher stays in `resolved_by`, and a second is added to the history.

        False where there is no such alert.
        """

        def resolved(found: Alert) -> dict[str, Any]:
            step = FollowUp(action="resolved", by=by, time=now().isoformat())
            history = {"history": _stored((*found.history, step))}
            if found.resolved_by is None:
                return history | {"resolved_by": by, "resolved_at": step.time}
            return {} if by in _resolvers(found) else history

        return self._change(alert, resolved)

    def reopen(self, alert: str, by: str) -> bool:
        """It pauses as it did before, and is announced again. False where there is no such alert."""

        def reopened(found: Alert) -> dict[str, Any]:
            if found.resolved_by is None:
                return {}
            history = _stored((*found.history, FollowUp(action="reopened", by=by, time=now().isoformat())))
            return {"history": history, "resolved_by": None, "resolved_at": None, "notify_at": 0}

        return self._change(alert, reopened)

    def reword(self, alert: Alert, change: Callable[[str], str]) -> None:
        """Apply `change` to the learner's words."""
        self._database.change(update(alerts).where(alerts.c.id == alert.id).values(text=change(alert.text)))

    def rename_teacher(self, old: str, new: str) -> None:
        def renamed(found: Alert) -> dict[str, Any]:
            history = tuple(
                step.model_copy(update={"by": new}) if step.by == old else step for step in found.history
            )
            by = new if found.resolved_by == old else found.resolved_by
            return {"resolved_by": by, "history": _stored(history)}

        for alert in self._found(_ALL):
            if any(step.by == old for step in alert.history):
                self._change(alert.id, renamed)

    def due(self, again_after: float) -> Iterator[Alert]:
        """Open ones that were not announced. Each goes to one worker, and comes due again unless it is."""
        due = alerts.c.notify_at <= time.time()
        for alert in self._found(_ALL.where(_IS_OPEN, due).order_by(alerts.c.notify_at, alerts.c.time)):
            claim = update(alerts).where(alerts.c.id == alert.id, _IS_OPEN, due)
            if self._database.change(claim.values(notify_at=time.time() + again_after)):
                yield alert

    def announced(self, alert: Alert) -> None:
        done = update(alerts).where(alerts.c.id == alert.id).values(notify_at=None, webhook_failure=None)
        self._database.change(done)

    def not_announced(self, alert: Alert, cause: str) -> None:
        waiting = update(alerts).where(alerts.c.id == alert.id, alerts.c.notify_at.is_not(None))
        self._database.change(waiting.values(webhook_failure=cause))

    def _change(self, alert: str, change: Callable[[Alert], dict[str, Any]]) -> bool:
        """A write counts only if the history is still as it was read, so no teacher's step is lost."""
        while rows := self._database.rows(_ALL.where(alerts.c.id == alert)):
            unchanged = update(alerts).where(alerts.c.id == alert, alerts.c.history == rows[0].history)
            if not (values := change(_alert(rows[0]))) or self._database.change(unchanged.values(values)):
                return True
        return False

    def _found(self, query: Executable, **values: object) -> list[Alert]:
        return list(map(_alert, self._database.rows(query, **values)))


def _resolvers(alert: Alert) -> Iterator[str]:
    """The teachers who have resolved it since it was last open."""
    for step in reversed(alert.history):
        if step.action == "reopened":
            return
        yield step.by


def _alert(row: Row[Any]) -> Alert:
    return Alert(**row._asdict() | {"history": _HISTORY.validate_json(row.history)})


def _stored(history: tuple[FollowUp, ...]) -> str:
    return _HISTORY.dump_json(history).decode()
