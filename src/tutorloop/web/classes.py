"""A teacher's routes for the overview of a class, as JSON and as a spreadsheet."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, Field

from tutorloop.records import Language
from tutorloop.records.maths import to_html
from tutorloop.tutor.deployment import NoModelError
from tutorloop.tutor.overview import LearnerRow, SharedError, progress_in
from tutorloop.tutor.service import Tutor
from tutorloop.web.access import Teacher, TheTutor
from tutorloop.web.markdown import formatted
from tutorloop.web.spreadsheet import spreadsheet_of

router = APIRouter(prefix="/teacher", tags=["teacher"])

_NO_NULL = r"^[^\x00]*$"
CourseTitle = Annotated[
    str | None, Query(pattern=_NO_NULL, description="The default is the course with the latest lesson.")
]
ClassName = Annotated[
    str | None,
    Query(alias="class", pattern=_NO_NULL, description="The default is all. Empty is those with no class."),
]


class Health(BaseModel):
    model: str | None = Field(description="The version that new lessons get.")
    problem: str | None = Field(description="Why that is not the one that was asked for.")
    failures: dict[str, int] = Field(description="Steps that failed on this worker, by error code.")


class ErrorView(SharedError):
    html: str = Field(description="Of the question.")


class ClassView(Health):
    classes: dict[str, int] = Field(description="How many learners each has.")
    courses: list[str]
    removed_courses: list[str] = Field(description="They are no longer offered, and their lessons remain.")
    course: str | None
    concepts: list[str] = Field(description="The course's, and then any that it had before.")
    concept_html: dict[str, str] = Field(description="Of each name, with TeX as MathML.")
    mastered: float = Field(description="The mastery from which a concept counts as mastered.")
    learners: list[LearnerRow]
    errors: list[ErrorView] = Field(description="From each learner's last five lessons, the commonest first.")


def health_of(tutor: Tutor) -> Health:
    model = None
    with suppress(NoModelError):
        model = tutor.deployment.voice().version
    return Health(model=model, problem=tutor.deployment.problem, failures=dict(tutor.failures.items()))


@router.get("/class")
def class_overview(
    teacher: Teacher, tutor: TheTutor, course: CourseTitle = None, class_name: ClassName = None
) -> ClassView:
    """Each learner's progress in one course, and the errors that they share."""
    store = tutor.store
    offered, taught = store.courses.titles(), store.lessons.courses()
    if course is not None and course not in (*offered, *taught):
        raise HTTPException(404, "there is no such course")
    course = course or store.lessons.latest_of(offered) or next(iter([*offered, *taught]), None)
    classes = store.people.class_sizes()
    rows, errors = progress_in(course or "", store.people.learners(class_name), store, class_name)
    library = store.courses.library(course) if course else None
    tried = (concept for row in rows for concept in row.mastery)
    concepts = {
        name: to_html(name) for name in dict.fromkeys([*(library.course.concepts if library else ()), *tried])
    }
    return ClassView(
        **dict(health_of(tutor)),
        classes=classes,
        courses=offered,
        removed_courses=sorted(set(taught) - set(offered)),
        course=course,
        concepts=list(concepts),
        concept_html=concepts,
        mastered=tutor.settings.tracing.mastered,
        learners=rows,
        errors=[ErrorView(**dict(error), html=formatted(error.question)) for error in errors],
    )


@router.get("/class.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def class_spreadsheet(
    teacher: Teacher,
    tutor: TheTutor,
    course: CourseTitle = None,
    class_name: ClassName = None,
    language: Language = "en",
) -> Response:
    """The same rows, with a column for each concept. Its cell is empty where the concept was not tried."""
    view = class_overview(teacher, tutor, course, class_name)
    return Response(
        spreadsheet_of(view.learners, view.concepts, language),
        media_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": 'attachment; filename="class.csv"'},
    )
