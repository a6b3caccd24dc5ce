"""Opening a user's text file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from tutorloop.records.errors import UserError


@contextmanager
def reading(path: Path) -> Iterator[TextIO]:
    """UTF-8, with or without a byte-order mark."""
    try:
        file = path.open(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}; check the path") from error
    with file:
        try:
            yield file
        except UnicodeDecodeError as error:
            raise UserError(f"{path}: this is not UTF-8 text; save it as UTF-8") from error
