"""Telling a school's own system of each alert. The child's words stay on the teacher's page."""

import os
from typing import Any

import httpx

from tutorloop.records import UserError
from tutorloop.records.progress import say
from tutorloop.tutor.alerting import CALL
from tutorloop.tutor.store import Store
from tutorloop.tutor.store.alerts import Alert

VARIABLE = "TUTORLOOP_ALERT_WEBHOOK"

_SECONDS_TO_ANSWER = 10


class Webhook:
    """Its address often holds a secret, so it comes from the environment and is never shown."""

    def __init__(self, store: Store, again_after: float = 30) -> None:
        self._store, self._again_after = store, again_after
        self._url = os.environ.get(VARIABLE, "").strip()
        if self._url and not (self._url.startswith(("http://", "https://")) and self._url.isprintable()):
            raise UserError(f"${VARIABLE} must be an http(s) address")

    def announce(self) -> None:
        """Each alert is sent until it is accepted or resolved, so one may arrive twice.

        A failure is stored with the alert, where teachers see it and a restarted server finds it.
        """
        for alert in self._store.alerts.due(self._again_after) if self._url else ():
            if (learner := self._store.people.with_id(alert.learner)) is None:
                continue
            facts = {"alert": alert.id, "learner": learner.name, "kind": alert.kind, "time": alert.time}
            text = f"{_headline(alert).format(learner.name)} See the teacher's page."
            if cause := self._failure_to_send(facts | {"pauses": alert.pauses, "text": text}):
                self._store.alerts.not_announced(alert, cause)
                say(f"Warning: the alert webhook failed ({cause}), and will be tried again")
            else:
                self._store.alerts.announced(alert)

    def _failure_to_send(self, content: dict[str, Any]) -> str | None:
        """The status or the kind of error, never its message, which may hold the address."""
        try:
            # The answer's body is not read, so one that never ends holds up no other alert.
            with httpx.stream("POST", self._url, json=content, timeout=_SECONDS_TO_ANSWER) as response:
                return None if response.is_success else f"HTTP {response.status_code}"
        except (
            Exception
        ) as error:  # A bad host name or certificate file is no HTTPError, and teachers must know.
            return type(error).__name__


def _headline(alert: Alert) -> str:
    if alert.kind == CALL:
        return "tutorloop: {} is calling for an adult."
    return "tutorloop paused a lesson: {} may need help." if alert.pauses else "tutorloop: {} may need help."
