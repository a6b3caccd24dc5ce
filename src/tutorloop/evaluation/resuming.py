"""Slow work in saved pieces, so that a kill loses one piece at most."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from tutorloop.records.base import digest
from tutorloop.records.files import write_text
from tutorloop.records.progress import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_PIECE = 32  # The sampler's batch.


def in_pieces(
    work: Callable[[Sequence[Item]], Sequence[Result | None]],
    items: Sequence[Item],
    kind: TypeAdapter[list[Result | None]],
    folder: Path,
    label: str,
) -> list[Result | None]:
    """A result for each item. Pieces are found by their content, so `folder` must be one worker's own."""
    results: list[Result | None] = []
    with progress(label, len(items)) as advance:
        for start in range(0, len(items), _PIECE):
            piece = items[start : start + _PIECE]
            path = folder / f"{digest(label, piece)}.json"
            if not path.exists():
                write_text(path, kind.dump_json(list(work(piece))).decode())
            results += kind.validate_json(path.read_bytes())
            advance(len(piece))
    return results
