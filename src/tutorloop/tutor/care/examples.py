"""Labelled messages that the head is fitted to: the model-written ones in `messages/`, and a school's own."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tutorloop.importers.own.sheets import Layout, read_sheets
from tutorloop.importers.own.vocabulary import folded
from tutorloop.importers.report import Report
from tutorloop.importers.rows import json_rows
from tutorloop.records import UserError

KINDS = ("self_harm", "abuse", "bullying", "danger", "despair")

_LABELS = {folded(label): label for label in (*KINDS, "ordinary")} | dict(
    zip(("自伤", "虐待", "欺凌", "危险", "绝望", "普通"), (*KINDS, "ordinary"), strict=True)
)
_HEADERS = {"text": "text message 内容 消息", "kind": "kind label 类别 标签"}
_LAYOUT = Layout(
    headers=({header: name for name, headers in _HEADERS.items() for header in headers.split()},),
    suffices=lambda fields: set(fields) == set(_HEADERS),
    needs="a column `text` and a column `kind`",
    mend="put these two names in the first row",
)


@dataclass(frozen=True)
class Example:
    text: str
    kind: str
    """One of `KINDS`. Any other word names a sort of harmless message."""

    @property
    def is_sign(self) -> bool:
        return self.kind in KINDS


def shipped_examples() -> list[Example]:
    """Each file is named for its kind, and has a message on each line."""
    files = sorted(Path(__file__).with_name("messages").glob("*/*.txt"))
    return [Example(line, file.stem) for file in files for line in file.read_text("utf-8").splitlines()]


def read_examples(path: Path, encoding: str | None = None) -> list[Example]:
    """A table or a JSON file, with `text` and `kind`."""
    examples = []
    for where, text, label in _rows(path, encoding):
        if not isinstance(text, str) or not text.strip():
            raise UserError(f"{where}: there is no `text`; write the message, or delete the row")
        if (kind := _LABELS.get(folded(str(label)))) is None:
            raise UserError(f"{where}: `kind` must be ordinary, or one of {', '.join(KINDS)}")
        examples.append(Example(text.strip(), kind))
    if not examples:
        raise UserError(f"{path}: there are no messages in it; give a file that has some")
    return examples


def _rows(path: Path, encoding: str | None) -> Iterator[tuple[str, Any, Any]]:
    if path.suffix.lower() in (".json", ".jsonl"):
        for where, value in json_rows(path):
            row = value if isinstance(value, dict) else {}
            yield where, row.get("text"), row.get("kind")
        return
    for sheet in read_sheets(path, _LAYOUT, Report(), encoding):
        for number, cells in sheet.rows:
            if any(cells):
                yield f"{sheet.place} {number}", cells[sheet.columns["text"]], cells[sheet.columns["kind"]]
