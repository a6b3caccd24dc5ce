"""The tutor at work: what a learner asks of it, safely stored, and the steps that follow."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from threading import Lock, Semaphore
from typing import Literal
from weakref import WeakValueDictionary

from tutorloop.records import UserError
from tutorloop.records.base import digest
from tutorloop.records.progress import say
from tutorloop.skills.asking import NoAnswerError
from tutorloop.skills.prompts import TooLongError
from tutorloop.tutor.alerting import call_adult, material_of, report_sign
from tutorloop.tutor.care import Concern, Screen
from tutorloop.tutor.courses.retrieval import Library
from tutorloop.tutor.deployment import Deployment
from tutorloop.tutor.lesson import Lesson, Standing
from tutorloop.tutor.loops import steps
from tutorloop.tutor.loops.inner import worries_the_model
from tutorloop.tutor.loops.outer import suitable_tasks
from tutorloop.tutor.loops.room import Room
from tutorloop.tutor.settings import TutorSettings
from tutorloop.tutor.store import Store
from tutorloop.tutor.store.database import StoreError
from tutorloop.tutor.store.lessons import StoredLesson
from tutorloop.tutor.store.people import Account

Code = Literal[
    "not_found",
    "empty",
    "too_long",
    "unchanged",
    "too_many",
    "paused",
    "not_now",
    "id_reused",
    "course_finished",
    "model_unavailable",
    "no_usable_answer",
    "task_too_long",
]

MOST_WAITING = 900
"""Requests that may wait for the model. The server has more threads, which stay free for calls for help."""

_LONGEST_STATEMENT = 200  # Of goals, or of interests.
_UNLIMITED_ALERTS = 20  # A learner's open ones, before more count against the limit of requests.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
_FAILURES: dict[type[Exception], tuple[Code, str]] = {
    NoAnswerError: ("no_usable_answer", "the model gave no answer that can be used; try again"),
    TooLongError: ("task_too_long", "this task is too long for the model; leave it, and tell your teacher"),
}
_UNAVAILABLE: tuple[Code, str] = (
    "model_unavailable",
    "the model is down or slow; nothing is lost, so try again",
)


class RefusalError(UserError):
    """Its message is fit for a learner."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code


