"""A few dialogues as text, for a person to check an import."""

import heapq
from collections.abc import Iterable

from tutorloop.records import AnyRecord, DialogicCase, Log
from tutorloop.records.progress import on_one_line


def preview(records: Iterable[AnyRecord], count: int, containing: str) -> list[str]:
    """Ids are hashes, so the lowest are a fair sample, and the same one each time."""
    dialogues = ((record.id, _text(record)) for record in records if isinstance(record, Log | DialogicCase))
    return [
        text
        for _, text in heapq.nsmallest(
            count, (dialogue for dialogue in dialogues if containing in dialogue[1])
        )
    ]


def _text(dialogue: Log | DialogicCase) -> str:
    lines = [f"{dialogue.id} ({dialogue.split}) {dialogue.subject or ''}".rstrip()]
    lines += [f"  {turn.role}: {turn.content}" for turn in dialogue.turns]
    return "\n".join(map(on_one_line, lines))
