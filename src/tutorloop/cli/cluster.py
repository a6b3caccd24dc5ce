"""`submit`, `status` and `cancel`."""

import json
import shlex
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from tutorloop.cli.options import Flag, Overrides, Reuse
from tutorloop.cli.runs import show_plan


def submit(
    recipe: str,
    /,
    *,
    out: Path,
    cluster: str,
    overrides: Overrides = (),
    reuse: Reuse = (),
    dry_run: Flag = False,
) -> None:
    """Check a recipe, and submit its unfinished stages to Slurm. The same command resumes a failed run.

    Parameters
    ----------
    recipe
        A YAML file, or a shipped recipe such as gpu-lora-en.
    out
        The run's folder, which every node must see.
    cluster
        A YAML file, or a shipped profile: one-node, multi-node or cpu.
    overrides
        KEY=VALUE in place of the recipe's own, such as deepspeed=zero3. May be repeated.
    reuse
        Another run's folder. A stage that it finished with the same settings and inputs is copied from
        it. May be repeated.
    dry_run
        Make the checks, and print the plan with its tokens, memory and batch scripts.
    """
    from tutorloop.pipelines.recipe import load_recipe
    from tutorloop.pipelines.slurm.profile import load_profile

    resolved, profile = load_recipe(recipe, overrides), load_profile(cluster)

    with redirect_stdout(sys.stderr):  # transformers prints as it is imported, when W&B is offline.
        from tutorloop.pipelines.slurm import submit as submitter

    if dry_run:
        outlines, scripts = submitter.dry_submit(resolved, out, profile, reuse)
        show_plan(resolved, outlines, scripts)
        return
    for stage, job in submitter.submit(resolved, out, profile, reuse).jobs.items():
        print(f"{stage}: job {job.id}" if job else f"{stage}: already finished")
    print("Follow it with: " + shlex.join(["tutorloop", "status", str(out)]))


def status(
    folder: Path, /, *, as_json: Annotated[bool, Parameter(name="--json", negative=())] = False
) -> None:
    """Show where each stage of a run stands, with the end of a failed job's log."""
    from tutorloop.pipelines.slurm.status import status_of

    stages = status_of(folder)
    if as_json:
        print(json.dumps([stage.model_dump(mode="json") for stage in stages], ensure_ascii=False, indent=2))
        return
    for row in stages:
        print(f"{row.stage:<12}{row.state:<12}{f'job {row.job}' if row.job else '':<14}{row.detail}".rstrip())
    for row in stages:
        if row.tail:
            print(f"\nThe end of {row.log}:", *row.tail, sep="\n  ")


def cancel(folder: Path, /) -> None:
    """Stop a run's jobs. Finished stages and checkpoints stay, and `submit` resumes from them."""
    from tutorloop.pipelines.slurm import submission

    stopped = submission.cancel(folder)
    print(f"Cancelled {', '.join(stopped)}" if stopped else "No job was waiting or running")
