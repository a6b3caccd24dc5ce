"""Items, the queues that hold them, and teachers' answers: all that is kept of Argilla."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import Field

from tutorloop.annotation.forms import Form
from tutorloop.annotation.tasks import CANNOT_JUDGE
from tutorloop.records import AnyRecord, Labeller, Strict
from tutorloop.records.erased import barred_learners, learner_of

Value = str | dict[str, int]
"""An option or a text; or each letter's rank."""

Links = dict[str | tuple[str, str], str]
"""Addresses in Argilla: an answer's by its id, and an open dispute's by its task version and item."""


class Answer(Strict):
    """A submitted one. Drafts and discards are never read."""

    id: str
    annotator: str
    submitted: datetime
    values: dict[str, Value]

    @property
    def judged(self) -> bool:
        return CANNOT_JUDGE not in self.values.values()

    @property
    def labeller(self) -> Labeller:
        return Labeller(kind="person", name=self.annotator)


class Suggestion(Strict):
    model: str
    values: dict[str, str]


class Item(Strict):
    """One screen of work."""

    id: str
    """A digest of what is judged, so pushing it again finds it there."""
    record: AnyRecord
    order: tuple[int, ...] = ()
    """The place in the record of candidate A, B and so on."""
    batch: str
    suggestion: Suggestion | None = None
    answers: tuple[Answer, ...] = ()
    withdrawn: tuple[Answer, ...] = ()
    """Answers that were pulled, and that their teachers then discarded. Only the archive has them."""


class Queue(Strict):
    """One dataset in Argilla."""

    schema_version: Literal[1] = 1
    form: Form
    wanted: int
    """Answers to each item, as it was pushed. It is part of the dataset's name."""
    min_submitted: int | None = None
    """Argilla's own setting, where a lead has changed it from `wanted`."""
    for_leads: bool = False
    """It holds disputed items of other queues."""
    batch: str | None = None
    """A dataset that release 0.1.0 made has none, and may hold the items of several."""
    items: tuple[Item, ...] = Field(default=())

    @property
    def key(self) -> tuple[object, ...]:
        return self.form.version, self.form.language, self.wanted, self.for_leads, self.batch

    @property
    def name(self) -> str:
        """As teachers see it."""
        form = self.form
        letters = f"A-{form.letters[-1]}" if form.letters else ""
        # Release 0.1.0's datasets, which have no batch, were marked in English.
        disputed = "待裁定" if form.language == "zh" and self.batch else "disputed"
        marks = [letters, disputed if self.for_leads else f"x{self.wanted}", form.version]
        name = " ".join([form.title[form.language], *filter(None, marks)])
        return f"{self.batch} · {name}" if self.batch else name

    def without_barred(self) -> "Queue":
        """Without the items of learners who were erased or withdrew consent."""
        barred = barred_learners()
        kept = tuple(item for item in self.items if learner_of(item.record) not in barred)
        return self.model_copy(update={"items": kept})


@dataclass(frozen=True)
class Answered:
    """An item, with what every queue holds for it."""

    form: Form
    item: Item
    referred: tuple[Answer, ...]
    """Leads' answers from the queue of disputes."""

    @property
    def key(self) -> tuple[str, str]:
        """An item that is asked again in a new task version keeps its id, and is answered afresh."""
        return self.form.version, self.item.id


def gathered(queues: Iterable[Queue]) -> list[Answered]:
    """An item that was deleted and pushed again can be in two queues. Each teacher counts once."""
    items: dict[tuple[str, str], tuple[Form, Item]] = {}
    answers: dict[tuple[str, str, bool], list[Answer]] = defaultdict(list)
    for queue in queues:
        version = queue.form.version
        for item in queue.items:
            answers[version, item.id, queue.for_leads] += item.answers
            if not queue.for_leads or (version, item.id) not in items:
                items[version, item.id] = queue.form, item
    return [
        Answered(
            form,
            item.model_copy(update={"answers": latest(answers[*key, False])}),
            latest(answers[*key, True]),
        )
        for key, (form, item) in items.items()
    ]


def latest(answers: Iterable[Answer]) -> tuple[Answer, ...]:
    """Each annotator's, in the order in which they were submitted. A renamed account counts once."""
    by_id = {answer.id: answer for answer in sorted(answers, key=lambda answer: answer.submitted)}
    last = {
        answer.annotator: answer for answer in sorted(by_id.values(), key=lambda answer: answer.submitted)
    }
    return tuple(sorted(last.values(), key=lambda answer: answer.submitted))
