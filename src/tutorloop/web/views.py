"""All that a learner is sent. No plan, key or reference answer is among it."""

from collections.abc import Iterator
from typing import Literal, Self

from pydantic import BaseModel, Field

from tutorloop.records import Language, LearnerProfile
from tutorloop.records.teaching import Role
from tutorloop.tutor.courses.course import Course
from tutorloop.tutor.lesson import Lesson, Round, WaitingStep, WorkingStep
from tutorloop.tutor.loops.outer import suitable_tasks
from tutorloop.tutor.loops.steps import STEPS
from tutorloop.tutor.service import Tutor
from tutorloop.tutor.settings import Tracing
from tutorloop.tutor.store import people
from tutorloop.tutor.store.lessons import StoredLesson
from tutorloop.web.markdown import formatted
from tutorloop.web.maths import to_html

_LESSONS_LISTED = 30


class Rich(BaseModel):
    text: str
    html: str = Field(
        description="The text, escaped, with its TeX as MathML, and a reply's or passage's Markdown as HTML."
    )

    @classmethod
    def of(cls, text: str) -> Self:
        return cls(text=text, html=to_html(text))

    @classmethod
    def of_markdown(cls, text: str) -> Self:
        return cls(text=text, html=formatted(text))


class PassageView(BaseModel):
    source: str
    content: Rich


class Entry(BaseModel):
    """One thing in a lesson. An `answer` follows its `question`. A `notice` is not the model's."""

    kind: Literal["reading", "tutor", "learner", "question", "answer", "notice"]
    round: int
    content: Rich | None = None
    role: Role | None = None
    passages: list[PassageView] = []
    right: bool | None = None


class Mastery(BaseModel):
    concept: str
    value: float
    mastered: bool


class LessonSummary(BaseModel):
    id: str
    course: str
    time: str
    task: Rich | None
    step: WaitingStep | WorkingStep
    result: Literal["passed", "not_passed", "left"] | None


class LessonView(LessonSummary):
    language: Language
    working: bool = Field(
        description="The next step is the tutor's. After an error, send the action `retry`."
    )
    part: str | None = Field(description="Which of the six steps of the design has begun.")
    entries: list[Entry]
    mastery: list[Mastery] = Field(description="Of the task's concepts.")
    help: dict[Language, str] | None = Field(description="The school's help text, while lessons are paused.")


class CourseView(BaseModel):
    title: str
    language: Language
    finished: bool
    mastery: list[Mastery]
    lessons: list[LessonSummary] = Field(description="The latest, newest first.")


class Me(BaseModel):
    name: str
    role: people.Role
    goals: str
    interests: str
    message_characters: int
    help: dict[Language, str] | None = Field(description="The school's help text, while lessons are paused.")
    help_text: dict[Language, str] = Field(description="The same, always, to show with a call for an adult.")
    courses: list[CourseView]


def me_view(account: people.Account, tutor: Tutor) -> Me:
    courses = tutor.store.courses.all() if account.role == "learner" else []
    return Me(
        **account.model_dump(include={"name", "role", "goals", "interests"}),
        message_characters=tutor.settings.limits.message_characters,
        help=_help(account, tutor),
        help_text=tutor.settings.care.help,
        courses=[course_view(account, course, tutor) for course in courses],
    )


def course_view(
    account: people.Account, course: Course, tutor: Tutor, most: int | None = _LESSONS_LISTED
) -> CourseView:
    lessons = tutor.store.lessons.of(account.id, course.title, most)
    last = lessons[0].state if lessons else None
    return CourseView(
        title=course.title,
        language=course.language,
        finished=bool(
            last and last.step == "done" and not suitable_tasks(course, last.after(), tutor.settings)
        ),
        mastery=_mastery(
            tuple(course.concepts), last.profile if last else LearnerProfile(), tutor.settings.tracing
        ),
        lessons=[summary(stored) for stored in lessons],
    )


def summary(stored: StoredLesson) -> LessonSummary:
    lesson = stored.state
    task = Rich.of(lesson.task.subject) if lesson.task else None
    return LessonSummary(
        id=stored.id,
        course=stored.course,
        time=stored.time,
        task=task,
        step=lesson.step,
        result=lesson.result,
    )


def lesson_view(stored: StoredLesson, account: people.Account, tutor: Tutor) -> LessonView:
    lesson = stored.state
    return LessonView(
        **dict(summary(stored)),
        language=lesson.language,
        working=lesson.step in STEPS,
        part=stored.part,
        entries=[
            entry
            for number, round_ in enumerate(lesson.rounds, 1)
            for entry in _entries(number, round_, lesson)
        ],
        mastery=_mastery(lesson.task.concepts if lesson.task else (), lesson.profile, tutor.settings.tracing),
        help=_help(account, tutor),
    )


def _entries(number: int, round_: Round, lesson: Lesson) -> Iterator[Entry]:
    if round_.reading:
        shown = [
            PassageView(source=passage.source, content=Rich.of_markdown(passage.text))
            for passage in round_.reading
        ]
        yield Entry(kind="reading", round=number, passages=shown)
    for turn in round_.dialogue.turns if round_.dialogue else ():
        sources = turn.labels.get("sources")
        used = zip(sources if isinstance(sources, list) else [], turn.passages or (), strict=True)
        yield Entry(
            kind="notice" if turn.labels.get("notice") else "tutor" if turn.role == "tutor" else "learner",
            round=number,
            content=(Rich.of_markdown if turn.role == "tutor" else Rich.of)(turn.content),
            role=turn.acting_as,
            passages=[
                PassageView(source=str(source), content=Rich.of_markdown(text)) for source, text in used
            ],
        )
    for question in round_.questions:
        due = lesson.step == "assessment" and round_ is lesson.round and question is round_.open_question
        if question.response or due:
            yield Entry(kind="question", round=number, content=Rich.of(question.problem.question))
        if question.response:
            yield Entry(kind="answer", round=number, content=Rich.of(question.response), right=question.right)
        if question.notice:
            yield Entry(kind="notice", round=number, content=Rich.of(question.notice))


def _mastery(concepts: tuple[str, ...], profile: LearnerProfile, tracing: Tracing) -> list[Mastery]:
    values = {concept: profile.mastery.get(concept, tracing.prior) for concept in concepts}
    return [
        Mastery(concept=name, value=value, mastered=value >= tracing.mastered)
        for name, value in values.items()
    ]


def _help(account: people.Account, tutor: Tutor) -> dict[Language, str] | None:
    return tutor.settings.care.help if tutor.is_paused(account) else None
