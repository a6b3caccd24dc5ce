"""Weights & Biases, for recipes that ask for it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tutorloop.pipelines.recipe import WandbSettings
from tutorloop.records import UserError
from tutorloop.records.base import digest
from tutorloop.records.errors import StoppedError
from tutorloop.records.files import private_folder
from tutorloop.records.progress import say
from tutorloop.training.tracking import Listener, Table


def check_wandb(settings: WandbSettings | None) -> None:
    if settings and find_spec("wandb") is None:
        raise UserError(
            "wandb: it is not installed; run `pip install 'tutorloop[wandb]'`, or remove the section"
        )


@contextmanager
def listening(
    settings: WandbSettings | None, folder: Path, stage: str, fingerprint: str, config: dict[str, Any]
) -> Iterator[Listener]:
    """One W&B run for the stage, grouped by the run folder. A resumed stage continues it."""
    if settings is None:
        yield lambda row: None
        return
    import wandb

    folder = folder.resolve()
    private_folder(folder / "wandb")
    start = partial(
        wandb.init,
        project=settings.project,
        entity=settings.entity,
        group=f"{folder.name}-{digest(str(folder))[:6]}",
        name=stage,
        job_type=stage,
        id=digest(fingerprint, str(folder)),
        resume="allow",
        dir=folder,
        config=config,
        settings=wandb.Settings(console="off", silent=True),
    )
    try:
        run = start()
    except wandb.Error as error:  # A job that has waited hours for its GPUs goes on.
        say(f"Warning: wandb: {error}; writing to {folder / 'wandb'}, for `wandb sync`")
        try:
            run = start(mode="offline")
        except wandb.Error as again:
            raise UserError(f"wandb: {again}; correct the recipe's wandb section") from again

    def log(row: Mapping[str, float | Table]) -> None:
        logged: dict[str, Any] = {}
        for key, value in row.items():
            if isinstance(value, int | float):
                logged[key] = value
            elif value and settings.replies:
                logged[key] = wandb.Table(list(value[0]), [list(line.values()) for line in value])
        run.log(logged)

    run.define_metric("*", step_metric="step")
    exit_code = 1
    try:  # Not `with run`, which prints a traceback for every error.
        yield log
        exit_code = 0
    except StoppedError:
        run.mark_preempting()
        raise
    finally:
        run.finish(exit_code)
