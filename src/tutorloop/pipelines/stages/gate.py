"""The gate stage: the run's last policy, against production."""

import gc
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from tutorloop.evaluation.gate import standing
from tutorloop.evaluation.gate.comparison import compare
from tutorloop.evaluation.gate.dialogues import Students
from tutorloop.evaluation.gate.difficult import DifficultTurn, read_difficult_turns
from tutorloop.evaluation.gate.exam import Answers, Exam, sit
from tutorloop.evaluation.gate.settings import GateSettings
from tutorloop.evaluation.gate.solutions import shipped_solutions
from tutorloop.evaluation.gate.standing import published_weights, weights_of
from tutorloop.evaluation.gate.verdict import VERDICT_FILE, Verdict
from tutorloop.evaluation.results import BASE, read_cases
from tutorloop.evaluation.resuming import piece_size
from tutorloop.modeling.rendering import Renderer
from tutorloop.modeling.replicas import client_on_every_device
from tutorloop.pipelines.folder import Workspace
from tutorloop.pipelines.prompts import fitting
from tutorloop.pipelines.recipe import EVALUATION, GATE, JUDGE, PUBLISH, AnyRecipe, Recipe
from tutorloop.pipelines.stages.base import Context, Stage
from tutorloop.pipelines.stages.evaluation import NEEDED_BYTES, optimised_stage
from tutorloop.pipelines.stages.judge import ChosenJudge
from tutorloop.pipelines.stages.students import exam_students
from tutorloop.records.base import digest
from tutorloop.records.files import write_text
from tutorloop.registry import GateResult, Registry
from tutorloop.skills.client import Client
from tutorloop.skills.prompts import TooLongError
from tutorloop.training.memory import Hardware, Sampling, Shape, reading_bytes
from tutorloop.training.tracking import Listener


