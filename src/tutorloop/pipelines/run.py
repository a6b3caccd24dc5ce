"""Running a recipe: check everything, then do the stages that are not yet done."""

import gc
import time
from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from tutorloop.pipelines.folder import Manifest, RunFolder
from tutorloop.pipelines.listeners import check_wandb, listening
from tutorloop.pipelines.recipe import AnyRecipe, Recipe, SamplingRecipe
from tutorloop.pipelines.reporting import write_report
from tutorloop.pipelines.sources import Dataset, read_sources
from tutorloop.pipelines.stages import evaluation, gate, ppo, publish, reward, sample, sft
from tutorloop.pipelines.stages.base import Context, Stage
from tutorloop.records import UserError
from tutorloop.records.base import digest
from tutorloop.records.progress import describe, say

_LIBRARIES = ("tutorloop", "torch", "transformers", "trl", "peft", "accelerate")


def run_recipe(recipe: Recipe | SamplingRecipe, out: Path, only: str | None = None) -> dict[str, Manifest]:
    """Returns the manifest of each stage that is finished for this recipe."""
    folder = RunFolder(out)
    with folder.locked():
        data = read_sources(recipe)
        stages = _plan(recipe, folder, data)
        if only and only not in stages:
            raise UserError(f"--only {only}: this recipe's stages are {', '.join(stages)}")
        done: dict[str, Manifest] = {}
        for stage in stages.values():
            wanted = only in (None, stage.name)
            if manifest := _finished(stage, recipe, folder, done):
                done[stage.name] = manifest
                say(f"{stage.name}: already finished")
            elif wanted:
                if waiting := [name for name in stage.after if name not in done]:
                    raise UserError(f"--only {only}: run {' and '.join(waiting)} first, or leave out --only")
                done[stage.name] = _run(stage, recipe, folder, done)
            else:
                continue
            if only is None or stage.name in (only, *stages[only].after):
                stage.accept()
            if stage.name in ("evaluation", "gate") and isinstance(recipe, Recipe):
                write_report(Context(recipe, folder, data), done)
        return done


def dry_run(recipe: Recipe | SamplingRecipe, out: Path) -> dict[str, str]:
    """Check the recipe, data and models, write nothing, and say what each stage would do."""
    folder = RunFolder(out)
    done: dict[str, Manifest] = {}
    lines = {}
    for stage in _plan(recipe, folder, read_sources(recipe)).values():
        if manifest := _finished(stage, recipe, folder, done):
            done[stage.name] = manifest
        lines[stage.name] = "already finished" if manifest else _to_do(stage)
    return lines


def _plan(
    recipe: Recipe | SamplingRecipe, folder: RunFolder, data: Mapping[str, Dataset]
) -> dict[str, Stage]:
    """Bad input for any stage is found here, before the first one starts."""
    check_wandb(recipe.wandb)
    stages = (
        _training(recipe, folder, data) if isinstance(recipe, Recipe) else [sample.plan(recipe, folder, data)]
    )
    for stage in stages:
        folder.manifest(stage.name)  # Refuses a folder that is not a run's.
    return {stage.name: stage for stage in stages}


def _training(recipe: Recipe, folder: RunFolder, data: Mapping[str, Dataset]) -> list[Stage]:
    # The stages that make the tutor do not see the judge, so another judge does not make another version.
    context = Context(recipe.model_copy(update={"judge": None}), folder, data)
    say("Checking the models, and tokenising")
    stages = [sft.plan(context)]
    if recipe.reward and context.reward:
        stages.append(reward.plan(context, recipe.reward, context.reward))
    judge = gate.choose_judge(context, recipe.gate, recipe.judge) if recipe.gate else None
    if recipe.judge and judge and judge.backbone:  # Before PPO, since it too may fail its probes.
        stages.append(reward.plan(replace(context, recipe=recipe), recipe.judge, judge.backbone, "judge"))
    if recipe.ppo and context.reward:
        stages.append(ppo.plan(context, recipe.ppo, context.reward))
    stages += [evaluation.plan(context), publish.plan(context)]
    if recipe.gate and judge:
        stages.append(gate.plan(context, recipe.gate, judge))
    return stages


def _inputs(stage: Stage, done: Mapping[str, Manifest]) -> dict[str, str]:
    return stage.inputs | {name: done[name].result for name in stage.after}


def _fingerprint(stage: Stage, recipe: AnyRecipe, done: Mapping[str, Manifest]) -> str:
    return digest(stage.name, stage.config, recipe.seed, _inputs(stage, done))


def _finished(
    stage: Stage, recipe: AnyRecipe, folder: RunFolder, done: Mapping[str, Manifest]
) -> Manifest | None:
    if not done.keys() >= set(stage.after):
        return None
    manifest = folder.finished(stage.name, _fingerprint(stage, recipe, done))
    return manifest if manifest and stage.still_holds(manifest.metrics) else None


def _to_do(stage: Stage) -> str:
    return describe(stage.counts) or "to run"


def _run(stage: Stage, recipe: AnyRecipe, folder: RunFolder, done: Mapping[str, Manifest]) -> Manifest:
    say(f"{stage.name}: {_to_do(stage)}")
    started = time.monotonic()
    fingerprint = _fingerprint(stage, recipe, done)
    wandb = recipe.wandb if stage.name in recipe.sources() else None
    run_id = digest(fingerprint, str(folder.path.resolve()))
    with folder.working_on(stage.name, fingerprint, stage.needed_bytes) as workspace:
        with listening(wandb, folder.path, stage.name, run_id, stage.config) as listener:
            metrics = stage.run(workspace, listener)
        manifest = Manifest(
            stage=stage.name,
            fingerprint=fingerprint,
            config=stage.config,
            seed=recipe.seed,
            inputs=_inputs(stage, done),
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
