"""Which loop takes each step of a lesson, and what a learner's doings change."""

from collections.abc import Callable
from typing import Literal

from tutorloop.tutor.lesson import Lesson
from tutorloop.tutor.loops import inner, middle, outer
from tutorloop.tutor.loops.room import Room
from tutorloop.tutor.settings import Tracing

Action = Literal["retry", "finish_reading", "end_dialogue", "leave"]

STEPS: dict[str, Callable[[Room], None]] = {
    "choosing": outer.choose,
    "designing": middle.plan,
    "preparing": inner.prepare,
    "replying": inner.speak,
    "summing_up": inner.sum_up,
    "marking": middle.mark_response,
    "deciding": middle.decide,
    "closing": outer.close,
}
"""At any other step, the lesson waits for the learner."""


def hear(lesson: Lesson, text: str) -> bool:
    """Take a turn of the dialogue or an answer in the assessment. False where neither is due."""
    if lesson.step == "assessment" and (question := lesson.round.open_question):
        question.response, question.notice, lesson.step = text, None, "marking"
        return True
    return lesson.step in ("dialogue", "replying") and inner.hear(lesson, text)


def act(lesson: Lesson, action: Action, tracing: Tracing) -> None:
    """An action that does not fit the step does nothing, so it is safe to send twice."""
    if action == "finish_reading" and lesson.step == "reading":
        lesson.step = "preparing"
    if action in ("end_dialogue", "leave") and lesson.step in ("dialogue", "replying"):
        inner.end(lesson, tracing)
    if action == "leave" and lesson.step != "done":
        passed = lesson.step in ("deciding", "closing") and lesson.round.passed
        lesson.step, lesson.result = "done", "passed" if passed else "left"
