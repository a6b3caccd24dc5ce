"""The state of the labelling, for the lead teacher."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from tutorloop.annotation.agreement import (
    AnnotatorFigures,
    QuestionAgreement,
    annotator_figures,
    question_agreement,
)
from tutorloop.annotation.conversion import Reason, is_complete
from tutorloop.annotation.disputes import disputed_or_settled_questions, settlement
from tutorloop.annotation.items import Answered, Links, Queue, gathered
from tutorloop.annotation.labels import labels_of
from tutorloop.records import Strict
from tutorloop.records.base import Bilingual
from tutorloop.records.progress import on_one_line
from tutorloop.skills.examples import situation_of

_BEGINNING = 40
# A formula, a word or a character.
_UNBROKEN = re.compile(r"\$[^$\n]{1,80}\$|[A-Za-z0-9]{1,20}|.", re.DOTALL)


class Progress(Strict):
    batch: str
    queue: str
    items: int
    finished: int
    """Those with as many complete answers as are wanted."""
    answers_wanted: int
    """Still to come."""


class Named(Strict):
    item: str
    batch: str
    task: Bilingual
    task_version: str
    begins: str
    """Words to search for in Argilla."""
    questions: dict[str, Bilingual]
    url: str | None = None
    """Opens it in Argilla, for the lead who settles it or the teacher who answered it."""


class Dispute(Named):
    annotators: tuple[str, ...]
    settled_by: str | None
    changed_since: tuple[str, ...]
    """Teachers who changed their answers after the settlement, which still stands."""


class ToMend(Named):
    annotator: str
    reason: Reason


class Note(Named):
    annotator: str
    text: str


class Withdrawn(Named):
    annotator: str


class Status(Strict):
    progress: list[Progress]
    questions: list[QuestionAgreement]
    annotators: list[AnnotatorFigures]
    not_started: list[str] | None
    """Teachers who have an account, and have submitted nothing. Only the server knows them."""
    disputes: list[Dispute]
    """The open ones first."""
    unused: dict[Reason, int]
    to_mend: list[ToMend]
    """Answers that their teachers could complete or correct."""
    notes: list[Note]
    withdrawn: list[Withdrawn]
    """Answers that were pulled and then discarded. Only the archive knows them."""


def status_of(
    queues: Sequence[Queue], teachers: set[str] | None = None, links: Links | None = None
) -> Status:
    answered, links = gathered(queues), links or {}
    unused = labels_of(answered).unused
    disputes = [dispute for one in answered if (dispute := _dispute(one, links))]
    return Status(
        progress=sorted((row for queue in queues for row in _progress(queue)), key=lambda row: row.batch),
        questions=question_agreement(answered),
        annotators=(figures := annotator_figures(answered)),
        not_started=None
        if teachers is None
        else sorted(teachers - {annotator.name for annotator in figures}),
        disputes=sorted(disputes, key=lambda dispute: dispute.settled_by is not None),
        unused=Counter(why.reason for _, _, why in unused),
        to_mend=[
            ToMend(
                **_named(one, why.questions),
                annotator=answer.annotator,
                reason=why.reason,
                url=links.get(answer.id),
            )
            for one, answer, why in unused
            if why.reason in ("incomplete", "outside_the_tree")
        ],
        notes=[
            Note(**_named(one, ["note"]), annotator=answer.annotator, text=on_one_line(str(text)))
            for one in answered
            for answer in one.item.answers
            if (text := answer.values.get("note"))
        ],
        withdrawn=[
            Withdrawn(**_named(Answered(queue.form, item, ()), []), annotator=answer.annotator)
            for queue in queues
            for item in queue.items
            for answer in item.withdrawn
        ],
    )


def _progress(queue: Queue) -> Iterator[Progress]:
    wanting: dict[str, list[int]] = defaultdict(list)
    for item in queue.items:
        one = Answered(queue.form, item, ())
        only_a_type = queue.for_leads and queue.form.task == "metacognitive"  # A lead need give no more.
        complete = sum(only_a_type or is_complete(answer, one) for answer in item.answers)
        wanting[item.batch].append(max(0, (queue.min_submitted or queue.wanted) - complete))
    for batch, lacks in wanting.items():
        yield Progress(
            batch=batch,
            queue=queue.name,
            items=len(lacks),
            finished=lacks.count(0),
            answers_wanted=sum(lacks),
        )


def _dispute(one: Answered, links: Links) -> Dispute | None:
    if not (questions := disputed_or_settled_questions(one)):
        return None
    answers, settled = one.item.answers, settlement(one)
    # After any answer by a lead, even "cannot judge", the item is not pending, so link to that answer.
    last = settled or next(reversed(one.referred), None)
    return Dispute(
        **_named(one, questions),
        url=links.get(last.id if last else one.key),
        annotators=[answer.annotator for answer in answers],
        settled_by=settled.annotator if settled else None,
        changed_since=[a.annotator for a in answers if settled and a.submitted > settled.submitted],
    )


def _named(one: Answered, questions: Sequence[str]) -> dict[str, Any]:
    record = one.item.record
    turns = getattr(getattr(record, "input", record), "turns", ())
    text = situation_of(record).subject or (turns[0].content if turns else "")
    return {
        "item": one.item.id,
        "batch": one.item.batch,
        "task": one.form.title,
        "task_version": one.form.version,
        "begins": _beginning(text),
        "questions": {name: one.form.questions[name].title for name in questions},
    }


def _beginning(text: str) -> str:
    end = next((part.end() for part in _UNBROKEN.finditer(text) if part.end() >= _BEGINNING), len(text))
    return on_one_line(text[:end]) + ("…" if end < len(text) else "")
