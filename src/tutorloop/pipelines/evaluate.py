"""Comparing any models on one set of dialogues, with no training: the evaluation, and then the gate."""

import gc
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, TypeAdapter

from tutorloop.evaluation.answering import answer_cases
from tutorloop.evaluation.gate import standing
from tutorloop.evaluation.gate.comparison import compare
from tutorloop.evaluation.gate.difficult import read_difficult_turns
from tutorloop.evaluation.gate.exam import Exam, sit
from tutorloop.evaluation.gate.judges import RewardJudge
from tutorloop.evaluation.gate.settings import GateSettings
from tutorloop.evaluation.gate.verdict import Verdict
from tutorloop.evaluation.report import Report
from tutorloop.evaluation.results import Case, Figures, figures_of, interruptions_of, read_cases, write_cases
from tutorloop.evaluation.settings import EvaluationSettings
from tutorloop.importers import Format
from tutorloop.modeling.endpoint import EndpointClient
from tutorloop.pipelines.contestants import Contestant, contestants_of
from tutorloop.pipelines.folder import REPORT_FILE, Manifest, RunFolder, Workspace
from tutorloop.pipelines.models import as_reference, is_endpoint, short_name
from tutorloop.pipelines.outside import Trial, judge_trial
from tutorloop.pipelines.prompts import cases_in
from tutorloop.pipelines.recipe import EVALUATION, GATE, TRAINING_STAGES, apply_override
from tutorloop.pipelines.scorers import is_reward_folder, open_reward, reward_identity
from tutorloop.pipelines.sessions import any_endpoint, endpoint_session
from tutorloop.pipelines.sources import Dataset, read_dataset, with_fixed_splits
from tutorloop.pipelines.stages import gate
from tutorloop.pipelines.stages.base import nothing_left
from tutorloop.pipelines.stages.evaluation import NEEDED_BYTES
from tutorloop.pipelines.stages.judge import ChosenJudge, llm_judge, reply_rubric
from tutorloop.pipelines.stages.students import exam_students
from tutorloop.records import AnyRecord, Strict, UserError
from tutorloop.records.base import digest
from tutorloop.records.errors import located
from tutorloop.records.files import write_text
from tutorloop.records.progress import describe, say
from tutorloop.records.rubric import Rubric
from tutorloop.registry import Location, Registry
from tutorloop.reward.sources import Reward
from tutorloop.training.settings import ProbeSettings

VERDICTS_FILE = "verdicts.json"

_VERDICTS = TypeAdapter(list[Verdict])
_MODELS = "models"
"""The key of the manifest's config that tells this command's evaluation from a run's."""


@dataclass(frozen=True)
class Comparison:
    """What the user asked for."""

    models: Sequence[str]
    """The first is the baseline."""
    data: Sequence[Path]
    format: Format = "records"
    split: Literal["all", "dev", "test"] | None = None
    """None is all of the data, unless a model is known to have been trained on it."""
    reward: str | None = None
    judge: str | None = None
    rubrics: Path | None = None
    record: bool = False
    registry: str | None = None
    overrides: Sequence[str] = ()
    reuse_answers: bool = False
    """Whether endpoints' answers from a finished comparison are used again."""


class Results(Strict):
    models: tuple[str, ...]
    prompts: int
    problems: int
    figures: dict[str, Figures]
    interruptions: dict[str, dict[str, int]]
    """Replies that a server stopped, by model and then by its reason."""
    verdicts: tuple[Verdict, ...]
    """Of each later model against the first."""
    report: Path


class _Settings(Strict):
    """The keys that `--set` shares with a recipe."""

    seed: int = Field(default=0, ge=0, lt=2**32)
    evaluation: EvaluationSettings
    gate: GateSettings = GateSettings()


