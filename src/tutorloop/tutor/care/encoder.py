"""Finding the screen's sentence encoder, with no network where there is a copy."""

import os
import shutil
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from tutorloop.records import UserError
from tutorloop.records.files import SHARED, replacing
from tutorloop.records.progress import say

if TYPE_CHECKING:
    from tutorloop.modeling.embedding import Embedder

HUB_NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
VARIABLE = "TUTORLOOP_CARE_ENCODER"
OFF = "off"


def chosen_encoder(setting: str | None) -> str:
    """A folder, a hub name, or `OFF`."""
    return setting or os.environ.get(VARIABLE) or HUB_NAME


@cache
def open_encoder(name: str) -> "Embedder":
    from tutorloop.modeling.embedding import Embedder

    try:
        return Embedder(str(encoder_folder(name)), on_cpu=True)
    except UserError as error:
        raise UserError(
            f"the screen for distress has no encoder: {error}. With no network, run `tutorloop care download "
            f"--out FOLDER` on another machine, copy the folder here, and name it in ${VARIABLE}. "
            f"{VARIABLE}={OFF} does without it, and misses most signs"
        ) from error


def encoder_folder(name: str = HUB_NAME) -> Path:
    from tutorloop.modeling.loading import locate

    try:
        return locate(name, offline=True)
    except UserError:
        if name != HUB_NAME:
            raise
    say(f"Downloading the encoder of the screen for distress (490 MB): {name}")
    return locate(name)


def copy_encoder(out: Path) -> None:
    """As plain files, where the hub's cache holds links."""
    for file in encoder_folder().iterdir():
        if file.is_file():
            with replacing(out / file.name, SHARED) as partial:
                shutil.copyfile(file, partial)
