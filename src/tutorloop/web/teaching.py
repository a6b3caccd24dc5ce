"""A teacher's routes for one learner and one lesson, with flags and better replies."""

from html import escape

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from tutorloop.records import LearnerProfile
from tutorloop.records.base import with_texts
from tutorloop.tutor.exportable import ExportRules, Reason
from tutorloop.tutor.lesson import Dialogue, Lesson
from tutorloop.tutor.service import RefusalError, Tutor, checked_message
from tutorloop.tutor.store.alerts import Alert
from tutorloop.tutor.store.lessons import StoredLesson
from tutorloop.tutor.store.people import Account
from tutorloop.tutor.store.reviews import BetterReply, Flag, notes_by_round
from tutorloop.web.access import Body, Id, Teacher, TheTutor, Written
from tutorloop.web.classes import Health, health_of
from tutorloop.web.rich import Rich
from tutorloop.web.views import CourseView, LessonView, course_view, lesson_view, removed_course_view

router = APIRouter(prefix="/teacher", tags=["teacher"])

MOST_NOTE_CHARACTERS = 500
MOST_REPLY_CHARACTERS = 2000


class Overview(Health):
    learners: list[Account]
    alerts: list[Alert] = Field(description="The open ones.")


class Progress(CourseView):
    profile: LearnerProfile | None


class LearnerRecord(BaseModel):
    learner: Account
    courses: list[Progress] = Field(description="With those that were removed, where they had lessons.")
    flagged: list[str] = Field(description="The ids of lessons with a flag.")
    alerts: list[Alert]


class Review(BaseModel):
    """A flag, or a better reply."""

    round: int
    turn: int | None = Field(description="Which reply it improves on. Null in a flag.")
    teacher: str | None = Field(description="Their name. Null where it is not known.")
    own: bool = Field(description="The teacher who asks wrote it.")
    content: Rich
    time: str | None
    has_sign: bool = Field(description="The screen for distress keeps this text out of exports.")


class LessonRecord(BaseModel):
    learner: Account
    view: LessonView = Field(description="As the learner has it.")
    state: Lesson
    html: dict[str, str] = Field(description="For those of the state's plans and keys that have markup.")
    flags: dict[int, str] = Field(description="All teachers' notes, by round.")
    reviews: list[Review]
    left_out: dict[int, Reason] = Field(description="By round: why an export would not hold the dialogue.")
    alerts: list[Alert] = Field(description="Those that came from this lesson.")
    note_characters: int = MOST_NOTE_CHARACTERS
    reply_characters: int = MOST_REPLY_CHARACTERS


class Note(Body):
    note: str = Field(default="", max_length=MOST_NOTE_CHARACTERS, pattern=r"^[^\x00]*$")


class Reply(Body):
    text: Written


@router.get("")
def overview(teacher: Teacher, tutor: TheTutor) -> Overview:
    learners, alerts = tutor.store.people.learners(), tutor.store.alerts.open()
    return Overview(**dict(health_of(tutor)), learners=learners, alerts=alerts)


@router.get("/learners/{learner}")
def learner_record(learner: Id, teacher: Teacher, tutor: TheTutor) -> LearnerRecord:
    account, store = _learner(learner, tutor), tutor.store
    offered, courses = {course.title: course for course in store.courses.all()}, []
    for title in dict.fromkeys([*offered, *store.lessons.courses(account.id)]):
        lessons = store.lessons.of(account.id, title)
        course = offered.get(title)
        view = course_view(course, lessons, tutor) if course else removed_course_view(lessons, tutor)
        courses.append(Progress(**dict(view), profile=lessons[0].state.profile if lessons else None))
    return LearnerRecord(
        learner=account,
        courses=courses,
        flagged=sorted({flag.lesson for flag in store.reviews.flags_of(account.id)}),
        alerts=store.alerts.of(account.id),
    )


