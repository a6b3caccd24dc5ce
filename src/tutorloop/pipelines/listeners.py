"""Weights & Biases, for recipes that ask for it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tutorloop.pipelines.recipe import WandbSettings
from tutorloop.records import UserError

Listener = Callable[[Mapping[str, float]], None]


def check_wandb(settings: WandbSettings | None) -> None:
    if settings and find_spec("wandb") is None:
        raise UserError("wandb: the package is not installed; run `pip install wandb`, or remove the section")


@contextmanager
def listening(
    settings: WandbSettings | None, folder: Path, stage: str, run_id: str, config: dict[str, Any]
) -> Iterator[Listener]:
    """One W&B run for the stage, grouped by the run folder. A resumed stage continues it."""
    if settings is None:
        yield lambda row: None
        return
    import wandb

    try:
        run = wandb.init(
            project=settings.project,
            entity=settings.entity,
            group=folder.resolve().name,
            name=stage,
            id=run_id,
            resume="allow",
            dir=folder,
            config=config,
            settings=wandb.Settings(console="off", silent=True),
        )
    except wandb.Error as error:
        raise UserError(f"wandb: {error}; log in, or set WANDB_MODE=offline") from error
    with run:
        run.define_metric("*", step_metric="step")
        yield lambda row: run.log(dict(row))
