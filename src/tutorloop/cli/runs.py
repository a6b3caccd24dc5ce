"""`init` and `run`."""

import shlex
import sys
import textwrap
from collections.abc import Mapping
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from tutorloop.cli.errors import exit_code_of
from tutorloop.cli.options import Flag, Overrides, Reuse
from tutorloop.records.files import yaml_text

if TYPE_CHECKING:
    from tutorloop.pipelines.folder import Manifest
    from tutorloop.pipelines.recipe import AnyRecipe

Processes = Annotated[int | None, Parameter(validator=validators.Number(gte=1))]


def init(folder: Path, /) -> None:
    """Copy the shipped recipes, prompts, rubrics, configs and examples into a folder, for editing."""
    from tutorloop.pipelines.starter import copy_shipped

    for copy in copy_shipped(folder):
        print(copy)


def run(
    recipe: str,
    /,
    *,
    out: Path,
    overrides: Overrides = (),
    reuse: Reuse = (),
    only: str | None = None,
    processes: Processes = None,
    dry_run: Flag = False,
) -> int:
    """Run a recipe's stages, from training to the gate. The same command resumes an interrupted run.

    Parameters
    ----------
    recipe
        A YAML file, or a shipped recipe such as quickstart, public-cpu, no-labels or gpu-lora-en.
    out
        The run's folder.
    overrides
        KEY=VALUE in place of the recipe's own, such as ppo.rollouts=10. May be repeated.
    reuse
        Another run's folder. A stage that it finished with the same settings and inputs is copied from
        it. May be repeated.
    only
        Run one stage: sft, reward, judge, dpo, ppo, grpo, attack, evaluation, publish, gate or sample.
    processes
        Train on this many, under DeepSpeed. A recipe with a `deepspeed` key gets one for each GPU.
    dry_run
        Check the recipe, data and models, and print the plan with its tokens and memory.
    """
    from tutorloop.pipelines.recipe import load_recipe

    resolved = load_recipe(recipe, overrides)  # A wrong key is reported before torch loads.

    from tutorloop.training import distributed

    team = team_for(resolved, processes, only)
    if team and not (dry_run or distributed.launched()):
        again = partial(run, recipe, out=out, overrides=overrides, reuse=reuse, only=only)
        return distributed.launch(team, partial(exit_code_of, again))

    with redirect_stdout(sys.stderr):  # transformers prints as it is imported, when W&B is offline.
        from tutorloop.pipelines import run as runner

    if dry_run:
        show_plan(resolved, runner.dry_run(resolved, out, team or 1, only, reuse))
    else:
        _show_results(resolved, out, runner.run_recipe(resolved, out, only, reuse), only)
    return 0


def team_for(recipe: "AnyRecipe", processes: int | None, only: str | None = None) -> int | None:
    """How many ranks to launch, if this process is not to train alone."""
    from tutorloop.pipelines.recipe import TRAINING_STAGES
    from tutorloop.training.distributed import team_size

    sharded = any(map(recipe.deepspeed_of, [only] if only else TRAINING_STAGES))
    return team_size(processes, sharded, recipe.spare_gpus)


def show_plan(
    recipe: "AnyRecipe", stages: dict[str, object], scripts: Mapping[str, str] | None = None
) -> None:
    """As YAML. The stages come last, so that they stay on the screen."""
    print(yaml_text({"recipe": recipe.model_dump(mode="json")}), end="")
    if scripts:
        print("scripts:")
        for stage, script in scripts.items():
            print(f"  {stage}: |\n{textwrap.indent(script, '    ')}")
    print(yaml_text({"stages": stages}), end="")


def _show_results(recipe: "AnyRecipe", out: Path, done: Mapping[str, "Manifest"], only: str | None) -> None:
    from tutorloop.evaluation.results import Figures, summary
    from tutorloop.pipelines.folder import REPORT_FILE
    from tutorloop.pipelines.recipe import Recipe
    from tutorloop.pipelines.stages import gate, sample

    policies = recipe.policies if isinstance(recipe, Recipe) else []
    if "reward" in done and not done.keys() & {*policies, "evaluation"}:
        print("The reward model is ready. Score replies with it:")
        print("  " + shlex.join(["tutorloop", "score", str(out / "reward"), "FILE.jsonl"]))
    if "evaluation" in done:
        print(summary({key: Figures.model_validate(row) for key, row in done["evaluation"].metrics.items()}))
    if (out / REPORT_FILE).exists() and done:
        print(f"Report: {(out / REPORT_FILE).resolve()}")
    if "publish" in done:
        registry = ["--registry", str(recipe.registry)] if recipe.registry else []
        version = str(done["publish"].metrics["version"])
        print(f"Published {version}. Talk to it:")
        print("  " + shlex.join(["tutorloop", "chat", version, *registry]))
        if isinstance(recipe, Recipe) and recipe.gate and not (only or "gate" in done):
            print("The gate was skipped for lack of data, so production is unchanged. To promote unchecked:")
            forced = ["tutorloop", "models", "promote", version, "--force", "--reason", "TEXT"]
            print("  " + shlex.join([*forced, *registry]))
    elif trained := [name for name in policies if name in done]:
        print(f"The tutor from {trained[-1]} is not published. Talk to it:")
        print("  " + shlex.join(["tutorloop", "chat", str((out / trained[-1]).resolve())]))
    if "sample" in done or ("attack" in done and done["attack"].metrics["prompts_with_a_suspect"]):
        stage = "sample" if "sample" in done else "attack"
        rankings, batch = str(out / stage / sample.RANKINGS_FILE), out.resolve().name
        print("Send these to teachers:")
        print(
            "  "
            + shlex.join(["tutorloop", "annotate", "push", rankings, "--task", "ranking", "--batch", batch])
        )
    if "gate" in done:
        print(gate.announcement(recipe, out))
