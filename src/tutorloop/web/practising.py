"""A teacher's practice on the simulated student."""

from typing import Annotated, get_args

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, Field

from tutorloop.records import Language
from tutorloop.records.teaching import StudentLevel
from tutorloop.simulation.student.practice import MOST_CHARACTERS, Debrief, is_finished, words_in
from tutorloop.simulation.student.room import Practice, PracticeRoom
from tutorloop.web.access import Body, Id, Message, Teacher, Written
from tutorloop.web.rich import PassageView, Rich, reading_view
from tutorloop.web.views import Entry, Key

router = APIRouter(prefix="/teacher/practice", tags=["practice"])

_PROBLEMS_LISTED = 12


async def _room(request: Request) -> PracticeRoom:
    room: PracticeRoom = request.app.state.practice
    return room


TheRoom = Annotated[PracticeRoom, Depends(_room)]


class Offer(BaseModel):
    course: str
    task: str
    question: str


class ShownOffer(Offer):
    content: Rich = Field(description="The task's description and question.")


class Session(BaseModel):
    id: str
    problem: Rich
    level: StudentLevel
    begun: str | None
    turns: int = Field(description="The teacher's.")
    debriefed: bool


class Menu(BaseModel):
    problems: list[ShownOffer] = Field(description="The first that match.")
    matches: int
    sessions: list[Session] = Field(description="The teacher's own, newest first.")


class Choice(Body):
    course: Written
    task: Written
    level: StudentLevel


class Worded(BaseModel):
    summary: dict[str, str]
    html: dict[str, str] = Field(description="Of the summary.")
    notes: list[list[str]] = Field(description="For each of the teacher's turns.")


class PracticeView(BaseModel):
    id: str
    description: Rich | None
    reading: list[PassageView]
    problem: Rich
    key: Key
    level: StudentLevel
    entries: list[Entry]
    finished: bool = Field(description="It takes no more messages.")
    message_characters: int = MOST_CHARACTERS
    debrief: Debrief | None
    worded: dict[Language, Worded] = Field(description="The debrief, in words.")


@router.get("")
def problems(teacher: Teacher, room: TheRoom) -> list[Offer]:
    return [
        Offer(course=course.title, task=task.id, question=task.question) for course, task in room.problems()
    ]


@router.get("/menu")
def menu(teacher: Teacher, room: TheRoom, search: str = "") -> Menu:
    """Problems that have every word of `search` in their text, concepts or course, and earlier sessions."""
    words = search.casefold().split()
    found = [
        (course, task)
        for course, task in room.problems()
        if all(word in " ".join([course.title, *task.concepts, task.subject]).casefold() for word in words)
    ]
    return Menu(
        problems=[
            ShownOffer(
                course=course.title,
                task=task.id,
                question=task.question,
                content=Rich.of_markdown(task.subject),
            )
            for course, task in found[:_PROBLEMS_LISTED]
        ],
        matches=len(found),
        sessions=[
            Session(
                id=key,
                problem=Rich.of_markdown(own.dialogue.case.problem.question),
                level=own.dialogue.case.level,
                begun=own.begun,
                turns=len(own.dialogue.turns) // 2,
                debriefed=own.debrief is not None,
            )
            for key, own in room.sessions(teacher)
        ],
    )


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
        description=Rich.of_markdown(practice.description) if practice.description else None,
        reading=reading_view(practice.reading),
        problem=Rich.of_markdown(dialogue.case.problem.question),
        key=Key.of(dialogue.case.problem),
        level=dialogue.case.level,
        entries=[
            Entry(kind="tutor", round=1, content=Rich.of(turn.content))
            if turn.role == "tutor"
            else Entry(kind="learner", round=1, content=Rich.of_markdown(turn.content))
            for turn in dialogue.turns
        ],
        finished=debrief is not None or is_finished(dialogue),
        debrief=debrief,
        worded={language: _worded(debrief, language) for language in get_args(Language)} if debrief else {},
    )


def _worded(debrief: Debrief, language: Language) -> Worded:
    summary = {words_in(language)[name]: text for name, text in debrief.summary(language).items()}
    return Worded(
        summary=summary,
        html={name: Rich.of_key(text).html for name, text in summary.items()},
        notes=[exchange.notes(language) for exchange in debrief.exchanges],
    )
