"""Cutting records into what a task asks about, and into blind items."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from tutorloop.annotation import TaskName
from tutorloop.annotation.forms import LETTERS
from tutorloop.annotation.items import Item
from tutorloop.records import AnyRecord, DialogicCase, Log, Ranking
from tutorloop.records.base import digest
from tutorloop.skills.examples import situation_of
from tutorloop.skills.prompts import output_text


def case_key(record: AnyRecord, task: TaskName) -> str | None:
    """Equal for records that ask the same thing, candidates aside. None where the task does not apply."""
    if task == "metacognitive":
        subject = situation_of(record).subject
        return digest(task, subject) if subject else None
    if task == "ranking":
        return digest(task, record.input) if isinstance(record, Ranking) else None
    if task == "lesson":
        planned = isinstance(record, Log) and record.lesson_plan
        return digest(task, planned, case_key(record, "rating")) if planned else None
    if isinstance(record, Log) or (task == "dialogic" and isinstance(record, DialogicCase)):
        return digest(task, record.subject, [(turn.role, turn.content) for turn in record.turns])
    return None


def items_of(records: Iterable[AnyRecord], task: TaskName, batch: str, counts: Counter[str]) -> list[Item]:
    items: dict[str, Item] = {}
    for record in records:
        if (key := case_key(record, task)) is None:
            counts[f"left out: not a record for the {task} task"] += 1
            continue
        if isinstance(record, Ranking) and task == "ranking":
            cut = list(_blind(record, key, batch, counts))
        else:
            cut = [Item(id=key, record=record, batch=batch)]
        for item in cut:
            counts["left out: a duplicate"] += item.id in items
            items.setdefault(item.id, item)
    return list(items.values())


def _blind(ranking: Ranking, key: str, batch: str, counts: Counter[str]) -> Iterator[Item]:
    """Shuffled by content, so the order says nothing and is the same each time. Many become several items."""
    places = {output_text(c.output): place for place, c in reversed(list(enumerate(ranking.candidates)))}
    counts["candidates left out: the same as another"] += len(ranking.candidates) - len(places)
    if len(places) < 2:
        counts["left out: fewer than two candidates (see the `sample` recipe)"] += 1
        return
    shuffled = sorted(places, key=lambda text: digest(key, text))
    groups = math.ceil(len(places) / len(LETTERS))
    for texts in (shuffled[start::groups] for start in range(groups)):
        kept = sorted(places[text] for text in texts)
        # Earlier judgements stay in the user's file. Here they would be counted twice in training.
        part = {"candidates": tuple(ranking.candidates[place] for place in kept), "judgements": ()}
        whole = len(kept) == len(ranking.candidates)
        yield Item(
            id=digest(key, texts),
            record=Ranking(**dict(ranking) | part | {"id": ranking.id if whole else ""}),
            order=tuple(kept.index(places[text]) for text in texts),
            batch=batch,
        )
