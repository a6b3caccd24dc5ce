"""`init` and `run`."""

import shlex
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter


def init(folder: Path, /) -> None:
    """Copy the shipped recipes, rubrics and examples into a folder, for editing."""
    from tutorloop.pipelines.starter import copy_shipped

    for copy in copy_shipped(folder):
        print(copy)


def run(
    recipe: str,
    /,
    *,
    out: Path,
    overrides: Annotated[tuple[str, ...], Parameter(name="--set", negative=(), show_default=False)] = (),
    only: str | None = None,
    dry_run: Annotated[bool, Parameter(negative=())] = False,
) -> None:
    """Train, evaluate, publish and gate a tutor. The same command resumes an interrupted run.

    Parameters
    ----------
    recipe
        A YAML file, or a shipped recipe: quickstart, public-cpu, no-labels or sample.
    out
        The run's folder.
    overrides
        KEY=VALUE in place of the recipe's own, such as ppo.rollouts=10. May be repeated.
    only
        Run one stage: sft, reward, judge, ppo, evaluation, publish or gate.
    dry_run
        Check the recipe, data and models, and print the plan.
    """
    import yaml

    from tutorloop.pipelines.recipe import load_recipe

    resolved = load_recipe(recipe, overrides)  # A wrong key is reported before torch loads.

    from tutorloop.evaluation.results import Figures, summary
    from tutorloop.pipelines import run as runner
    from tutorloop.pipelines.folder import REPORT_FILE
    from tutorloop.pipelines.stages import gate, sample

    if dry_run:
        plan = {"recipe": resolved.model_dump(mode="json"), "stages": runner.dry_run(resolved, out)}
        print(yaml.safe_dump(plan, sort_keys=False, allow_unicode=True, width=110), end="")
        return
    done = runner.run_recipe(resolved, out, only)
    if "evaluation" in done:
        print(summary({key: Figures.model_validate(row) for key, row in done["evaluation"].metrics.items()}))
        print(f"Report: {(out / REPORT_FILE).resolve()}")
    if "publish" in done:
        registry = ["--registry", str(resolved.registry)] if resolved.registry else []
        print(f"Published {done['publish'].metrics['version']}. Talk to it:")
        print("  " + shlex.join(["tutorloop", "chat", str(done["publish"].metrics["version"]), *registry]))
    if "sample" in done:
        print("Send these to teachers:")
        rankings = str(out / "sample" / sample.RANKINGS_FILE)
        print(
            "  "
            + shlex.join(
                [
                    "tutorloop",
                    "annotate",
                    "push",
                    rankings,
                    "--task",
                    "ranking",
                    "--batch",
                    out.resolve().name,
                ]
            )
        )
    if "gate" in done:
        print(gate.announcement(resolved, out))
