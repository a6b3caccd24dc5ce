"""The evaluation stage."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from tutorloop.evaluation.answering import answer_cases
from tutorloop.evaluation.ranking import PairAccuracy
from tutorloop.evaluation.report import Report
from tutorloop.evaluation.results import figures_of
from tutorloop.pipelines.folder import METRICS_FILE, REPORT_FILE, Workspace
from tutorloop.pipelines.listeners import Listener
from tutorloop.pipelines.prompts import held_out_cases
from tutorloop.pipelines.stages.base import Context, Stage, nothing_left
from tutorloop.records.files import json_lines, write_text

_NEEDED_BYTES = 50 * 2**20


def plan(context: Context) -> Stage:
    recipe, folder, base = context.recipe, context.folder, context.policy
    settings = recipe.evaluation
    reward_encoder = context.reward.encoder if context.reward else None
    cases, counts = held_out_cases(context.records("evaluation"), settings, base.encoder, reward_encoder)
    if not cases:
        raise nothing_left(
            "evaluation.sources",
            f"the {settings.split} split is empty",
            counts,
            "add logs of more problems: about one problem in ten is held out",
        )
    trained = tuple(stage for stage in recipe.sources() if stage != "evaluation")

    def run(workspace: Workspace, listener: Listener) -> dict[str, Any]:
        models: Mapping[str, Path] = {"base": base.folder} | {
            s: folder.path / s for s in trained if s != "reward"
        }
        reward = folder.path / "reward" if recipe.reward else None
        answered = answer_cases(cases, models, base.encoder, reward, settings, recipe.seed, workspace.scratch)
        write_text(workspace.out / "cases.jsonl", "".join(f"{case.model_dump_json()}\n" for case in answered))
        figures = figures_of(answered)
        listener({f"{key}/{m}": e.value for key, row in figures.items() for m, e in row.models.items() if e})

        manifests = {stage: folder.require(stage) for stage in trained}
        accuracy = manifests["reward"].metrics["pair_accuracy"] if reward else {}
        report = Report(
            recipe.name,
            recipe.model,
            settings.split,
            answered,
            figures,
            TypeAdapter(dict[str, PairAccuracy]).validate_python(accuracy),
            metrics={s: [row for _, row in json_lines(folder.path / s / METRICS_FILE)] for s in trained},
            counts={f"import of {name}": dataset.counts for name, dataset in context.data.items()}
            | {stage: manifest.counts for stage, manifest in manifests.items()}
            | {"evaluation": +counts},
        )
        write_text(workspace.out / REPORT_FILE, report.html())
        return {name: row.model_dump(mode="json") for name, row in figures.items()}

    return Stage(
        "evaluation",
        after=trained,
        config=settings.model_dump(mode="json"),
        inputs=base.inputs() | context.data_inputs("evaluation"),
        counts=counts,
        needed_bytes=_NEEDED_BYTES,
        run=run,
    )
