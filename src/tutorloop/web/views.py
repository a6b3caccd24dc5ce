"""All that a learner is sent. No plan is among it, and no key until the lesson is over."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from pydantic import BaseModel, Field

from tutorloop.records import Exercise, Language, LearnerProfile
from tutorloop.records.maths import to_html
from tutorloop.records.teaching import Role
from tutorloop.tutor.courses.course import Course
from tutorloop.tutor.lesson import Lesson, Round, WaitingStep, WorkingStep
from tutorloop.tutor.loops.outer import suitable_tasks
from tutorloop.tutor.loops.steps import STEPS
from tutorloop.tutor.service import Tutor
from tutorloop.tutor.settings import Tracing
from tutorloop.tutor.store import people
from tutorloop.tutor.store.lessons import StoredLesson
from tutorloop.web.rich import PassageView, Rich, reading_view

_LESSONS_LISTED = 30


class Entry(BaseModel):
    """One thing in a lesson. An `answer` follows its `question`. A `notice` is not the model's."""

    kind: Literal["reading", "tutor", "learner", "question", "answer", "notice"]
    round: int
    content: Rich | None = None
    role: Role | None = None
    passages: list[PassageView] = []
    right: bool | None = None
    turn: int | None = Field(default=None, description="Its place among the dialogue's turns, from 0.")


class Key(BaseModel):
    question: Rich
    answer: Rich
    steps: list[Rich]
    generated: bool = Field(description="The model wrote the question and its key, which may be wrong.")

    @classmethod
    def of(cls, problem: Exercise, generated: bool = False) -> "Key":
        return cls(
            question=Rich.of_markdown(problem.question),
            answer=Rich.of_key(problem.answer or ""),
            steps=[Rich.of_key(step) for step in problem.steps],
            generated=generated,
        )


class Mastery(BaseModel):
    concept: str
    html: str = Field(description="Of the concept's name, with TeX as MathML.")
    value: float
    mastered: bool
    tried: bool = Field(description="Until it is, the value is only the prior.")


class LessonSummary(BaseModel):
    id: str
    course: str
    begun: str
    time: str = Field(description="Of the last change.")
    task: Rich | None
    step: WaitingStep | WorkingStep
    result: Literal["passed", "not_passed", "left"] | None


class LessonView(LessonSummary):
    language: Language
    revision: int = Field(description="It rises with each change, where `time` is only to the second.")
    working: bool = Field(
        description="The next step is the tutor's. After an error, send the action `retry`."
    )
    part: str | None = Field(description="Which of the six steps of the design has begun.")
    entries: list[Entry]
    problems: dict[int, Rich] = Field(
        description="By round, where its dialogue is not on the task's problem."
    )
    round: int = Field(description="The one under way, from 1. It is 0 before the first is planned.")
    question: int = Field(description="The number in the lesson of the question that is open, or 0.")
    questions_left: int = Field(description="In this assessment, with the open one.")
    keys: list[Key] = Field(description="The right answers, once the lesson is over.")
    mastery: list[Mastery] = Field(description="Of the task's concepts.")
    help: dict[Language, str] | None = Field(description="The school's help text, while lessons are paused.")


class CourseView(BaseModel):
    title: str
    language: Language
    finished: bool
    removed: bool = False
    mastery: list[Mastery]
    lessons: list[LessonSummary] = Field(description="The latest, newest first.")


class Me(BaseModel):
    id: str
    name: str
    role: people.Role
    goals: str
    interests: str
    message_characters: int
    help: dict[Language, str] | None = Field(description="The school's help text, while lessons are paused.")
    help_text: dict[Language, str] = Field(description="The same, always, to show with a call for an adult.")
    courses: list[CourseView]
    removed_courses: list[CourseView] = Field(description="Those in which they had lessons.")


def me_view(account: people.Account, tutor: Tutor) -> Me:
    store = tutor.store
    courses = store.courses.all() if account.role == "learner" else []
    taken = {
        title: store.lessons.of(account.id, title, _LESSONS_LISTED)
        for title in store.lessons.courses(account.id)
    }
    offered = [course_view(course, taken.pop(course.title, []), tutor) for course in courses]
    return Me(
        **account.model_dump(include={"id", "name", "role", "goals", "interests"}),
        message_characters=tutor.settings.limits.message_characters,
        help=_help(account, tutor),
        help_text=tutor.settings.care.help,
        courses=offered,
        removed_courses=[removed_course_view(lessons, tutor) for lessons in taken.values() if lessons],
    )