def plan(context: Context, settings: GateSettings, judge: ChosenJudge) -> Stage:
    recipe, folder, sampling = context.recipe, context.folder, context.recipe.evaluation
    assert sampling
    registry = Registry(recipe.registry)
    difficult = read_difficult_turns(settings.difficult_turns)
    students = None
    if settings.students:
        students = exam_students(
            (record for record in context.records(EVALUATION) if record.split == sampling.split),
            context.data.values(),
            settings.students,
            lambda given: bool(fitting(given, sampling, context.policy.renderer, ())),
        )

    def contest() -> tuple[int | None, int | None]:
        """The published version's number, if the run publishes, and its rival's."""
        if not recipe.publish:
            production = registry.production(recipe.name)
            return None, production.number if production else None
        number = int(str(folder.require(PUBLISH).metrics["version"]).rpartition("@")[2])
        return number, standing.rival(registry.index(recipe.name), number)

    def run(workspace: Workspace, listener: Listener) -> dict[str, Any]:
        number, rival = contest()
        cases = read_cases(folder.path / EVALUATION)
        exam = Exam(cases, difficult, settings, sampling, recipe.seed, students, optimised_stage(recipe))
        models = (
            _version(context, number) if number else _last_policy(context),
            _version(context, rival) if rival else _base_model(context),
        )
        candidate, baseline = (_answers(context, exam, model, workspace.scratch) for model in models)
        verdict = compare(exam, candidate, baseline, judge.make(), judge.rubric, workspace.scratch)
        write_text(workspace.out / VERDICT_FILE, verdict.model_dump_json(indent=2))
        result = standing.result_of(verdict, rival)
        listener({c.name: figure.value for c in verdict.checks if (figure := c.difference or c.candidate)})
        if number:
            standing.act_on(result, registry.resolve(verdict.candidate), registry, settings.approval)
        return {"number": number, "result": result.model_dump(mode="json")}

    def still_holds(metrics: Mapping[str, Any]) -> bool:
        number, result = metrics["number"], GateResult.model_validate(metrics["result"])
        is_recorded = number is None or registry.index(recipe.name).verdicts.get(number) == result
        return contest() == (number, result.compared_with) and is_recorded

    written = (
        sampling.prompts * sampling.samples_per_prompt * sampling.max_new_tokens
        + 2 * len(shipped_solutions()) * sampling.max_new_tokens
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
        return max(
            reading_bytes(shape, Sampling(piece_size(), tokens), hardware) for shape, tokens in readers
        )

    return Stage(
        GATE,
        after=(
            *recipe.sources(),
            *([PUBLISH] if recipe.publish else []),
            *([JUDGE] if judge.backbone else []),
        ),
        config=config_of(settings),
        inputs=inputs_of(judge, difficult, students),
        counts={"difficult turns": len(difficult), "dialogues": len(students.openings) if students else 0},
        needed_bytes=NEEDED_BYTES,
        tokens=2 * written,
        memory=memory,
        run=run,
        models={"gate.judge": judge.model} if judge.model else {},
        still_holds=still_holds,
        asks_again=isinstance(judge.model, str),
    )


def config_of(settings: GateSettings) -> dict[str, Any]:
    """Without the names of models and files, whose contents are among the inputs."""
    return settings.model_dump(
        mode="json", exclude={"judge": True, "difficult_turns": True, "students": {"settings"}}
    )


def inputs_of(
    judge: ChosenJudge, difficult: Sequence[DifficultTurn], students: Students | None
) -> dict[str, str]:
    return {
        "judging": judge.identity,
        "difficult turns": digest(difficult),
        "solutions": digest(shipped_solutions()),
        "students": digest(students and (students.openings, students.student)),
    }


def announcement(recipe: AnyRecipe, out: Path) -> str:
    verdict = Verdict.load(out / GATE)
    if isinstance(recipe, Recipe) and not recipe.publish:
        return f"{verdict.summary()}\nThe run does not publish, so the registry is unchanged."
    return standing.announce(verdict, recipe.registry)


class _Model(NamedTuple):
    name: str
    folder: Path
    weights: str
    renderer: Renderer


def _version(context: Context, number: int) -> _Model:
    registry, name = Registry(context.recipe.registry), context.recipe.name
    version = registry.resolve(f"{name}@{number}")
    weights = published_weights(registry, name, number)
    return _Model(version.reference, version.folder, weights, Renderer.load(version.folder))


def _last_policy(context: Context) -> _Model:
    stage = context.recipe.policies[-1]
    folder = context.folder.path / stage
    return _Model(stage, folder, weights_of(context.folder.require(stage).outputs), Renderer.load(folder))


def _base_model(context: Context) -> _Model:
    """With the recipe's prompt, as in the evaluation. Or a better prompt would pass for better training."""
    base = context.policy
    return _Model(context.recipe.model, base.folder, weights_of(base.hashes), base.renderer)


def _answers(context: Context, exam: Exam, model: _Model, scratch: Path) -> Answers:
    name, folder, weights, renderer = model
    answered_as = _answered_as(context, exam, renderer, weights)
    with ExitStack() as cleanup:

        def open_model() -> Client:
            return cleanup.enter_context(
                client_on_every_device(folder, renderer, context.recipe.vllm, scratch)
            )

        answers = sit(exam, name, open_model, answered_as, scratch / weights)
    gc.collect()  # One model is in memory at a time.
    return answers


def _answered_as(context: Context, exam: Exam, served: Renderer, weights: str) -> str | None:
    """The evaluation's name for these weights, if it gave them the very prompts that they are served with."""
    room = exam.sampling.max_new_tokens
    try:
        if any(
            served.prompt(c.input, room) != context.policy.renderer.prompt(c.input, room) for c in exam.cases
        ):
            return None
    except TooLongError:
        return None
    for name in reversed(exam.cases[0].answers):
        hashes = context.policy.hashes if name == BASE else context.folder.require(name).outputs
        if weights_of(hashes) == weights:
            return name
    return None
