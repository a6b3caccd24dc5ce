"""Tables and JSON on stdout."""

from collections.abc import Sequence
from json import dumps


def print_columns(rows: Sequence[Sequence[str]]) -> None:
    lines = [[" ".join(cell.split()) for cell in row] for row in rows]  # A cell may hold line breaks.
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def print_json(value: object) -> None:
    print(dumps(value, indent=2, ensure_ascii=False))