def evaluate(asked: Comparison, out: Path) -> Results:
    """Bad input is refused before any model is loaded. Finished work that no endpoint did is kept."""
    settings, folder = _settings(asked), RunFolder(out)
    sampling, seed = settings.evaluation, settings.seed
    _check_folder(folder)
    dataset = read_dataset("data", asked.data, asked.format)
    models = contestants_of(asked.models, asked.registry)
    production = _production(models, Registry(asked.registry)) if asked.record else None
    with located("--reward"):
        reward = {"reward": reward_identity(asked.reward)} if asked.reward else {}
    with located("--judge"):
        judge = _judge(asked, asked.judge, models, settings.gate) if asked.judge else None
    records = _records(dataset, asked.split, models)
    cases, counts = cases_in(
        records, sampling.prompts, lambda turn: all(m.fits(turn.input, sampling, turn.output) for m in models)
    )
    counts["records left out: in another split"] = len(dataset.records) - len(records)
    if not cases:
        raise nothing_left("--data", "there is no tutor turn to answer", counts, "give logs of dialogues")
    difficult = read_difficult_turns(settings.gate.difficult_turns) if judge else ()
    students = None
    if settings.gate.students:
        students = exam_students(
            records, [dataset], settings.gate.students, lambda x: all(m.fits(x, sampling) for m in models)
        )
    trial = judge_trial(asked.judge, asked.registry)

    def answer(workspace: Workspace) -> None:
        trial()
        rewards = partial(_open_rewards, asked.reward) if asked.reward else None
        by_name = {model.name: model.model for model in models}
        write_cases(workspace.out, answer_cases(cases, by_name, rewards, sampling, seed, workspace.scratch))

    with folder.locked(), endpoint_session(out, [*asked.models, asked.judge], asked.reuse_answers) as session:
        names = [model.name for model in models]
        config = sampling.model_dump(mode="json") | {"split": asked.split or "all", _MODELS: names}
        inputs = {"model": digest([model.identity for model in models]), "data.cases": digest(cases)}
        inputs |= {"session": session.name} if any_endpoint(asked.models) else {}
        evaluated = _stage(folder, EVALUATION, config, seed, inputs | reward, counts, answer)
        answered, verdicts = read_cases(out / EVALUATION), []
        stopped = {
            f"replies of {model} stopped by the server for {reason}": count
            for model, reasons in interruptions_of(answered).items()
            for reason, count in reasons.items()
        }
        if stopped:
            say(f"Warning: {describe(stopped)}. The other metrics leave them out.")
        if judge:
            exam = Exam(answered, difficult, settings.gate, sampling, seed, students)
            inputs = gate.inputs_of(judge, difficult, students) | {EVALUATION: evaluated.fingerprint}
            inputs["replies"] = evaluated.result
            inputs |= {"session": session.name} if any_endpoint([asked.judge]) else {}
            work = partial(_gate, exam, models, judge, trial)
            _stage(folder, GATE, gate.config_of(settings.gate), seed, inputs, Counter(), work)
            verdicts = _VERDICTS.validate_json((out / GATE / VERDICTS_FILE).read_bytes())
        _write_report(
            asked, answered, {"import": dataset.counts, EVALUATION: evaluated.counts | stopped}, verdicts, out
        )
    if asked.record:
        for model, verdict in zip(models[1:], verdicts, strict=True):
            assert model.version
            Registry(asked.registry).record_verdict(model.version, standing.result_of(verdict, production))
    return Results(
        models=names,
        prompts=len(answered),
        problems=len({case.problem_key for case in answered}),
        figures=figures_of(answered),
        interruptions=interruptions_of(answered),
        verdicts=verdicts,
        report=(out / REPORT_FILE).resolve(),
    )


def _settings(asked: Comparison) -> _Settings:
    if asked.judge and len(asked.models) < 2:
        raise UserError("--judge compares each later model with the first; name at least two")
    content: dict[str, Any] = {EVALUATION: {"sources": ["data"]}}
    for override in asked.overrides:
        with located(f"--set {override}"):
            key = override.partition("=")[0]
            if key in ("evaluation.sources", "evaluation.split", "gate.judge", "gate.approval"):
                raise UserError("this key is for recipes; here, use --data, --split, --judge or --record")
            apply_override(content, override)
    if not asked.judge and (asked.record or asked.rubrics or GATE in content):
        raise UserError("--record, --rubrics and the gate's settings need a judge; add --judge MODEL")
    with located("--set"):
        return _Settings.model_validate(content)


def _check_folder(folder: RunFolder) -> None:
    evaluated, _ = (folder.manifest(stage) for stage in (EVALUATION, GATE))  # Refuses a stranger's folders.
    trained = any((folder.path / stage).exists() or folder.has_begun(stage) for stage in TRAINING_STAGES)
    if trained or (evaluated and _MODELS not in evaluated.config):
        raise UserError(f"{folder.path} holds a run, whose results would be replaced; choose another --out")


def _records(dataset: Dataset, split: str | None, models: Sequence[Contestant]) -> list[AnyRecord]:
    (all_in_train,) = with_fixed_splits({"data": dataset}, {"data": "train"}).values()
    for model in models if split != "all" else ():
        if not (trained_on := model.trained_on()):
            continue
        if all_in_train.digests & trained_on:
            raise UserError(
                f"--data: {model.name} was trained on every split of this data, which would flatter that "
                "model; give other data, or add --split all if you mean it"
            )
        if split is None and dataset.digests & trained_on:
            raise UserError(
                f"--data: {model.name} was trained on this data, so most of it would flatter that model; "
                "add --split test, or --split all if you mean it"
            )
    return [record for record in dataset.records if split in (None, "all", record.split)]


