"""The tutor at work: what a learner asks of it, safely stored, and the steps that follow."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from threading import Lock
from typing import Literal
from weakref import WeakValueDictionary

from tutorloop.records import UserError
from tutorloop.records.base import digest, now
from tutorloop.records.progress import say
from tutorloop.skills.asking import NoAnswerError
from tutorloop.skills.prompts import TooLongError
from tutorloop.tutor.care.screen import concern_in
from tutorloop.tutor.courses.retrieval import Library
from tutorloop.tutor.deployment import Deployment
from tutorloop.tutor.lesson import Lesson, Standing
from tutorloop.tutor.loops import steps
from tutorloop.tutor.loops.inner import worries_the_model
from tutorloop.tutor.loops.outer import suitable_tasks
from tutorloop.tutor.loops.room import Room
from tutorloop.tutor.settings import TutorSettings
from tutorloop.tutor.store import Store
from tutorloop.tutor.store.alerts import Alert
from tutorloop.tutor.store.database import StoreError
from tutorloop.tutor.store.lessons import StoredLesson
from tutorloop.tutor.store.people import Account

Code = Literal[
    "not_found",
    "empty",
    "too_long",
    "too_many",
    "paused",
    "not_now",
    "id_reused",
    "course_finished",
    "model_unavailable",
    "no_usable_answer",
    "task_too_long",
]

_LONGEST_STATEMENT = 200  # Of goals, or of interests.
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
        self._guard = Lock()

    def start(self, learner: Account, course: str) -> StoredLesson:
        """The learner's open lesson in the course, or else their next one."""
        self._admit(learner)
        library = self._library(course)
        last = next(iter(self.store.lessons.of(learner.id, course, most=1)), None)
        if last is None or last.state.step == "done":
            before = last.state.after() if last else Standing()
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

    def say(self, learner: Account, lesson: str, message_id: str, text: str) -> StoredLesson:
        """A turn or an answer. It is stored before it is answered, and once for each id."""
        text, stored = _cleaned(text), self.lesson(learner, lesson)
        if self._screen(learner, text, stored.id, message_id):
            return stored
        self._admit(learner)
        self._library(stored.course)
        checked_message(text, self.settings.limits.message_characters)
        if self.settings.care.ask_model and message_id not in stored.state.receipts:
            with self._room(stored) as room:
                if worries_the_model(room, text):
                    self._alert(learner, "model_concern", text, stored.id, message_id)
                    return stored

        def take(state: Lesson) -> None:
            if message_id in state.receipts:
                if state.receipts[message_id] != digest(text):
                    raise RefusalError("id_reused", "another message has this id; give each its own")
            elif steps.hear(state, text):
                state.receipts[message_id] = digest(text)
            else:
                raise RefusalError("not_now", f"the lesson takes no message at its step {state.step!r}")

        return self._work(learner, self._change(learner, stored, take))

    def act(self, learner: Account, lesson: str, action: steps.Action) -> StoredLesson:
        stored = self.lesson(learner, lesson)
        self._admit(learner)
        if action != "retry":
            stored = self._change(
                learner, stored, lambda state: steps.act(state, action, self.settings.tracing)
            )
        return stored if action == "leave" else self._work(learner, stored)

    def state_aims(self, learner: Account, goals: str, interests: str) -> None:
        """They count from the next lesson."""
        goals, interests = _cleaned(goals), _cleaned(interests)
        if not self._screen(learner, f"{goals}\n{interests}".strip(), None, now().isoformat()):
            self._admit(learner)
            _require_short(max(goals, interests, key=len), _LONGEST_STATEMENT)
            self.store.people.change(learner, goals=goals, interests=interests)

    def lesson(self, learner: Account, lesson: str) -> StoredLesson:
        """Someone else's is as absent as one that does not exist."""
        stored = self.store.lessons.get(lesson)
        if stored is None or stored.learner != learner.id:
            raise RefusalError("not_found", "there is no such lesson")
        return stored

    def is_paused(self, learner: Account) -> bool:
        return bool(self.store.alerts.open(learner.id))

    def _screen(self, learner: Account, text: str, lesson: str | None, message_id: str) -> bool:
        """Before every limit, so that none can hide a first sign of distress."""
        if kind := concern_in(text, self.settings.care.phrases):
            if self.is_paused(learner):
                self.count(learner)
            self._alert(learner, kind, text, lesson, message_id)
        return kind is not None

    def _alert(self, learner: Account, kind: str, text: str, lesson: str | None, message_id: str) -> None:
        key, time = digest(learner.id, lesson, message_id, text), now().isoformat()
        self.store.alerts.add(
            Alert(id=key, learner=learner.id, lesson=lesson, kind=kind, text=text, time=time)
        )
        say(f"Alert: the lessons of learner {learner.id} are paused. See the teacher's page.")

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
        """Take steps until the lesson waits for the learner. One that fails changes nothing."""
        with self._guard:
            lock = self._working.setdefault(stored.id, Lock())
        waited = lock.locked()
        with lock:  # It only saves model calls. Another worker's step is caught when it is saved.
            if waited:
                stored = self.lesson(learner, stored.id)
            while step := steps.STEPS.get(stored.state.step):
                with self._room(stored) as room:
                    step(room)
                if not self.store.lessons.save(stored):
                    stored = self.lesson(learner, stored.id)
            return stored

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
