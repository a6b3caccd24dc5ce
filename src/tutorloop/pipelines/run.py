"""Running a recipe: check everything, then do the stages that are not yet done."""

import gc
import time
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import torch

from tutorloop.modeling.stopwatch import measuring
from tutorloop.pipelines.folder import Manifest, RunFolder
from tutorloop.pipelines.listeners import listening
from tutorloop.pipelines.outside import stages_trial
from tutorloop.pipelines.plan import Plan, plan_of
from tutorloop.pipelines.recipe import ATTACK, EVALUATION, PUBLISH, TRAINING_STAGES, Recipe, SamplingRecipe
from tutorloop.pipelines.reporting import write_report
from tutorloop.pipelines.reuse import other_runs
from tutorloop.pipelines.slurm.submission import claimed
from tutorloop.pipelines.stages.base import Context, Stage
from tutorloop.records import UserError
from tutorloop.records.progress import describe, say
from tutorloop.training import distributed
from tutorloop.training.memory import Hardware

_LIBRARIES = ("tutorloop", "torch", "transformers", "trl", "peft", "accelerate")


def run_recipe(
    recipe: Recipe | SamplingRecipe, out: Path, only: str | None = None, reuse: Sequence[Path] = ()
) -> dict[str, Manifest]:
    """Returns the manifest of each stage that is finished for this recipe; on later ranks, none.

    A stage that one of the runs in `reuse` has finished with the same settings and inputs is copied.
    """
    with distributed.team() as first:
        if not first:
            return {}
        folder, others = RunFolder(out), other_runs(reuse)
        with claimed(folder):
            return run_stages(plan_of(recipe, folder, others), only)


def dry_run(
    recipe: Recipe | SamplingRecipe,
    out: Path,
    processes: int = 1,
    only: str | None = None,
    reuse: Sequence[Path] = (),
) -> dict[str, object]:
    """Check the recipe, data and models, write nothing, and say what each stage would do here."""
    plan = plan_of(recipe, RunFolder(out), other_runs(reuse))
    wanted = _wanted(plan, only)
    outlines: dict[str, object] = {}
    for name, stage in plan.stages.items():
        if name not in wanted:
            continue
        plan.check_deepspeed(name, processes > 1)
        found = plan.find_settled(stage) or plan.find_reusable(stage)
        outlines[name] = plan.standing(name) if found else plan.outline(stage, _hardware(name, processes))
    stages_trial(plan, only)()
    return outlines


def _wanted(plan: Plan, only: str | None) -> set[str]:
    if only and only not in plan.stages:
        raise UserError(f"--only {only}: this recipe's stages are {', '.join(plan.stages)}")
    return plan.needed_by(only) if only else set(plan.stages)


def run_stages(plan: Plan, only: str | None = None, report: bool = True) -> dict[str, Manifest]:
    wanted = _wanted(plan, only)
    for name in [only] if only else plan.stages:
        plan.check_deepspeed(name, distributed.launched())
    trial = stages_trial(plan, only)
    for stage in plan.stages.values():
        if plan.find_settled(stage):
            say(f"{stage.name}: already finished")
        elif stage.name in wanted and plan.find_reusable(stage):
            plan.copy_reused(stage.name)
        elif only in (None, stage.name):
            if waiting := [name for name in stage.after if name not in plan.done]:
                raise UserError(f"--only {only}: run {' and '.join(waiting)} first, or leave out --only")
            trial()
            plan.prepare(stage)
            plan.done[stage.name] = _run(stage, plan)
        else:
            continue
        if only is None or stage.name in (only, *plan.stages[only].after):
            stage.accept()
        reports = stage.name in (EVALUATION, _last_reported(plan)) or stage.name == only == ATTACK
        if report and reports and isinstance(plan.recipe, Recipe):
            if only:  # Another job may have finished its stage while this one ran.
                for other in [other for name, other in plan.stages.items() if name not in plan.done]:
                    plan.find_finished(other)
            write_report(Context(plan.recipe, plan.folder, plan.data), plan.done)
    return plan.done


def _last_reported(plan: Plan) -> str:
    """The last stage that adds to the report."""
    return [name for name in plan.stages if name != PUBLISH][-1]


def _run(stage: Stage, plan: Plan) -> Manifest:
    say(f"{stage.name}: {describe(stage.counts) or 'starting'}")
    started = time.monotonic()
    recipe, folder, fingerprint = plan.recipe, plan.folder, plan.fingerprint(stage)
    wandb = recipe.wandb if stage.tokens else None
    with folder.working_on(stage.name, fingerprint, stage.needed_bytes) as workspace:
        with (
            listening(wandb, folder.path, stage.name, fingerprint, stage.config) as listener,
            measuring() as watch,
        ):
            metrics = stage.run(workspace, listener)
        speed = watch.read(stage.memory(_hardware(stage.name, distributed.world_size())))
        manifest = Manifest(
            stage=stage.name,
            fingerprint=fingerprint,
            config=stage.config,
            seed=recipe.seed,
            inputs=plan.inputs(stage),
            outputs=workspace.outputs(),
            subfolders=workspace.subfolders(),
            libraries={name: version(name) for name in _LIBRARIES},
            counts={what: count for what, count in sorted(stage.counts.items()) if count},
            metrics=metrics,
            seconds=round(time.monotonic() - started, 1),
            speed=speed,
        )
        folder.finish(workspace, manifest)
    gc.collect()  # A trainer holds its model in reference cycles.
    say(f"{stage.name}: finished in {manifest.seconds:.0f} s")
    if stage.tokens:
        say(f"{stage.name}: {speed.summary()}")
    return manifest


def _hardware(stage: str, processes: int) -> Hardware:
    return Hardware(processes if stage in TRAINING_STAGES else 1, torch.cuda.is_available())