def _open_rewards(reward: str) -> list[Reward]:
    return [Reward("reward", 1.0, open_reward(reward, {}, checks=True, label=None).score_sampled)]


def _judge(
    asked: Comparison, model: str, models: Sequence[Contestant], settings: GateSettings
) -> ChosenJudge:
    rubric = reply_rubric(asked.rubrics)
    if is_reward_folder(folder := Path(model)):
        description = f"the reward model in {short_name(model)}"
        identity = digest(reward_identity(model), rubric)
        return ChosenJudge(
            partial(RewardJudge.of, folder, description, ProbeSettings().pass_rate), rubric, identity
        )
    return independent_judge(model, asked.registry, rubric, settings.judge_prompt_tokens, models)


def independent_judge(
    model: str, registry: Location, rubric: Rubric, prompt_tokens: int, models: Sequence[Contestant]
) -> ChosenJudge:
    """A language model that is none of `models`."""
    judge = llm_judge(model, registry, rubric, prompt_tokens)
    name = as_reference(EndpointClient(model).model) if is_endpoint(model) else None
    for contestant in models:
        served_as = (
            contestant.model.model if isinstance(contestant.model, EndpointClient) else contestant.name
        )
        if name == as_reference(served_as) or (judge.weights and judge.weights == contestant.weights):
            raise UserError(f"this is {contestant.name}, which would favour its own replies; choose another")
    return judge


def _production(models: Sequence[Contestant], registry: Registry) -> int | None:
    """The number that the verdicts are recorded against. With no production, any first model stands in."""
    names = {model.version.name if model.version else "" for model in models[1:]}
    if len(names) > 1 or "" in names:
        raise UserError(
            "--record: each model after the first must be a version of one name, such as tutor@3; "
            "`tutorloop models add` registers one"
        )
    (name,) = names
    registry.require_writable(name)
    if (number := registry.index(name).production) and (
        not models[0].version or models[0].version.reference != f"{name}@{number}"
    ):
        raise UserError(f"--record: a verdict counts only against production; name {name}@production first")
    return number


def _gate(
    exam: Exam,
    models: Sequence[Contestant],
    chosen: ChosenJudge,
    trial: Trial,
    workspace: Workspace,
) -> None:
    trial()
    answers = []
    for model in models:
        answers.append(sit(exam, model.name, model.open, model.name, workspace.scratch / model.identity))
        gc.collect()  # One model is in memory at a time.
    judge = chosen.make()
    verdicts = [
        compare(exam, later, answers[0], judge, chosen.rubric, workspace.scratch) for later in answers[1:]
    ]
    write_text(workspace.out / VERDICTS_FILE, _VERDICTS.dump_json(verdicts, indent=2).decode())


def _stage(
    folder: RunFolder,
    name: str,
    config: dict[str, Any],
    seed: int,
    inputs: dict[str, str],
    counts: Mapping[str, int],
    work: Callable[[Workspace], None],
) -> Manifest:
    """Skipped where it is finished, and resumed where it was interrupted, as a run's stage is."""
    fingerprint, started = digest(name, config, seed, inputs), time.monotonic()
    if manifest := folder.finished(name, fingerprint):
        say(f"{name}: already finished")
        return manifest
    say(f"{name}: {describe(counts) or 'starting'}")
    with folder.working_on(name, fingerprint, NEEDED_BYTES) as workspace:
        work(workspace)
        manifest = Manifest(
            stage=name,
            fingerprint=fingerprint,
            config=config,
            seed=seed,
            inputs=inputs,
            outputs=workspace.outputs(),
            libraries={library: version(library) for library in ("tutorloop", "torch", "transformers")},
            counts={what: count for what, count in sorted(counts.items()) if count},
            metrics={},
            seconds=round(time.monotonic() - started, 1),
        )
        folder.finish(workspace, manifest)
    return manifest


def _write_report(
    asked: Comparison,
    cases: Sequence[Case],
    counts: Mapping[str, Mapping[str, int]],
    verdicts: Sequence[Verdict],
    out: Path,
) -> None:
    name, split = ", ".join(path.name for path in asked.data), None if asked.split == "all" else asked.split
    write_text(out / REPORT_FILE, Report(name, None, split, cases, {}, counts, verdicts=verdicts).html())