def course_view(course: Course, lessons: Sequence[StoredLesson], tutor: Tutor) -> CourseView:
    """`lessons` are one learner's, the newest first."""
    last = lessons[0].state if lessons else None
    return CourseView(
        title=course.title,
        language=course.language,
        finished=bool(
            last and last.step == "done" and not suitable_tasks(course, last.after(), tutor.settings)
        ),
        mastery=_mastery(course.concepts, last.profile if last else LearnerProfile(), tutor.settings.tracing),
        lessons=[summary(stored) for stored in lessons],
    )


def removed_course_view(lessons: Sequence[StoredLesson], tutor: Tutor) -> CourseView:
    last = lessons[0].state
    return CourseView(
        title=lessons[0].course,
        language=last.language,
        finished=True,
        removed=True,
        mastery=_mastery(last.profile.mastery, last.profile, tutor.settings.tracing),
        lessons=[summary(stored) for stored in lessons],
    )


def summary(stored: StoredLesson) -> LessonSummary:
    lesson = stored.state
    return LessonSummary(
        id=stored.id,
        course=stored.course,
        begun=lesson.begun,
        time=stored.time,
        task=Rich.of_markdown(lesson.task.subject) if lesson.task else None,
        step=lesson.step,
        result=lesson.result,
    )


def lesson_view(stored: StoredLesson, account: people.Account, tutor: Tutor) -> LessonView:
    lesson, rounds = stored.state, list(enumerate(stored.state.rounds, 1))
    problems = {number: own.dialogue.problem for number, own in rounds if own.dialogue}
    question = lesson.question_number
    return LessonView(
        **dict(summary(stored)),
        language=lesson.language,
        revision=stored.revision,
        working=lesson.step in STEPS,
        part=stored.part,
        entries=[entry for number, round_ in rounds for entry in _entries(number, round_, lesson)],
        problems={
            number: Rich.of_markdown(problem.question)
            for number, problem in problems.items()
            if problem and problem.question != lesson.chosen.question
        },
        round=len(rounds),
        question=question,
        questions_left=sum(own.is_open for own in lesson.round.questions) if question else 0,
        keys=[Key.of(own.problem, own.generated) for own in lesson.shown_keys()],
        mastery=_mastery(lesson.task.concepts if lesson.task else (), lesson.profile, tutor.settings.tracing),
        help=_help(account, tutor),
    )


def _entries(number: int, round_: Round, lesson: Lesson) -> Iterator[Entry]:
    if round_.reading:
        yield Entry(kind="reading", round=number, passages=reading_view(round_.reading))
    for place, turn in enumerate(round_.dialogue.turns if round_.dialogue else ()):
        sources = turn.labels.get("sources")
        used = zip(sources if isinstance(sources, list) else [], turn.passages or (), strict=True)
        yield Entry(
            kind="notice" if turn.labels.get("notice") else "tutor" if turn.role == "tutor" else "learner",
            round=number,
            turn=place,
            content=(Rich.of_markdown if turn.role == "tutor" else Rich.of)(turn.content),
            role=turn.acting_as,
            passages=[PassageView.of(str(source), text) for source, text in used],
        )
    for question in round_.questions:
        due = lesson.step == "assessment" and round_ is lesson.round and question is round_.open_question
        if question.response or due:
            yield Entry(kind="question", round=number, content=Rich.of_markdown(question.problem.question))
        if question.response:
            yield Entry(kind="answer", round=number, content=Rich.of(question.response), right=question.right)
        if question.notice:
            yield Entry(kind="notice", round=number, content=Rich.of(question.notice))


def _mastery(concepts: Iterable[str], profile: LearnerProfile, tracing: Tracing) -> list[Mastery]:
    values = {concept: profile.mastery.get(concept, tracing.prior) for concept in concepts}
    return [
        Mastery(
            concept=name,
            html=to_html(name),
            value=value,
            mastered=value >= tracing.mastered,
            tried=name in profile.mastery,
        )
        for name, value in values.items()
    ]


def _help(account: people.Account, tutor: Tutor) -> dict[Language, str] | None:
    return tutor.settings.care.help if tutor.is_paused(account) else None
