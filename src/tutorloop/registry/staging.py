"""Which files may be published, and their way onto the registry's disk."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open

from tutorloop.records import UserError
from tutorloop.records.errors import located
from tutorloop.registry.layout import CARD, MANIFEST, ModelName

_OTHER_WEIGHTS = re.compile(r"\.(bin|pth?|ckpt|pkl|pickle|joblib|np[yz]|h5|msgpack|gguf|onnx)", re.IGNORECASE)
# A pickle's protocol mark, or the zip archive in which torch.save wraps one.
_PICKLE = re.compile(rb"\x80[\x02-\x05]|PK\x03\x04")
_SPARE_BYTES = 2**20  # For the card, the manifest and the index.


def require_publishable(files: Sequence[Path]) -> None:
    names = [path.name for path in files]
    for path in files:
        with located(path):
            TypeAdapter(ModelName).validate_python(path.name)
            if not path.is_file():
                raise UserError("no such file; check the path")
            if path.name.casefold() in (CARD.casefold(), MANIFEST):
                raise UserError("the registry writes a file of this name itself; leave it out")
            if names.count(path.name) > 1:
                raise UserError("two files have this name, and a version is one folder; rename one")
            _require_safe(path)
    if not any(path.suffix == ".safetensors" for path in files):
        raise UserError("there are no weights among the files to publish; give a .safetensors file")


def _require_safe(path: Path) -> None:
    if path.suffix == ".safetensors":
        try:
            with safe_open(path, framework="numpy") as weights:  # Reads the header only.
                empty = not weights.keys()
        except SafetensorError as error:
            raise UserError(f"not a whole safetensors file ({error}); save the model again") from error
        if empty:
            raise UserError("there are no weights in this file; save the model again")
        return
    with path.open("rb") as file:
        if _OTHER_WEIGHTS.fullmatch(path.suffix) or _PICKLE.match(file.read(4)):
            raise UserError(
                "only safetensors weights are published, since loading a pickle can run code; "
                "convert this file or leave it out"
            )


def copy_into(staging: Path, files: Sequence[Path]) -> None:
    needed = sum(path.stat().st_size for path in files) + _SPARE_BYTES
    free = shutil.disk_usage(staging.parent).free
    if free < needed:
        raise UserError(
            f"{staging.parent}: the version needs {needed / 1e6:,.0f} MB and {free / 1e6:,.0f} MB are free; "
            "free some space and run the same command again"
        )
    staging.mkdir()
    for path in files:
        shutil.copyfile(path, staging / path.name)
        flush(staging / path.name)


def flush(path: Path) -> None:
    """Put a file, or a folder's entries, on the disk, so that a power cut cannot undo it."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
