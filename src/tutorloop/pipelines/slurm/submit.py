"""Submitting a recipe's unfinished stages as a graph of jobs."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import torch

from tutorloop.pipelines.folder import RunFolder
from tutorloop.pipelines.outside import stages_trial
from tutorloop.pipelines.plan import Plan, plan_of
from tutorloop.pipelines.recipe import Recipe, SamplingRecipe
from tutorloop.pipelines.reuse import other_runs
from tutorloop.pipelines.slurm import queue
from tutorloop.pipelines.slurm.profile import Profile
from tutorloop.pipelines.slurm.reach import check_reach
from tutorloop.pipelines.slurm.script import job_name, options_of, recipe_file, render
from tutorloop.pipelines.slurm.submission import Submission, SubmittedJob, slurm_folder
from tutorloop.records import UserError
from tutorloop.records.base import digest
from tutorloop.records.errors import located
from tutorloop.records.files import private_folder, write_text, yaml_text
from tutorloop.records.progress import say
from tutorloop.registry import Registry
from tutorloop.training.memory import Hardware


def submit(
    recipe: Recipe | SamplingRecipe, out: Path, profile: Profile, reuse: Sequence[Path] = ()
) -> Submission:
    """All of the jobs, or none. A live job that is doing the same work is kept, and waited for.

    What the runs in `reuse` have finished is copied now, so no job depends on them.
    """
    queue.require()
    folder, others, profile = RunFolder(out), other_runs(reuse), profile.for_recipe(recipe)
    with folder.locked():
        live = Submission.load(out).live()
        plan, scripts = _checked(recipe, folder, profile, others, live)
        jobs: dict[str, SubmittedJob | None] = dict.fromkeys(plan.stages)
        jobs |= _kept(plan, scripts, live)
        for name in plan.reused:
            plan.copy_reused(name)
            plan.stages[name].accept()
        for name in scripts:
            if name not in live:
                plan.prepare(plan.stages[name])
        new: list[int] = []
        try:
            for stage in [name for name in scripts if not jobs[name]]:
                jobs[stage] = job = _submit_held(plan, stage, scripts[stage], profile, jobs)
                new.append(job.id)
            # A job looks for itself in this record, so none may start before it is written.
            (submission := Submission(jobs=jobs)).save(out)
            queue.release(new)
        except BaseException:
            queue.cancel(new)
            raise
    return submission


def dry_submit(
    recipe: Recipe | SamplingRecipe, out: Path, profile: Profile, reuse: Sequence[Path] = ()
) -> tuple[dict[str, object], dict[str, str]]:
    """Each stage's outline, and each unfinished one's script. It writes nothing, and needs no Slurm."""
    profile = profile.for_recipe(recipe)
    plan, scripts = _checked(recipe, RunFolder(out), profile, other_runs(reuse))
    outlines: dict[str, object] = {name: plan.standing(name) for name in plan.stages}
    for name in scripts:
        resources = profile.resources(name)
        outlines[name] = plan.outline(plan.stages[name], Hardware(resources.ranks, resources.gpus > 0))
    return outlines, scripts


def _checked(
    recipe: Recipe | SamplingRecipe,
    folder: RunFolder,
    profile: Profile,
    others: Sequence[RunFolder],
    live: Collection[str] = (),
) -> tuple[Plan, dict[str, str]]:
    # A node may have another home, or other variables.
    plan = plan_of(recipe.model_copy(update={"registry": Registry(recipe.registry).location}), folder, others)
    check_reach(plan, profile)
    scripts = {}
    for name, stage in plan.stages.items():
        if plan.find_settled(stage):
            stage.accept()
        elif name in live or not plan.find_reusable(stage):
            plan.check_deepspeed(name, profile.resources(name).ranks > 1)
            plan.check_resumable(stage, profile.resources(name).ranks)
            scripts[name] = render(plan.recipe, name, folder.path, profile)
    stages_trial(plan)()
    if any(profile.resources(name).gpus for name in scripts) and not (
        torch.version.cuda or torch.version.hip
    ):
        say("Warning: the profile asks for GPUs, and this Python has a CPU build of torch")
    return plan, scripts


def _lineage(plan: Plan, name: str, script: str) -> str:
    """With what changes how a job runs, though not its result."""
    recipe = plan.recipe
    running = getattr(recipe, name, None), recipe.deepspeed_of(name), recipe.wandb, recipe.vllm, script
    return digest(plan.lineage(plan.stages[name]), running)


def _kept(
    plan: Plan, scripts: Mapping[str, str], live: Mapping[str, SubmittedJob]
) -> dict[str, SubmittedJob]:
    for name, job in live.items():
        if job.cancelled:
            raise UserError(f"job {job.id} ({name}) is still stopping; submit again in a moment")
        if name in plan.done:  # It is about to end.
            continue
        if name not in scripts or job.lineage != _lineage(plan, name, scripts[name]):
            raise UserError(
                f"job {job.id} is on {name} with other settings, data or resources; "
                "stop it with `tutorloop cancel`, or choose another --out"
            )
        say(f"{name}: job {job.id} is on it already")
    return dict(live)


def _submit_held(
    plan: Plan, name: str, script: str, profile: Profile, jobs: Mapping[str, SubmittedJob | None]
) -> SubmittedJob:
    run, stage = plan.folder.path, plan.stages[name]
    content = plan.recipe.model_dump(mode="json", exclude_defaults=True)
    private_folder(slurm_folder(run))  # Slurm writes the logs, and an error may quote a record.
    write_text(recipe_file(run, name), yaml_text(content))
    write_text(path := slurm_folder(run) / f"{name}.sh", script)
    after = [job.id for earlier in stage.after if (job := jobs[earlier])]
    with located(path):
        job_id = queue.submit_held(path, after, options_of(plan.recipe, name, run, profile))
    return SubmittedJob(id=job_id, name=job_name(plan.recipe, name), lineage=_lineage(plan, name, script))
