"""The folder that `pull` fills: every submitted answer as it was entered, and the records made from them."""

from collections.abc import Sequence
from pathlib import Path

from tutorloop.annotation.argilla.workspace import Stored
from tutorloop.annotation.items import DELETED, Answer, Queue, gathered
from tutorloop.annotation.labels import Labels, labels_of
from tutorloop.records import UserError
from tutorloop.records.errors import located
from tutorloop.records.files import json_lines, write_records, write_text

ARCHIVE_FILE = "answers.jsonl"


def read_archive(folder: Path) -> list[Queue]:
    queues = []
    for where, value in json_lines(folder / ARCHIVE_FILE):
        with located(where):
            queues.append(Queue.model_validate(value))
    return queues


def pull_into(folder: Path, stored: Sequence[Stored]) -> Labels:
    """An answer that was pulled before stays when its dataset, record or account is deleted on the server."""
    earlier = read_archive(folder) if (folder / ARCHIVE_FILE).exists() else None
    if earlier is None and (taken := [name for name in Labels().files if (folder / name).exists()]):
        raise UserError(
            f"{folder / taken[0]} is not from a pull, and would be replaced; choose another --out"
        )
    withdrawn = frozenset().union(*(own.withdrawn for own in stored))
    queues = {queue.name: queue for queue in earlier or ()}
    for own in stored:
        name = own.queue.name
        queues[name] = _merged(queues[name], own.queue, withdrawn) if name in queues else own.queue
    write_text(folder / ARCHIVE_FILE, "".join(f"{queue.model_dump_json()}\n" for queue in queues.values()))
    labels = labels_of(gathered(queues.values()))
    for name, records in labels.files.items():
        write_records(folder / name, records)
    return labels


def _merged(earlier: Queue, now: Queue, withdrawn: frozenset[str]) -> Queue:
    items = {item.id: item for item in earlier.items}
    for item in now.items:
        before = {answer.id: answer for answer in items[item.id].answers} if item.id in items else {}
        fresh = [_named(answer, before.pop(answer.id, answer)) for answer in item.answers]
        again = {answer.annotator for answer in fresh} - {DELETED}
        kept = [a for a in before.values() if a.id not in withdrawn and a.annotator not in again]
        items[item.id] = item.model_copy(update={"answers": (*kept, *fresh)})
    return now.model_copy(update={"items": tuple(items.values())})


def _named(answer: Answer, before: Answer) -> Answer:
    return before if answer.annotator == DELETED else answer