class Tutor:
    def __init__(self, store: Store, deployment: Deployment, settings: TutorSettings) -> None:
        self.store, self.deployment, self.settings = store, deployment, settings
        self.failures = Counter[Code]()
        self._working: WeakValueDictionary[str, Lock] = WeakValueDictionary()
        self._guard, self._places = Lock(), Semaphore(MOST_WAITING)
        self.care = Screen(settings.care)

    def start(self, learner: Account, course: str) -> StoredLesson:
        """The learner's open lesson in the course, or else their next one."""
        self._admit(learner)
        library = self._library(course)
        last = next(iter(self.store.lessons.of(learner.id, course, most=1)), None)
        if last is None or last.state.step == "done":
            before = self._standing_after(last) if last else Standing()
            if not suitable_tasks(library.course, before, self.settings):
                raise RefusalError("course_finished", "there is no task left in this course")
            stated = {
                name: (text,) if (text := getattr(learner, name)) else () for name in ("goals", "interests")
            }
            profile = before.profile.model_copy(update=stated)
            lesson = Lesson(language=library.course.language, before=before, profile=profile)
            self.store.lessons.begin(learner.id, course, last.number + 1 if last else 1, lesson)
            last = next(iter(self.store.lessons.of(learner.id, course, most=1)), None)
        if last is None:
            raise RefusalError("not_found", "there is no such learner")
        return self._work(learner, last)

    def say(
        self,
        learner: Account,
        lesson: str,
        message_id: str,
        text: str,
        *,
        meanwhile: bool = False,
        question: int | None = None,
    ) -> StoredLesson:
        """A turn or an answer. It is screened first, stored before it is answered, and once for each id.

        `meanwhile` says that it was sent while the tutor was working. It then returns without waiting for a
        reply, and is never taken as the answer to a question that the learner has yet to see.
        `question` is the one that was open when the learner began to write, or 0. It answers nothing else.
        """
        text, stored = _cleaned(text), self.lesson(learner, lesson)
        if (concern := self._screen(learner, text, stored, message_id)) and concern.grave:
            return stored
        self._admit(learner)
        self._library(stored.course)
        checked_message(text, self.settings.limits.message_characters)
        if self.settings.care.ask_model and message_id not in stored.state.receipts:
            with self._waiting(), self._room(stored) as room:
                if worries_the_model(room, text):
                    self._alert(
                        learner, Concern(kind="model_concern", grave=True), text, stored.id, message_id
                    )
                    return stored

        def take(state: Lesson) -> None:
            is_for_another = meanwhile or question not in (None, state.question_number)
            is_misplaced = is_for_another and (question or state.step == "assessment")
            if message_id in state.receipts:
                if state.receipts[message_id] != digest(text):
                    raise RefusalError("id_reused", "another message has this id; give each its own")
            elif not is_misplaced and steps.hear(state, text):
                state.receipts[message_id] = digest(text)
            else:
                raise RefusalError("not_now", f"the lesson takes no message at its step {state.step!r}")

        stored = self._change(learner, stored, take)
        return stored if meanwhile else self._work(learner, stored)

    def act(self, learner: Account, lesson: str, action: steps.Action) -> StoredLesson:
        stored = self.lesson(learner, lesson)
        self._admit(learner)
        if action != "retry":
            stored = self._change(
                learner, stored, lambda state: steps.act(state, action, self.settings.tracing)
            )
        return stored if action == "leave" else self._work(learner, stored)

    def state_aims(self, learner: Account, goals: str, interests: str) -> None:
        """They count from the next lesson. One with a sign is not kept, or later logs would hold it."""
        stated = {"goals": _cleaned(goals), "interests": _cleaned(interests)}
        concerns = {name: self._screen(learner, text) for name, text in stated.items()}
        if any(concern and concern.grave for concern in concerns.values()):
            return
        self._admit(learner)
        if kept := {name: text for name, text in stated.items() if not concerns[name]}:
            _require_short(max(kept.values(), key=len), _LONGEST_STATEMENT)
            self.store.people.change(learner, **kept)

    def call_adult(self, learner: Account, lesson: str | None = None) -> None:
        """No limit, pause or model stands in its way. Another learner's lesson is left out of it."""
        stored = self.store.lessons.get(lesson) if lesson else None
        call_adult(self.store.alerts, learner.id, lesson if stored and stored.learner == learner.id else None)

    def lesson(self, learner: Account, lesson: str) -> StoredLesson:
        """Someone else's is as absent as one that does not exist."""
        stored = self.store.lessons.get(lesson)
        if stored is None or stored.learner != learner.id:
            raise RefusalError("not_found", "there is no such lesson")
        return stored

    def is_paused(self, learner: Account) -> bool:
        return any(alert.pauses for alert in self.store.alerts.open(learner.id))

    def _screen(
        self, learner: Account, text: str, stored: StoredLesson | None = None, message_id: str | None = None
    ) -> Concern | None:
        """Before every limit and lock, so that none can hide a sign of distress."""
        concern = self.care.concern_in(text, material_of(stored.state) if stored else ()) if text else None
        if concern:
            self._alert(learner, concern, text, stored.id if stored else None, message_id)
        return concern

    def _alert(
        self, learner: Account, concern: Concern, text: str, lesson: str | None, message_id: str | None
    ) -> None:
        is_first_pause = concern.grave and not self.is_paused(learner)
        if not is_first_pause and len(self.store.alerts.open(learner.id)) >= _UNLIMITED_ALERTS:
            self.count(learner)
        report_sign(self.store.alerts, learner.id, lesson, concern, text, message_id)

    def _standing_after(self, last: StoredLesson) -> Standing:
        """The model's advice to itself may quote a sign, so it stays in the lesson that had one."""
        after = last.state.after()
        if any(alert.lesson == last.id for alert in self.store.alerts.of(last.learner)):
            after.evaluations = last.state.before.evaluations
        return after

    def _admit(self, learner: Account) -> None:
        if self.is_paused(learner):
            raise RefusalError("paused", "lessons are paused until a teacher has been in touch")
        self.count(learner)

    def count(self, account: Account) -> None:
        if not self.store.people.count_request(account, most := self.settings.limits.requests_per_minute):
            raise RefusalError("too_many", f"the limit is {most} requests a minute; wait a moment")

    def _library(self, course: str) -> Library:
        if (library := self.store.courses.library(course)) is None:
            raise RefusalError("not_found", "there is no such course")
        return library

    def _change(
        self, learner: Account, stored: StoredLesson, change: Callable[[Lesson], None]
    ) -> StoredLesson:
        while True:
            before = stored.state.step, len(stored.state.receipts)
            change(stored.state)
            if before == (stored.state.step, len(stored.state.receipts)) or self.store.lessons.save(stored):
                return stored
            stored = self.lesson(learner, stored.id)

    def _work(self, learner: Account, stored: StoredLesson) -> StoredLesson:
        """Take steps until the lesson waits for the learner, or is paused. One that fails changes nothing."""
        if stored.state.step not in steps.STEPS:
            return stored
        with self._guard:
            lock = self._working.setdefault(stored.id, Lock())
        waited = lock.locked()
        # The lock only saves model calls. Another worker's step is caught when it is saved.
        with self._waiting(), lock:
            if waited:
                stored = self.lesson(learner, stored.id)
            while (step := steps.STEPS.get(stored.state.step)) and not self.is_paused(learner):
                with self._room(stored) as room:
                    step(room)
                if not self.store.lessons.save(stored):
                    stored = self.lesson(learner, stored.id)
            return stored

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        if not self._places.acquire(blocking=False):
            raise RefusalError(*_UNAVAILABLE)
        try:
            yield
        finally:
            self._places.release()

    @contextmanager
    def _room(self, stored: StoredLesson) -> Iterator[Room]:
        library, state = self._library(stored.course), stored.state
        with self.refusing(f"Lesson {stored.id}, {state.step}"):
            voice = self.deployment.voice(state.model_version)
            state.model_version, report = voice.version, partial(self.store.lessons.report, stored)
            yield Room(state, library, self.settings, voice.client, voice.version, voice.studies, report)

    @contextmanager
    def refusing(self, where: str) -> Iterator[None]:
        """A model's failure inside it becomes a refusal that names no address."""
        try:
            yield
        except StoreError:
            raise
        except UserError as error:
            code, message = _FAILURES.get(type(error), _UNAVAILABLE)
            self.failures[code] += 1
            say(f"{where}: {error}")
            raise RefusalError(code, message) from error


def checked_message(text: str, most: int) -> str:
    if not (text := _cleaned(text)):
        raise RefusalError("empty", "the message is empty")
    _require_short(text, most)
    return text


def _cleaned(text: str) -> str:
    return _CONTROLS.sub("", text).strip()


def _require_short(text: str, most: int) -> None:
    if len(text) > most:
        raise RefusalError("too_long", f"the limit is {most} characters; shorten it")
