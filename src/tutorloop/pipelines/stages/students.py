"""The simulated students that reinforcement learning practises on, and those of the gate's exam."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from tutorloop.evaluation.gate.dialogues import Students
from tutorloop.evaluation.gate.settings import ExamSettings
from tutorloop.modeling.rendering import Renderer
from tutorloop.pipelines.prompts import fitting
from tutorloop.pipelines.sources import Dataset
from tutorloop.pipelines.stages.base import Context, nothing_left
from tutorloop.records import AnyRecord, SkillInput
from tutorloop.simulation.student.cases import Posed, for_the_tutor, gone_wrong, posed_in
from tutorloop.simulation.student.settings import StudentSettings, load_student
from tutorloop.simulation.student.state import Dialogue
from tutorloop.training.held_out import held_out
from tutorloop.training.settings import RlSettings

_MEND = "add problems that have worked steps and a numerical answer"


def practice_dialogues(
    context: Context, stage: str, settings: RlSettings, student: StudentSettings, readers: Sequence[Renderer]
) -> tuple[dict[tuple[int, ...], Dialogue], Counter[str]]:
    """Each opening, by the token ids of the tutor's first prompt."""
    assert settings.student
    records = context.records(stage)
    training = [record for record, withheld in zip(records, held_out(records), strict=True) if not withheld]
    posed = _posed(training, context.data.values())
    openings = gone_wrong(posed, settings.student.levels, student, context.recipe.seed)
    if not openings:
        raise nothing_left(
            f"{stage}.student", "no problem suits the student", {"records": len(records)}, _MEND
        )
    kept: dict[tuple[int, ...], Dialogue] = {}
    for opening in openings:
        if ids := fitting(for_the_tutor(opening), settings, context.policy.renderer, readers):
            kept.setdefault(ids, opening)
    return kept, Counter(
        {"prompts": len(kept), "prompts left out: too long or duplicate": len(openings) - len(kept)}
    )


def exam_students(
    held: Iterable[AnyRecord],
    data: Iterable[Dataset],
    settings: ExamSettings,
    fits: Callable[[SkillInput], bool],
) -> Students:
    """On the problems of the `held` records, with worked steps from any of `data`. No seed changes them."""
    student, records = load_student(settings.settings), sorted(held, key=lambda record: record.problem_key)
    openings = [
        opening
        for opening in gone_wrong(_posed(records, data), settings.levels, student, seed=0)
        if fits(for_the_tutor(opening))
    ]
    if not openings:
        raise nothing_left(
            "gate.students", "no held-out problem suits the student", {"records": len(records)}, _MEND
        )
    chosen = list(dict.fromkeys(opening.case.problem_key for opening in openings))[: settings.problems]
    return Students(
        [opening for opening in openings if opening.case.problem_key in chosen], student, settings
    )


def _posed(records: list[AnyRecord], data: Iterable[Dataset]) -> list[Posed]:
    return posed_in(records, (record for dataset in data for record in dataset.records))
