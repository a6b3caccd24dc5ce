"""The project's error type."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError
from pydantic_core import ErrorDetails


class UserError(Exception):
    """Something that the user can mend. The message names the file, the line or key, and the mend."""


class StoppedError(Exception):
    """Training was asked to stop, and has saved all that it had done."""


@contextmanager
def located(where: object) -> Iterator[None]:
    """Put `where` (a file, a line, a recipe key) in front of any mistake found inside the block."""
    try:
        yield
    except ValidationError as error:
        raise UserError(f"{where}: {explain(error)}") from error
    except UserError as error:
        raise UserError(f"{where}: {error}") from error


def causes(error: ValidationError) -> list[ErrorDetails]:
    """Without two faults that follow from others: a field not derived, and a list short of its bad item."""
    holders = {fault["loc"][:depth] for fault in error.errors() for depth in range(len(fault["loc"]))}
    return [
        fault
        for fault in error.errors()
        if fault["type"] != "default_factory_not_called"
        and not (fault["type"] == "too_short" and fault["loc"] in holders)
    ]


def explain(error: ValidationError, most: int = 3) -> str:
    """The first few faults, each with its key. Values are left out: they may be a learner's text."""
    wording = {
        "extra_forbidden": "unknown key; remove it or correct its spelling",
        "missing": "this key is required; add it",
        "model_type": "this must be keys with values, such as {key: value}",
        "tuple_type": "this must be a list, such as [a, b]",
    }
    found = causes(error)
    for fault in found:  # Its other faults would only mislead.
        version = fault["input"] if fault["loc"][-1:] == ("schema_version",) else None
        if fault["type"] == "union_tag_invalid" and isinstance(fault["input"], dict):  # A new kind of record.
            version = fault["input"].get("schema_version")
        if isinstance(version, int) and version > 1:
            return f"schema_version: this release reads version 1, not {version}; upgrade tutorloop"
    faults = []
    for fault in found[:most]:
        key = ".".join(str(part) for part in fault["loc"])
        message = wording.get(fault["type"], fault["msg"].removeprefix("Value error, "))
        faults.append(f"{key}: {message}" if key else message)
    if len(found) > most:
        faults.append(f"and {len(found) - most} more")
    return "\n  ".join(faults)
