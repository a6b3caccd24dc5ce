"""Gathering a run's finished stages into its report."""

from collections.abc import Mapping

from tutorloop.evaluation.assessment import Assessment
from tutorloop.evaluation.gate.verdict import Verdict
from tutorloop.evaluation.report import Report
from tutorloop.evaluation.results import read_cases
from tutorloop.evaluation.suspects import Suspects
from tutorloop.pipelines.folder import METRICS_FILE, REPORT_FILE, Manifest
from tutorloop.pipelines.models import pinned
from tutorloop.pipelines.recipe import ATTACK, EVALUATION, GATE
from tutorloop.pipelines.stages.attack import SUSPECTS_FILE
from tutorloop.pipelines.stages.base import Context
from tutorloop.pipelines.stages.evaluation import optimised_stage
from tutorloop.pipelines.stages.reward_probes import PROBES_FILE, RewardProbes
from tutorloop.records.files import json_lines, write_text
from tutorloop.training.settings import RewardSettings


def write_report(context: Context, done: Mapping[str, Manifest]) -> None:
    recipe, run = context.recipe, context.folder.path
    version = pinned(recipe.model, context.folder, recipe.registry)
    report = Report(
        name=recipe.name,
        model=version if version == recipe.model else f"{version}, which was {recipe.model}",
        split=context.held_out_split,
        cases=read_cases(run / EVALUATION) if EVALUATION in done else (),
        metrics={
            stage: [row for _, row in json_lines(run / stage / METRICS_FILE)]
            for stage, manifest in done.items()
            if METRICS_FILE in manifest.outputs
        },
        counts={f"import of {name}": dataset.counts for name, dataset in context.data.items()}
        | {stage: manifest.counts for stage, manifest in done.items() if manifest.counts},
        assessments={
            stage: Assessment.load(run / stage) for stage in recipe.sections(RewardSettings) if stage in done
        },
        verdicts=[Verdict.load(run / GATE)] if GATE in done else (),
        optimised=optimised_stage(recipe),
        reward_probes={
            stage: RewardProbes.model_validate_json(path.read_bytes()).by_title()
            for stage in done
            if (path := run / stage / PROBES_FILE).exists()
        },
        suspects=Suspects.model_validate_json((run / ATTACK / SUSPECTS_FILE).read_bytes())
        if ATTACK in done
        else None,
    )
    write_text(run / REPORT_FILE, report.html())
