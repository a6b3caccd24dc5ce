"""A teacher's practice on the simulated student."""

from typing import Annotated, get_args

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, Field

from tutorloop.records import Language
from tutorloop.records.teaching import StudentLevel
from tutorloop.simulation.student.practice import MOST_CHARACTERS, Debrief, is_finished, words_in
from tutorloop.simulation.student.room import Practice, PracticeRoom
from tutorloop.web.access import Body, Id, Teacher
from tutorloop.web.learning import Message, Written
from tutorloop.web.views import Entry, Rich

router = APIRouter(prefix="/teacher/practice", tags=["practice"])


async def _room(request: Request) -> PracticeRoom:
    room: PracticeRoom = request.app.state.practice
    return room


TheRoom = Annotated[PracticeRoom, Depends(_room)]


class Offer(BaseModel):
    course: str
    task: str
    question: str


class Choice(Body):
    course: Written
    task: Written
    level: StudentLevel


class Worded(BaseModel):
    summary: dict[str, str]
    notes: list[list[str]] = Field(description="For each of the teacher's turns.")


class PracticeView(BaseModel):
    id: str
    problem: Rich
    level: StudentLevel
    entries: list[Entry]
    finished: bool = Field(description="It takes no more messages.")
    message_characters: int = MOST_CHARACTERS
    debrief: Debrief | None
    worded: dict[Language, Worded] = Field(description="The debrief, in words.")


@router.get("")
def problems(teacher: Teacher, room: TheRoom) -> list[Offer]:
    return [
        Offer(course=course, task=offered.id, question=offered.problem.question)
        for course, posed in room.problems().items()
        for offered in posed
    ]


@router.post("")
def begin(choice: Choice, teacher: Teacher, room: TheRoom) -> PracticeView:
    """With the student's first try."""
    key = room.begin(teacher, choice.course, choice.task, choice.level)
    return _view(key, room.read(teacher, key))


@router.get("/{practice}")
def read(practice: Id, teacher: Teacher, room: TheRoom) -> PracticeView:
    return _view(practice, room.read(teacher, practice))


@router.post("/{practice}/messages")
def teach(practice: Id, message: Message, teacher: Teacher, room: TheRoom) -> PracticeView:
    return _view(practice, room.say(teacher, practice, message.id, message.text))


@router.post("/{practice}/debrief")
def end(practice: Id, teacher: Teacher, room: TheRoom) -> PracticeView:
    """End the dialogue, and reveal the error."""
    return _view(practice, room.end(teacher, practice))


def _view(key: str, practice: Practice) -> PracticeView:
    dialogue, debrief = practice.dialogue, practice.debrief
    return PracticeView(
        id=key,
        problem=Rich.of(dialogue.case.problem.question),
        level=dialogue.case.level,
        entries=[
            Entry(kind="tutor" if turn.role == "tutor" else "learner", round=1, content=Rich.of(turn.content))
            for turn in dialogue.turns
        ],
        finished=debrief is not None or is_finished(dialogue),
        debrief=debrief,
        worded={language: _worded(debrief, language) for language in get_args(Language)} if debrief else {},
    )


def _worded(debrief: Debrief, language: Language) -> Worded:
    return Worded(
        summary={words_in(language)[name]: text for name, text in debrief.summary(language).items()},
        notes=[exchange.notes(language) for exchange in debrief.exchanges],
    )
