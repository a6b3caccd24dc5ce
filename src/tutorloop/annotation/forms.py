"""A form: every question that one queue asks. It is stored with the queue, so old answers stay readable."""

from collections.abc import Mapping
from typing import NamedTuple, get_args

from pydantic import Field

from tutorloop.annotation import TaskName
from tutorloop.annotation.tasks import CANNOT_JUDGE, Branch, Definitions, Question, Task, Terms
from tutorloop.records import Language, SkillName, Strict, UserError, teaching
from tutorloop.records.base import Bilingual, digest
from tutorloop.records.errors import located
from tutorloop.records.inputs import OUTPUT_TYPES
from tutorloop.records.teaching import DialogueMode

LETTERS = "ABCD"
BETTER = "better_"
PANELS = ("subject", "solution", "learner", "setting", "dialogue", "candidates")
NEEDED: dict[TaskName, tuple[str, ...]] = {
    "metacognitive": (
        "type",
        "description",
        "processes",
        "error_1",
        "correction_1",
        "obstacle_1",
        "remedy_1",
    ),
    "dialogic": ("keep", "teaching_mode", "dialogue_mode", "variant", "path"),
    "ranking": ("rank",),
    "rating": ("overall",),
    "lesson": ("overall", "form_choice", "lesson_plan"),
}
"""The questions that records are made from."""

_CLOSED = {
    "form": get_args(teaching.Form),
    "teaching_mode": get_args(teaching.TeachingMode),
    "dialogue_mode": get_args(DialogueMode),
    "keep": ("yes", "no"),
    "overall": tuple("12345"),
}


class Shape(NamedTuple):
    """What two items must share to be in one queue."""

    task: TaskName
    language: Language
    skill: SkillName | None = None
    candidates: int = 0


class Form(Strict):
    task: TaskName
    language: Language
    """Of the questions."""
    skill: SkillName | None
    candidates: int
    title: Bilingual
    panels: dict[str, Bilingual]
    questions: dict[str, Question]
    dimensions: dict[str, Bilingual] = Field(default_factory=dict)
    tree: dict[DialogueMode, Branch] = Field(default_factory=dict)

    @property
    def letters(self) -> str:
        return LETTERS[: self.candidates]

    @property
    def version(self) -> str:
        """It changes with what is asked, and not with the language, the guidelines or the tree."""
        asked = {name: (q.title, q.choices, q.ranks, q.required) for name, q in self.questions.items()}
        return digest(self.task, self.skill, self.candidates, list(self.panels), asked)[:8]


def rating_name(letter: str, dimension: str) -> str:
    return f"{letter.lower()}_{dimension}"


def better_names(skill: SkillName) -> list[str]:
    """The questions in which a teacher writes an output."""
    return [BETTER + part for part in getattr(OUTPUT_TYPES[skill], "model_fields", ["reply"])]


def form_for(shape: Shape, definitions: Definitions) -> Form:
    task, terms = definitions.task(shape.task), definitions.terms
    title, questions, dimensions = task.title, dict(task.questions), {}
    with located(definitions.folder / "tasks" / f"{shape.task}.yaml"):
        if shape.skill:
            dimensions = _dimensions(task, shape.skill, definitions)
            ranked = task.skills[shape.skill]
            title = {language: f"{words} {ranked.title[language]}" for language, words in title.items()}
            questions |= {BETTER + part: question for part, question in ranked.better.items()}
            for letter in LETTERS[: shape.candidates]:
                for name, question in dimensions.items():
                    lettered = {language: f"{letter}: {words}" for language, words in question.title.items()}
                    questions[rating_name(letter, name)] = question.model_copy(update={"title": lettered})
        form = Form(
            **shape._asdict(),
            title=title,
            panels=terms.panels,
            questions=_with_their_options(questions, terms),
            dimensions={name: question.title for name, question in dimensions.items()},
            tree=task.tree,
        )
        _check(form)
    return form


def _check(form: Form) -> None:
    """That every answer can be read. To find out at the pull would waste teachers' work."""
    for name in (*NEEDED[form.task], *(better_names(form.skill) if form.skill else ())):
        if name not in form.questions:
            raise UserError(f"records are made from the question {name!r}; put it back")
    if missing := set(PANELS) - form.panels.keys():
        raise UserError(f"terms.yaml has no panel {min(missing)!r}; put it back")
    for name, question in form.questions.items():
        options, allowed = question.choices.keys() - {CANNOT_JUDGE}, _CLOSED.get(name.removeprefix(BETTER))
        if allowed and not (options and options <= set(allowed)):
            raise UserError(f"{name}: records hold only {', '.join(allowed)}; give those as its options")
        if question.scale and (unscaled := options - question.scale.keys()):
            raise UserError(f"{name}: the option {min(unscaled)!r} is not on its scale; add it")
        if question.ranks != (name == "rank"):
            raise UserError(f"{name}: put `ranks: true` on the question `rank`, and on no other")
    for variant in (variant for branch in form.tree.values() for variant in branch.variants):
        if form.task == "dialogic" and variant not in form.questions["variant"].choices:
            raise UserError(f"tree: {variant!r} is not an option of `variant`; add it to terms.yaml")


def _dimensions(task: Task, skill: SkillName, definitions: Definitions) -> dict[str, Question]:
    if skill not in task.skills:
        raise UserError(f"it does not rank {skill}; it ranks {', '.join(task.skills)}")
    rubric, wanted = definitions.rubric(skill), task.skills[skill].dimensions
    if unknown := set(wanted or ()) - rubric.dimensions.keys():
        raise UserError(f"the {skill} rubric has no {min(unknown)!r}; use {', '.join(rubric.dimensions)}")
    return {
        name: Question(
            title=dimension.question,
            options={value: level.title for value, level in dimension.levels.items()},
            scale={value: level.value for value, level in dimension.levels.items()},
        )
        for name, dimension in rubric.dimensions.items()
        if wanted is None or name in wanted
    }


def _with_their_options(questions: Mapping[str, Question], terms: Terms) -> dict[str, Question]:
    whole = dict(questions)
    for name, question in questions.items():
        if isinstance(question.options, str):
            if question.options not in terms.options:
                raise UserError(f"{name}: terms.yaml has no options called {question.options!r}; add them")
            whole[name] = question.model_copy(update={"options": terms.options[question.options]})
    return whole
