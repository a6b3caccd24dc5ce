"""A learner's routes. A POST returns when the lesson waits for the learner again; a GET shows progress."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from tutorloop.tutor.alerting import CALL
from tutorloop.tutor.courses.course import Name
from tutorloop.tutor.loops.steps import Action
from tutorloop.web.access import Anyone, Body, Id, Learner, Message, TheTutor, Written
from tutorloop.web.views import LessonView, Me, lesson_view, me_view

router = APIRouter(tags=["learner"])


class Aims(Body):
    goals: Written = ""
    interests: Written = ""


class Start(Body):
    course: Name


class LessonMessage(Message):
    meanwhile: bool = Field(
        default=False,
        description="It is sent while the tutor is working. It returns at once, and answers no question.",
    )
    question: int | None = Field(
        default=None,
        description="The lesson's `question` when the learner began to write. It answers no other question.",
    )


class Call(Body):
    lesson: str | None = Field(default=None, pattern="^[0-9a-f]{16}$", description="Where the learner is.")


class Called(BaseModel):
    called: bool = Field(description="The learner has called an adult, and no teacher has resolved that yet.")


class Act(Body):
    action: Action


@router.get("/me")
def me(account: Anyone, tutor: TheTutor) -> Me:
    """Who the token belongs to, and a learner's courses, mastery and lessons."""
    return me_view(account, tutor)


@router.put("/me")
def state_aims(aims: Aims, learner: Learner, tutor: TheTutor) -> Me:
    """State goals and interests, which count from the next lesson."""
    tutor.state_aims(learner, aims.goals, aims.interests)
    return me_view(tutor.store.people.with_id(learner.id) or learner, tutor)


@router.post("/help", status_code=204)
def call_adult(learner: Learner, tutor: TheTutor, call: Call | None = None) -> None:
    """Call an adult. It never waits for the model, and no limit applies. A repeated call makes one alert."""
    tutor.call_adult(learner, call.lesson if call else None)


@router.get("/help")
def read_call(learner: Learner, tutor: TheTutor) -> Called:
    return Called(called=any(alert.kind == CALL for alert in tutor.store.alerts.open(learner.id)))


@router.post("/lessons")
def start_lesson(start: Start, learner: Learner, tutor: TheTutor) -> LessonView:
    """Go on with the open lesson in a course, or get the next task."""
    return lesson_view(tutor.start(learner, start.course), learner, tutor)


@router.get("/lessons/{lesson}")
def read_lesson(lesson: Id, learner: Learner, tutor: TheTutor) -> LessonView:
    return lesson_view(tutor.lesson(learner, lesson), learner, tutor)


@router.post("/lessons/{lesson}/messages")
def send_message(lesson: Id, message: LessonMessage, learner: Learner, tutor: TheTutor) -> LessonView:
    """Take a turn in the dialogue, or answer the open question of the assessment."""
    stored = tutor.say(
        learner, lesson, message.id, message.text, meanwhile=message.meanwhile, question=message.question
    )
    return lesson_view(stored, learner, tutor)


@router.post("/lessons/{lesson}/actions")
def act(lesson: Id, given: Act, learner: Learner, tutor: TheTutor) -> LessonView:
    """An action that does not fit the lesson's step is the same as `retry`."""
    return lesson_view(tutor.act(learner, lesson, given.action), learner, tutor)
