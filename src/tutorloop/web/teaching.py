"""A teacher's routes."""

from contextlib import suppress

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from tutorloop.records import LearnerProfile
from tutorloop.tutor.deployment import NoModelError
from tutorloop.tutor.lesson import Lesson
from tutorloop.tutor.service import Tutor
from tutorloop.tutor.store.alerts import Alert
from tutorloop.tutor.store.lessons import StoredLesson
from tutorloop.tutor.store.people import Account
from tutorloop.web.access import Body, Id, Teacher, TheTutor
from tutorloop.web.views import CourseView, LessonView, course_view, lesson_view

router = APIRouter(prefix="/teacher", tags=["teacher"])


class Overview(BaseModel):
    learners: list[Account]
    alerts: list[Alert] = Field(description="The open ones.")
    model: str | None = Field(description="The version that new lessons get.")
    problem: str | None = Field(description="Why that is not the one that was asked for.")
    failures: dict[str, int] = Field(description="Steps that failed on this worker, by error code.")


class Progress(CourseView):
    profile: LearnerProfile | None


class LearnerRecord(BaseModel):
    learner: Account
    courses: list[Progress]
    alerts: list[Alert]


class LessonRecord(BaseModel):
    learner: Account
    view: LessonView = Field(description="As the learner has it.")
    state: Lesson
    flags: dict[int, str] = Field(description="Notes, by round.")
    alerts: list[Alert] = Field(description="Those that came from this lesson.")


class Flag(Body):
    note: str = Field(default="", max_length=500, pattern=r"^[^\x00]*$")


@router.get("")
def overview(teacher: Teacher, tutor: TheTutor) -> Overview:
    model = None
    with suppress(NoModelError):
        model = tutor.deployment.voice().version
    return Overview(
        learners=[account for account in tutor.store.people.all() if account.role == "learner"],
        alerts=tutor.store.alerts.open(),
        model=model,
        problem=tutor.deployment.problem,
        failures=dict(tutor.failures.items()),
    )


@router.get("/learners/{learner}")
def learner_record(learner: Id, teacher: Teacher, tutor: TheTutor) -> LearnerRecord:
    account, courses = _learner(learner, tutor), []
    for course in tutor.store.courses.all():
        last = tutor.store.lessons.of(account.id, course.title, most=1)
        view = course_view(account, course, tutor, most=None)
        courses.append(Progress(**dict(view), profile=last[0].state.profile if last else None))
    return LearnerRecord(learner=account, courses=courses, alerts=tutor.store.alerts.of(account.id))


@router.get("/lessons/{lesson}")
def lesson_record(lesson: Id, teacher: Teacher, tutor: TheTutor) -> LessonRecord:
    """With its plans, keys and self-evaluations."""
    stored = _lesson(lesson, tutor)
    account, flags = _learner(stored.learner, tutor), tutor.store.lessons.flags_of(stored.learner)[lesson]
    return LessonRecord(
        learner=account,
        view=lesson_view(stored, account, tutor),
        state=stored.state,
        flags=flags,
        alerts=[alert for alert in tutor.store.alerts.of(account.id) if alert.lesson == lesson],
    )


@router.put("/lessons/{lesson}/rounds/{number}/flag", status_code=204)
def flag(lesson: Id, number: int, given: Flag, teacher: Teacher, tutor: TheTutor) -> None:
    """Put a dialogue at the head of the next export of logs."""
    _set_flag(lesson, number, given.note, tutor)


@router.delete("/lessons/{lesson}/rounds/{number}/flag", status_code=204)
def unflag(lesson: Id, number: int, teacher: Teacher, tutor: TheTutor) -> None:
    _set_flag(lesson, number, None, tutor)


def _set_flag(lesson: str, number: int, note: str | None, tutor: Tutor) -> None:
    if not 1 <= number <= len(_lesson(lesson, tutor).state.dialogues):
        raise HTTPException(404, "the lesson has no such dialogue")
    tutor.store.lessons.flag(lesson, number, note)


def _learner(learner: str, tutor: Tutor) -> Account:
    if (account := tutor.store.people.with_id(learner)) is None:
        raise HTTPException(404, "there is no such learner")
    return account


def _lesson(lesson: str, tutor: Tutor) -> StoredLesson:
    if (stored := tutor.store.lessons.get(lesson)) is None:
        raise HTTPException(404, "there is no such lesson")
    return stored
