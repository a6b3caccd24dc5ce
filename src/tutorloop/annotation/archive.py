"""The folder that `pull` fills: every submitted answer as it was entered, and the records made from them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tutorloop.annotation.argilla.workspace import PLACEHOLDER_NAME, Stored
from tutorloop.annotation.items import Answer, Queue, gathered, latest
from tutorloop.annotation.labels import Labels, labels_of
from tutorloop.records import UserError
from tutorloop.records.errors import located
from tutorloop.records.files import json_lines, write_records, write_text
from tutorloop.records.progress import say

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
    names = _real_names([*(earlier or ()), *(dataset.queue for dataset in stored)])
    queues = {queue.key: _renamed(queue, names) for queue in earlier or ()}
    for dataset in stored:
        now = replace(dataset, queue=_renamed(dataset.queue, names))
        key = now.queue.key
        queues[key] = _merged(queues[key], now) if key in queues else now.queue
    write_text(folder / ARCHIVE_FILE, "".join(f"{queue.model_dump_json()}\n" for queue in queues.values()))
    labels = labels_of(gathered(queues.values()))
    for name, records in labels.files.items():
        write_records(folder / name, records)
    return labels


def _real_names(queues: Iterable[Queue]) -> dict[str, str]:
    """By placeholder. An answer that was pulled both with a lead's key and with an owner's has both."""
    answers = [a for queue in queues for item in queue.items for a in (*item.answers, *item.withdrawn)]
    real = {a.id: a.annotator for a in answers if not PLACEHOLDER_NAME.fullmatch(a.annotator)}
    return {
        a.annotator: real[a.id] for a in answers if a.id in real and PLACEHOLDER_NAME.fullmatch(a.annotator)
    }


def _renamed(queue: Queue, names: Mapping[str, str]) -> Queue:
    def named(answers: Iterable[Answer]) -> tuple[Answer, ...]:
        return tuple(a.model_copy(update={"annotator": names.get(a.annotator, a.annotator)}) for a in answers)

    items = (
        item.model_copy(update={"answers": named(item.answers), "withdrawn": named(item.withdrawn)})
        for item in queue.items
    )
    return queue.model_copy(update={"items": tuple(items)})


def _merged(earlier: Queue, now: Stored) -> Queue:
    """Only a discard withdraws an answer. A draft, which an Argilla without our mends allows, does not."""
    items = {item.id: item for item in earlier.items}
    for item in now.queue.items:
        before = items.get(item.id, item)
        for answer in before.answers:
            where = f"{answer.annotator}'s answer to item {item.id} of {now.queue.name!r}"
            if answer.id in now.discarded:
                say(f"{where} was withdrawn. It stays in the archive, and is no longer used.")
            elif answer.id in now.drafts:
                say(f"{where} has become a draft. The answer that was submitted before is still used.")
        known = (*before.withdrawn, *(a for a in before.answers if a.id in now.discarded))
        answers = latest([*(a for a in before.answers if a.id not in now.discarded), *item.answers])
        in_use = {answer.id for answer in answers}
        gone = (answer for answer in known if answer.id not in in_use)
        items[item.id] = item.model_copy(update={"answers": answers, "withdrawn": tuple(gone)})
    return now.queue.model_copy(update={"items": tuple(items.values())})