@router.get("/lessons/{lesson}")
def lesson_record(lesson: Id, teacher: Teacher, tutor: TheTutor) -> LessonRecord:
    """With its plans, keys and self-evaluations, and what teachers have added."""
    stored, store, rules = _lesson(lesson, tutor), tutor.store, ExportRules(tutor.care)
    account, alerts = _learner(stored.learner, tutor), store.alerts.of(stored.learner)
    flags, replies = store.reviews.flags_of(account.id), store.reviews.better_replies_of(account.id)

    def review(given: Flag | BetterReply) -> Review:
        author = store.people.with_id(given.teacher) if given.teacher else None
        content = Rich.of(given.note) if isinstance(given, Flag) else Rich.of_markdown(given.text)
        return Review(
            round=given.round,
            turn=None if isinstance(given, Flag) else given.turn,
            teacher=author.name if author else None,
            own=given.teacher == teacher.id,
            content=content,
            time=given.time,
            has_sign=rules.has_sign(content.text),
        )

    against = rules.against(account, stored, alerts)
    every: list[Flag | BetterReply] = [*flags, *replies]
    return LessonRecord(
        learner=account,
        view=lesson_view(stored, account, tutor),
        state=stored.state,
        html=_html_in(stored.state),
        flags=notes_by_round(flags, lesson),
        reviews=[review(given) for given in every if given.lesson == lesson],
        left_out={
            number: against or "silent"
            for number, round_ in enumerate(stored.state.rounds, 1)
            if round_.dialogue and (against or not round_.dialogue.said)
        },
        alerts=[alert for alert in alerts if alert.lesson == lesson],
    )


@router.put("/lessons/{lesson}/rounds/{number}/flag", status_code=204)
def flag(lesson: Id, number: int, given: Note, teacher: Teacher, tutor: TheTutor) -> None:
    """Put a dialogue at the head of the next export of logs. Other teachers' flags stay."""
    _dialogue(lesson, number, tutor)
    tutor.store.reviews.flag(lesson, number, given.note, teacher.id)


@router.delete("/lessons/{lesson}/rounds/{number}/flag", status_code=204)
def unflag(lesson: Id, number: int, teacher: Teacher, tutor: TheTutor) -> None:
    """Take off your own flag. If you have none, take off those whose teacher is not known."""
    _dialogue(lesson, number, tutor)
    tutor.store.reviews.unflag(lesson, number, teacher.id)


@router.put("/lessons/{lesson}/rounds/{number}/turns/{turn}/better", status_code=204)
def write_better(lesson: Id, number: int, turn: int, given: Reply, teacher: Teacher, tutor: TheTutor) -> None:
    """What the tutor should have said. It is exported as a ranking, and the learner never sees it."""
    text = checked_message(given.text, MOST_REPLY_CHARACTERS)
    if text.split() == _reply(lesson, number, turn, tutor).split():
        raise RefusalError("unchanged", "that is the tutor's own reply; change it, or write another")
    tutor.store.reviews.improve(lesson, number, turn, teacher.id, text)


@router.delete("/lessons/{lesson}/rounds/{number}/turns/{turn}/better", status_code=204)
def remove_better(lesson: Id, number: int, turn: int, teacher: Teacher, tutor: TheTutor) -> None:
    _reply(lesson, number, turn, tutor)
    tutor.store.reviews.improve(lesson, number, turn, teacher.id, None)


def _html_in(lesson: Lesson) -> dict[str, str]:
    """By text. It lacks those that are shown as they were written."""
    found = {}

    def note(text: str) -> str:
        shown = Rich.of_markdown(text) if "**" in text else Rich.of_key(text)
        if shown.html != escape(text):
            found[text] = shown.html
        return text

    with_texts(lesson, note, keep=("before", "turns", "reading"))
    return found


def _learner(learner: str, tutor: Tutor) -> Account:
    if (account := tutor.store.people.with_id(learner)) is None:
        raise HTTPException(404, "there is no such learner")
    return account


def _lesson(lesson: str, tutor: Tutor) -> StoredLesson:
    if (stored := tutor.store.lessons.get(lesson)) is None:
        raise HTTPException(404, "there is no such lesson")
    return stored


def _dialogue(lesson: str, number: int, tutor: Tutor) -> Dialogue:
    rounds = _lesson(lesson, tutor).state.rounds
    if not (1 <= number <= len(rounds) and (dialogue := rounds[number - 1].dialogue)):
        raise HTTPException(404, "the lesson has no such dialogue")
    return dialogue


def _reply(lesson: str, number: int, turn: int, tutor: Tutor) -> str:
    turns = _dialogue(lesson, number, tutor).turns
    if not (0 <= turn < len(turns) and turns[turn].role == "tutor") or turns[turn].labels.get("notice"):
        raise HTTPException(404, "that turn is no reply of the tutor's")
    return turns[turn].content
