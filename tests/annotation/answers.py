"""Queues with answers, made without a server."""

from collections import Counter
from datetime import datetime, timedelta
from itertools import count

from tutorloop.annotation.cutting import items_of
from tutorloop.annotation.forms import Shape, form_for
from tutorloop.annotation.items import Answer, Queue
from tutorloop.annotation.tasks import Definitions

_NUMBERS = count()


def answer(annotator, values, seconds=60):
    number = next(_NUMBERS)
    submitted = datetime(2026, 1, 1) + timedelta(seconds=seconds * number)
    return Answer(id=str(number), annotator=annotator, submitted=submitted, values=values)


def queue(task, records, *answers):
    """`answers` has, for each item, values by annotator."""
    items = items_of(records, task, "week-1", Counter())
    skill = items[0].record.input.skill if task == "ranking" else None
    form = form_for(Shape(task, "en", skill, len(items[0].order)), Definitions())
    answered = [
        item.model_copy(update={"answers": tuple(answer(*pair) for pair in given.items())})
        for item, given in zip(items, answers, strict=True)
    ]
    return Queue(form=form, wanted=2, items=answered)
