"""Whether a model still writes valid plans when no grammar holds it to the schema."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from tutorloop.evaluation.results import Case
from tutorloop.records import AnalyseTaskInput, DesignDialogueInput, DesignLessonInput, SkillInput
from tutorloop.records.inputs import OUTPUT_TYPES, Situation
from tutorloop.skills.client import Completion


class PlanningPrompt(NamedTuple):
    problem: str
    input: SkillInput


def planning_prompts(cases: Sequence[Case], problems: int) -> list[PlanningPrompt]:
    """The three planning skills, on each of the first held-out problems that states its subject."""
    by_problem = {case.problem_key: case.input for case in cases if case.input.subject}
    prompts = []
    for key, given in list(by_problem.items())[:problems]:
        situation = {name: getattr(given, name) for name in (*Situation.model_fields, "language")}
        objectives = given.task.concepts if given.task else ()
        prompts += [
            PlanningPrompt(key, AnalyseTaskInput(**situation)),
            PlanningPrompt(key, DesignLessonInput(form="instruction", objectives=objectives, **situation)),
            PlanningPrompt(key, DesignDialogueInput(**situation)),
        ]
    return prompts


def is_valid(given: SkillInput, completion: Completion) -> bool:
    try:
        TypeAdapter(OUTPUT_TYPES[given.skill]).validate_json(completion.text)
    except ValidationError:
        return False
    return completion.finished
