"""The simulated students that PPO spars with, and those of the gate's exam."""

from collections import Counter

from tutorloop.evaluation.gate.dialogues import Students
from tutorloop.evaluation.gate.settings import ExamSettings
from tutorloop.modeling.rendering import Renderer
from tutorloop.pipelines.prompts import fitting
from tutorloop.pipelines.stages.base import Context, nothing_left
from tutorloop.records import AnyRecord, SkillInput
from tutorloop.simulation.student.cases import Posed, for_the_tutor, gone_wrong, posed_in
from tutorloop.simulation.student.settings import StudentSettings, load_student
from tutorloop.training.held_out import held_out
from tutorloop.training.ppo.sparring import prompt_of
from tutorloop.training.settings import PpoSettings

_MEND = "add problems that have worked steps and a numerical answer"


def sparring_prompts(
    context: Context, settings: PpoSettings, student: StudentSettings, reward: Renderer
) -> tuple[dict[tuple[int, ...], SkillInput], Counter[str]]:
    assert settings.student
    records = context.records("ppo")
    problems = _posed(
        context, [own for own, withheld in zip(records, held_out(records), strict=True) if not withheld]
    )
    openings = gone_wrong(problems, settings.student.levels, student, context.recipe.seed)
    if not openings:
        raise nothing_left("ppo.student", "no problem suits the student", {"records": len(records)}, _MEND)
    prompts: dict[tuple[int, ...], SkillInput] = {}
    for given in map(prompt_of, openings):
        if ids := fitting(given, settings, context.policy.renderer, reward):
            prompts.setdefault(ids, given)
    return prompts, Counter(
        {"prompts": len(prompts), "prompts left out: too long or duplicate": len(openings) - len(prompts)}
    )


def exam_students(context: Context, settings: ExamSettings) -> Students:
    """The run's seed does not change them."""
    sampling, student = context.recipe.evaluation, load_student(settings.settings)
    records = sorted(
        (own for own in context.records("evaluation") if own.split == sampling.split),
        key=lambda own: own.problem_key,
    )
    openings = [
        opening
        for opening in gone_wrong(_posed(context, records), settings.levels, student, seed=0)
        if fitting(for_the_tutor(opening), sampling, context.policy.renderer, None)
    ]
    if not openings:
        raise nothing_left(
            "gate.students", "no held-out problem suits the student", {"records": len(records)}, _MEND
        )
    chosen = list(dict.fromkeys(opening.case.problem_key for opening in openings))[: settings.problems]
    return Students(
        [opening for opening in openings if opening.case.problem_key in chosen], student, settings
    )


def _posed(context: Context, records: list[AnyRecord]) -> list[Posed]:
    return posed_in(records, (record for data in context.data.values() for record in data.records))
