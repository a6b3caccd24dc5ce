"""Running a recipe: check everything, then do the stages that are not yet done."""

import gc
import time
from importlib.metadata import version
from pathlib import Path

import torch

from tutorloop.pipelines.folder import Manifest, RunFolder
from tutorloop.pipelines.listeners import listening
from tutorloop.pipelines.plan import Plan, plan_of
from tutorloop.pipelines.recipe import TRAINING_STAGES, Recipe, SamplingRecipe
from tutorloop.pipelines.reporting import write_report
from tutorloop.pipelines.slurm.submission import claimed
from tutorloop.pipelines.stages.base import Context, Stage
from tutorloop.records import UserError
from tutorloop.records.progress import describe, say
from tutorloop.training import distributed
from tutorloop.training.memory import Hardware

_LIBRARIES = ("tutorloop", "torch", "transformers", "trl", "peft", "accelerate")


def run_recipe(recipe: Recipe | SamplingRecipe, out: Path, only: str | None = None) -> dict[str, Manifest]:
    """Returns the manifest of each stage that is finished for this recipe; on later ranks, none."""
    with distributed.team() as first:
        if not first:
            return {}
        folder = RunFolder(out)
        with claimed(folder):
            return _run_stages(plan_of(recipe, folder), only)


def dry_run(recipe: Recipe | SamplingRecipe, out: Path, processes: int = 1) -> dict[str, object]:
    """Check the recipe, data and models, write nothing, and say what each stage would do here."""
    plan = plan_of(recipe, RunFolder(out))
    outlines: dict[str, object] = {}
    for name, stage in plan.stages.items():
        plan.check_deepspeed(name, processes > 1)
        hardware = Hardware(processes if name in TRAINING_STAGES else 1, torch.cuda.is_available())
        outlines[name] = "already finished" if plan.find_finished(stage) else plan.outline(stage, hardware)
    return outlines


def _run_stages(plan: Plan, only: str | None) -> dict[str, Manifest]:
    if only and only not in plan.stages:
        raise UserError(f"--only {only}: this recipe's stages are {', '.join(plan.stages)}")
    for name in [only] if only else plan.stages:
        plan.check_deepspeed(name, distributed.launched())
    for stage in plan.stages.values():
        if plan.find_finished(stage):
            say(f"{stage.name}: already finished")
        elif only in (None, stage.name):
            if waiting := [name for name in stage.after if name not in plan.done]:
                raise UserError(f"--only {only}: run {' and '.join(waiting)} first, or leave out --only")
            plan.done[stage.name] = _run(stage, plan)
        else:
            continue
        if only is None or stage.name in (only, *plan.stages[only].after):
            stage.accept()
        if stage.name in ("evaluation", "gate") and isinstance(plan.recipe, Recipe):
            write_report(Context(plan.recipe, plan.folder, plan.data), plan.done)
    return plan.done


def _run(stage: Stage, plan: Plan) -> Manifest:
    say(f"{stage.name}: {describe(stage.counts) or 'starting'}")
    started = time.monotonic()
    recipe, folder, fingerprint = plan.recipe, plan.folder, plan.fingerprint(stage)
    wandb = recipe.wandb if stage.tokens else None
    with folder.working_on(stage.name, fingerprint, stage.needed_bytes) as workspace:
        with listening(wandb, folder.path, stage.name, fingerprint, stage.config) as listener:
            metrics = stage.run(workspace, listener)
        manifest = Manifest(
            stage=stage.name,
            fingerprint=fingerprint,
            config=stage.config,
            seed=recipe.seed,
            inputs=plan.inputs(stage),
            outputs=workspace.outputs(),
            libraries={name: version(name) for name in _LIBRARIES},
            counts={what: count for what, count in sorted(stage.counts.items()) if count},
            metrics=metrics,
            seconds=round(time.monotonic() - started, 1),
        )
        folder.finish(workspace, manifest)
    gc.collect()  # A trainer holds its model in reference cycles.
    say(f"{stage.name}: finished in {manifest.seconds:.0f} s")
    return manifest
