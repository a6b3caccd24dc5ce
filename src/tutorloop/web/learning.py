"""A learner's routes. A POST returns when the lesson waits for the learner again; a GET shows progress."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from tutorloop.tutor.courses.course import Name
from tutorloop.tutor.loops.steps import Action
from tutorloop.web.access import Anyone, Body, Id, Learner, TheTutor
from tutorloop.web.views import LessonView, Me, lesson_view, me_view

router = APIRouter(tags=["learner"])

Written = Annotated[str, Field(min_length=0)]  # With a constraint, half of a character is refused.


class Aims(Body):
    goals: Written = ""
    interests: Written = ""


class Start(Body):
    course: Name


class Message(Body):
    id: str = Field(min_length=1, max_length=64, description="Yours to choose. A resent id is stored once.")
    text: Written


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


@router.post("/lessons")
def start_lesson(start: Start, learner: Learner, tutor: TheTutor) -> LessonView:
    """Go on with the open lesson in a course, or get the next task."""
    return lesson_view(tutor.start(learner, start.course), learner, tutor)


@router.get("/lessons/{lesson}")
def read_lesson(lesson: Id, learner: Learner, tutor: TheTutor) -> LessonView:
    return lesson_view(tutor.lesson(learner, lesson), learner, tutor)


@router.post("/lessons/{lesson}/messages")
def send_message(lesson: Id, message: Message, learner: Learner, tutor: TheTutor) -> LessonView:
    """Take a turn in the dialogue, or answer the open question of the assessment."""
    return lesson_view(tutor.say(learner, lesson, message.id, message.text), learner, tutor)


@router.post("/lessons/{lesson}/actions")
def act(lesson: Id, given: Act, learner: Learner, tutor: TheTutor) -> LessonView:
    """An action that does not fit the lesson's step is the same as `retry`."""
    return lesson_view(tutor.act(learner, lesson, given.action), learner, tutor)
