"""The gate stage: the version that this run published, against production."""

import gc
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tutorloop.evaluation.gate import standing
from tutorloop.evaluation.gate.comparison import compare
from tutorloop.evaluation.gate.difficult import read_difficult_turns
from tutorloop.evaluation.gate.exam import Answers, Exam, sit
from tutorloop.evaluation.gate.judges import Judge, RewardJudge
from tutorloop.evaluation.gate.llm_judge import LlmJudge, judge_templates
from tutorloop.evaluation.gate.settings import GateSettings
from tutorloop.evaluation.gate.standing import published_weights, weights_of
from tutorloop.evaluation.gate.verdict import VERDICT_FILE, Verdict
from tutorloop.evaluation.results import read_cases
from tutorloop.modeling.encoding import Encoder
from tutorloop.modeling.loading import check_weights
from tutorloop.modeling.sampling import BATCH_SIZE
from tutorloop.pipelines.folder import Workspace
from tutorloop.pipelines.models import is_endpoint, model_folder, open_client
from tutorloop.pipelines.recipe import AnyRecipe
from tutorloop.pipelines.stages.base import Base, Context, Stage
from tutorloop.pipelines.stages.students import exam_students
from tutorloop.records import Ranking, UserError
from tutorloop.records.base import digest
from tutorloop.records.errors import located
from tutorloop.records.files import shipped, write_text
from tutorloop.records.rubric import Rubric, read_rubrics
from tutorloop.registry import GateResult, Registry
from tutorloop.reward.scoring import Scorer
from tutorloop.skills.prompts import TooLongError
from tutorloop.training.memory import Hardware, Shape, reading_bytes
from tutorloop.training.reward_data import without
from tutorloop.training.settings import RewardSettings
from tutorloop.training.tracking import Listener

_NEEDED_BYTES = 50 * 2**20


@dataclass(frozen=True)
class ChosenJudge:
    make: Callable[[], Judge]
    rubric: Rubric
    identity: str
    """A digest of all that decides its answers, the `judge` stage aside."""
    backbone: Base | None = None
    """Of a second reward model, which the `judge` stage trains."""
    model: Path | str | None = None
    """An LLM judge's folder, or its endpoint."""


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
        listener({check.name: check.difference.value for check in verdict.checks if check.difference})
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
            readers.append((judge.backbone.shape, judge.backbone.encoder.prompting.max_tokens))
        return max(reading_bytes(shape, BATCH_SIZE, tokens, hardware) for shape, tokens in readers)

    return Stage(
        "gate",
        after=(*recipe.sources(), "publish", *(["judge"] if judge.backbone else [])),
        config=settings.model_dump(mode="json", exclude={"judge", "difficult_turns"}),
        inputs={
            "judging": judge.identity,
            "difficult turns": digest(difficult),
            "students": digest(students),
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
    served, room = Encoder.load(folder), exam.sampling.max_new_tokens
    try:
        if any(
            served.prompt(c.input, room) != context.policy.encoder.prompt(c.input, room) for c in exam.cases
        ):
            return None
    except TooLongError:
        return None
    for name in reversed(exam.cases[0].answers):
        hashes = context.policy.hashes if name == "base" else context.folder.require(name).outputs
        if weights_of(hashes) == weights:
            return name
    return None


def choose_judge(context: Context, settings: GateSettings, trained: RewardSettings | None) -> ChosenJudge:
    """Refuses a judge that is the tutor, or the reward that PPO optimises."""
    section = trained or context.recipe.reward
    rubrics = (section.rubrics if section else None) or shipped("reward")
    if (rubric := read_rubrics(rubrics).get("reply")) is None:
        raise UserError(f"{rubrics}: the gate needs the rubric for replies; `tutorloop init` copies one")
    if trained:
        return _reward_judge(context, trained, rubric)
    with located("gate.judge"):
        return _llm_judge(context, str(settings.judge), rubric, settings.judge_prompt_tokens)


def _reward_judge(context: Context, settings: RewardSettings, rubric: Rubric) -> ChosenJudge:
    recipe, backbone = context.recipe, context.backbone("judge", settings)

    def rankings(section: RewardSettings) -> set[str]:
        records = [
            r for name in section.sources for r in context.data[name].records if isinstance(r, Ranking)
        ]
        with located("judge"):
            kept = without(records, section.exclude)
        return {digest(r.id, r.judgements) for r in kept if r.judgements and r.split == "train"}

    same_backbone = context.reward and weights_of(context.reward.hashes) == weights_of(backbone.hashes)
    if (
        recipe.reward
        and same_backbone
        and 2 * len(rankings(recipe.reward) & rankings(settings)) > len(rankings(settings))
    ):
        raise UserError(
            "judge: it has the backbone and most of the rankings of `reward`, so it would like whatever "
            "PPO learns to exploit; change judge.backbone or judge.sources"
        )
    description = f"a reward model on {settings.backbone or recipe.model}, from {', '.join(settings.sources)}"
    return ChosenJudge(
        lambda: RewardJudge(lambda: Scorer(context.folder.path / "judge"), description),
        rubric,
        digest(rubric),
        backbone,
    )


def _llm_judge(context: Context, model: str, rubric: Rubric, prompt_tokens: int) -> ChosenJudge:
    recipe = context.recipe
    named = model.partition("#")[2] if is_endpoint(model) else model
    own = UserError("this is the tutor's own model, which would favour its own replies; choose another")
    if named == recipe.model or named.startswith(f"{recipe.name}@"):
        raise own
    if is_endpoint(model):
        open_client(model)  # Checks the address now.
        source = identity = model
    else:
        folder = model_folder(model, recipe.registry)
        check_weights(folder)
        judge = Base(folder, Encoder.load(folder))
        trained = [(context.folder.path / stage).resolve() for stage in recipe.sources()]
        if folder.resolve() in trained or weights_of(judge.hashes) in _own(context):
            raise own
        source, identity = str(folder), judge.digest
    return ChosenJudge(
        lambda: LlmJudge(lambda: open_client(source), f"{model}, in both orders", rubric, prompt_tokens),
        rubric,
        digest(identity, rubric, judge_templates()),
        model=model if is_endpoint(model) else Path(source),
    )


def _own(context: Context) -> set[str]:
    """The weights of the base model, and of the versions that have an alias."""
    name, registry = context.recipe.name, Registry(context.recipe.registry)
    index = registry.indexes().get(name)
    versions = index.aliases.values() if index else ()
    return {weights_of(context.policy.hashes), *(published_weights(registry, name, n) for n in versions)}
