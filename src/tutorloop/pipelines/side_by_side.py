"""Finished runs side by side: the settings that differ, the cost, and figures on the prompts they share."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import JsonValue

from tutorloop.evaluation.results import Answer, Case, Figures, figures_of, read_cases
from tutorloop.pipelines.folder import Manifest, RunFolder
from tutorloop.pipelines.recipe import EVALUATION, GATE, STAGES, TRAINING_STAGES
from tutorloop.pipelines.reuse import flattened
from tutorloop.records import Strict, UserError
from tutorloop.records.base import digest

_Stages = Mapping[str, Manifest]


class Run(Strict):
    model: str | None
    """The last one in its evaluation, which its figures are of."""
    seconds: dict[str, float]
    """By stage, since that last started or resumed."""
    tokens: int
    """About how many its policies were trained on."""
    gate: str | None


class SideBySide(Strict):
    runs: dict[str, Run]
    settings: dict[str, dict[str, JsonValue]]
    """By key, then by run. A run is missing where it lacks the stage, or does not record the key."""
    prompts: int
    """Those that every evaluated run answered."""
    problems: int
    figures: dict[str, Figures]
    notes: tuple[str, ...]


def side_by_side(folders: Sequence[Path]) -> SideBySide:
    if len({folder.resolve() for folder in folders}) < max(len(folders), 2):
        raise UserError("name two or more different run folders")
    runs = {str(folder): _stages_in(folder) for folder in folders}
    evaluated = {name: stages for name, stages in runs.items() if EVALUATION in stages}
    cases = {name: read_cases(Path(name) / EVALUATION) for name in evaluated}
    shared = _shared(cases, evaluated)
    figures = figures_of(shared) if shared else {}
    figures.pop("kl", None)  # Each run's is from another model.
    notes = [f"{name} has no evaluation, so it has no figures." for name in runs if name not in evaluated]
    if evaluated and not shared:
        notes.append("The runs share no prompt. Use `tutorloop evaluate` on their models.")
    if shared and len({_reward_of(stages) for stages in evaluated.values()}) > 1:
        del figures["reward"]
        notes.append(
            "The runs have different rewards. Use `tutorloop evaluate --reward` to score them by one."
        )
    return SideBySide(
        runs={name: _run(stages, cases.get(name, ())) for name, stages in runs.items()},
        settings=_differing(runs),
        prompts=len(shared),
        problems=len({case.problem_key for case in shared}),
        figures=figures,
        notes=notes,
    )


def _stages_in(path: Path) -> _Stages:
    """Without what an earlier recipe left here: a stage with stale inputs, or one that was not evaluated."""
    stages: dict[str, Manifest] = {}
    found = {stage: manifest for stage in STAGES if (manifest := RunFolder(path).manifest(stage))}
    for stage, manifest in found.items():
        earlier = manifest.inputs.keys() & found.keys()
        if all(name in stages and stages[name].result == manifest.inputs[name] for name in earlier):
            stages[stage] = manifest
    if not stages:
        raise UserError(f"{path}: no stage has finished here; give the --out folder of `tutorloop run`")
    if EVALUATION not in stages:
        return stages
    read = {
        name for stage, manifest in stages.items() if stage not in TRAINING_STAGES for name in manifest.inputs
    }
    return {
        name: manifest for name, manifest in stages.items() if name in read or name not in TRAINING_STAGES
    }


def _run(stages: _Stages, cases: Sequence[Case]) -> Run:
    result = stages[GATE].metrics.get("result") if GATE in stages else None
    return Run(
        model=list(cases[0].answers)[-1] if cases else None,
        seconds={stage: manifest.seconds for stage, manifest in stages.items()},
        tokens=sum(n for manifest in stages.values() if isinstance(n := manifest.metrics.get("tokens"), int)),
        gate=result["outcome"] if isinstance(result, dict) else None,
    )


def _differing(runs: Mapping[str, _Stages]) -> dict[str, dict[str, JsonValue]]:
    rows: dict[str, dict[str, JsonValue]] = {
        "stages": {name: list(stages) for name, stages in runs.items()},
        "seed": {name: next(iter(stages.values())).seed for name, stages in runs.items()},
    }
    differing = {key: row for key, row in rows.items() if _varies(row, len(runs))}
    for stage in STAGES:
        having = {name: stages[stage] for name, stages in runs.items() if stage in stages}
        rows = {}
        for name, manifest in having.items():
            inputs: dict[str, JsonValue] = {k: v for k, v in manifest.inputs.items() if k not in STAGES}
            for key, value in flattened(manifest.config | {"inputs": inputs}, f"{stage}."):
                rows.setdefault(key, {})[name] = value
        differing |= {key: row for key, row in rows.items() if _varies(row, len(having))}
    return differing


def _varies(row: Mapping[str, JsonValue], runs: int) -> bool:
    return len(row) < runs or len(set(map(digest, row.values()))) > 1


def _shared(cases: Mapping[str, Sequence[Case]], runs: Mapping[str, _Stages]) -> list[Case]:
    """The prompts that all have, each with the answer of every run's last model."""
    bases = {name: stages[EVALUATION].inputs["model"] for name, stages in runs.items()}

    def last(run: str, case: Case) -> Answer:
        """Runs from one base model share its tokenizer, whether or not their cases name it."""
        answer = list(case.answers.values())[-1]
        tokenizer = bases[run] if len(set(bases.values())) == 1 else answer.tokenizer or bases[run]
        return answer.model_copy(update={"tokenizer": tokenizer})

    keyed = {run: {digest(case.input, case.teacher): case for case in held} for run, held in cases.items()}
    return [
        case.model_copy(update={"answers": {run: last(run, held[key]) for run, held in keyed.items()}})
        for key, case in next(iter(keyed.values()), {}).items()
        if all(key in held for held in keyed.values())
    ]


def _is_a_reward(manifest: Manifest) -> bool:
    return "pair_accuracy" in manifest.metrics


def _reward_of(stages: _Stages) -> str:
    """A digest of what gave the evaluation's rewards, and of their weights."""
    inputs = stages[EVALUATION].inputs
    policies = [
        stage
        for stage in TRAINING_STAGES
        if stage in inputs and stage in stages and not _is_a_reward(stages[stage])
    ]
    sources = {
        name: value
        for name, value in inputs.items()
        if name not in (*policies, "model", "templates") and not name.startswith("data.")
    }
    reinforced = [stages[stage].config for stage in policies if "rollouts" in stages[stage].config]
    return digest(sources, reinforced[-1].get("rewards") if reinforced else None)
