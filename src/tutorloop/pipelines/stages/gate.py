"""The gate stage: the version that this run published, against production."""

import gc
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tutorloop.evaluation.gate import standing
from tutorloop.evaluation.gate.comparison import compare
from tutorloop.evaluation.gate.difficult import read_difficult_turns
from tutorloop.evaluation.gate.exam import Answers, Exam, sit
from tutorloop.evaluation.gate.settings import GateSettings
from tutorloop.evaluation.gate.standing import published_weights, weights_of
from tutorloop.evaluation.gate.verdict import VERDICT_FILE, Verdict
from tutorloop.evaluation.results import read_cases
from tutorloop.modeling.rendering import Renderer
from tutorloop.modeling.sampling import BATCH_SIZE
from tutorloop.pipelines.folder import Workspace
from tutorloop.pipelines.models import open_client
from tutorloop.pipelines.recipe import AnyRecipe
from tutorloop.pipelines.stages.base import Context, Stage
from tutorloop.pipelines.stages.judge import ChosenJudge
from tutorloop.pipelines.stages.students import exam_students
from tutorloop.records.base import digest
from tutorloop.records.files import shipped, write_text
from tutorloop.registry import GateResult, Registry
from tutorloop.skills.prompts import TooLongError
from tutorloop.training.memory import Hardware, Shape, reading_bytes
from tutorloop.training.tracking import Listener

_NEEDED_BYTES = 50 * 2**20


def plan(context: Context, settings: GateSettings, judge: ChosenJudge) -> Stage:
    recipe, folder = context.recipe, context.folder
    registry = Registry(recipe.registry)
    difficult = read_difficult_turns(
        settings.difficult_turns or shipped("reward") / "gate/difficult_turns.yaml"
    )

    students = exam_students(context, settings.students) if settings.students else None

    def contest() -> tuple[int, int | None]:
        """The published version's number, and its rival's."""
        number = int(str(folder.require("publish").metrics["version"]).rpartition("@")[2])
        return number, standing.rival(registry.index(recipe.name), number)

    def run(workspace: Workspace, listener: Listener) -> dict[str, Any]:
        number, rival = contest()
        cases = read_cases(folder.path / "evaluation")
        exam = Exam(cases, difficult, settings, recipe.evaluation, recipe.seed, students)
        candidate, baseline = (_answers(context, exam, model, workspace.scratch) for model in (number, rival))
        verdict = compare(exam, candidate, baseline, judge.make(), judge.rubric, workspace.scratch)
        write_text(workspace.out / VERDICT_FILE, verdict.model_dump_json(indent=2))
        result = GateResult(outcome=verdict.outcome, compared_with=rival, reasons=verdict.reasons)
        listener(
            {own.name: figure.value for own in verdict.checks if (figure := own.difference or own.candidate)}
        )
        standing.act_on(result, registry.resolve(verdict.candidate), registry, settings.approval)
        return {"number": number, "result": result.model_dump(mode="json")}

    def still_holds(metrics: Mapping[str, Any]) -> bool:
        result = GateResult.model_validate(metrics["result"])
        recorded = registry.index(recipe.name).verdicts.get(metrics["number"])
        return contest() == (metrics["number"], result.compared_with) and recorded == result

    sampling = recipe.evaluation
    written = (
        sampling.prompts * sampling.samples_per_prompt * sampling.max_new_tokens
        + len(difficult) * settings.difficult_tokens
        + 3 * settings.planning_problems * settings.planning_tokens
    )
    if students:
        written += len(students.openings) * students.settings.turns * students.settings.max_new_tokens

    def memory(hardware: Hardware) -> int:
        readers = [(context.policy.shape, recipe.prompt.max_tokens)]
        if isinstance(judge.model, Path):
            readers.append((Shape.of(judge.model), settings.judge_prompt_tokens))
        elif judge.backbone:
            readers.append(
                (Shape.of(judge.backbone.folder, speaks=False), judge.backbone.renderer.prompting.max_tokens)
            )
        return max(reading_bytes(shape, BATCH_SIZE, tokens, hardware) for shape, tokens in readers)

    return Stage(
        "gate",
        after=(*recipe.sources(), "publish", *(["judge"] if judge.backbone else [])),
        config=settings.model_dump(
            mode="json", exclude={"judge": True, "difficult_turns": True, "students": {"settings"}}
        ),
        inputs={
            "judging": judge.identity,
            "difficult turns": digest(difficult),
            "students": digest(students and (students.openings, students.student)),
        },
        counts={"difficult turns": len(difficult), "dialogues": len(students.openings) if students else 0},
        needed_bytes=_NEEDED_BYTES,
        tokens=2 * written,
        memory=memory,
        run=run,
        models={"gate.judge": judge.model} if judge.model else {},
        still_holds=still_holds,
    )


def announcement(recipe: AnyRecipe, out: Path) -> str:
    return standing.announce(Verdict.load(out / "gate"), recipe.registry)


def _answers(context: Context, exam: Exam, number: int | None, scratch: Path) -> Answers:
    """Those of a version, or of the base model."""
    recipe = context.recipe
    if number is None:
        name, folder, weights = recipe.model, context.policy.folder, weights_of(context.policy.hashes)
    else:
        registry, name = Registry(recipe.registry), f"{recipe.name}@{number}"
        folder, weights = registry.resolve(name).folder, published_weights(registry, recipe.name, number)
    answered_as = _answered_as(context, exam, folder, weights)
    answers = sit(exam, name, lambda: open_client(str(folder)), answered_as, scratch / weights)
    gc.collect()  # One model is in memory at a time.
    return answers


def _answered_as(context: Context, exam: Exam, folder: Path, weights: str) -> str | None:
    """The evaluation's name for these weights, if it gave them the very prompts that they are served with."""
    served, room = Renderer.load(folder), exam.sampling.max_new_tokens
    try:
        if any(
            served.prompt(c.input, room) != context.policy.renderer.prompt(c.input, room) for c in exam.cases
        ):
            return None
    except TooLongError:
        return None
    for name in reversed(exam.cases[0].answers):
        hashes = context.policy.hashes if name == "base" else context.folder.require(name).outputs
        if weights_of(hashes) == weights:
            return name
    return None
