"""The folder that `pull` fills: every submitted answer as it was entered, and the records made from them."""

from collections.abc import Sequence
from pathlib import Path

from tutorloop.annotation.argilla.workspace import Stored
from tutorloop.annotation.items import Queue, gathered, latest
from tutorloop.annotation.labels import Labels, labels_of
from tutorloop.records import UserError
from tutorloop.records.errors import located
from tutorloop.records.files import json_lines, write_records, write_text

ARCHIVE_FILE = "answers.jsonl"


def read_archive(folder: Path) -> list[Queue]:
    queues = []
    for where, value in json_lines(folder / ARCHIVE_FILE):
        with located(where):
            queues.append(Queue.model_validate(value).without_barred())
    return queues


def pull_into(folder: Path, stored: Sequence[Stored]) -> Labels:
    """An answer that was pulled before stays when its dataset, record or account is deleted on the server."""
    earlier = read_archive(folder) if (folder / ARCHIVE_FILE).exists() else None
    if earlier is None and (taken := [name for name in Labels().files if (folder / name).exists()]):
        raise UserError(
            f"{folder / taken[0]} is not from a pull, and would be replaced; choose another --out"
        )
    withdrawn = frozenset().union(*(dataset.withdrawn for dataset in stored))
    queues = {queue.key: queue for queue in earlier or ()}
    for queue in (dataset.queue for dataset in stored):
        queues[queue.key] = _merged(queues[queue.key], queue, withdrawn) if queue.key in queues else queue
    write_text(folder / ARCHIVE_FILE, "".join(f"{queue.model_dump_json()}\n" for queue in queues.values()))
    labels = labels_of(gathered(queues.values()))
    for name, records in labels.files.items():
        write_records(folder / name, records)
    return labels


def _merged(earlier: Queue, now: Queue, withdrawn: frozenset[str]) -> Queue:
    items = {item.id: item for item in earlier.items}
    for item in now.items:
        before = items[item.id].answers if item.id in items else ()
        kept = (answer for answer in before if answer.id not in withdrawn)
        items[item.id] = item.model_copy(update={"answers": latest([*kept, *item.answers])})
    return now.model_copy(update={"items": tuple(items.values())})
