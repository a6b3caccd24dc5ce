"""Telling a school's own system of each alert. The child's words stay on the teacher's page."""

import os

import httpx

from tutorloop.records import UserError
from tutorloop.records.progress import say
from tutorloop.tutor.store import Store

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
        """Each alert is sent until it is accepted or resolved, so one may arrive twice."""
        for alert in self._store.alerts.due(self._again_after) if self._url else ():
            if (learner := self._store.people.with_id(alert.learner)) is None:
                continue
            facts = {"alert": alert.id, "learner": learner.name, "kind": alert.kind, "time": alert.time}
            text = f"tutorloop paused a lesson: {learner.name} may need help. See the teacher's page."
            try:
                httpx.post(
                    self._url, json=facts | {"text": text}, timeout=_SECONDS_TO_ANSWER
                ).raise_for_status()
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                say(f"Warning: the alert webhook failed ({type(error).__name__}), and will be tried again")
            else:
                self._store.alerts.announced(alert)
