"""The state of the labelling, for the lead teacher."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from tutorloop.annotation.agreement import (
    AnnotatorFigures,
    QuestionAgreement,
    annotator_figures,
    question_agreement,
)
from tutorloop.annotation.conversion import Reason
from tutorloop.annotation.disputes import disputed_questions, settlement
from tutorloop.annotation.items import Answered, Queue, gathered
from tutorloop.annotation.labels import labels_of
from tutorloop.records import Strict
from tutorloop.records.base import Bilingual
from tutorloop.records.progress import on_one_line
from tutorloop.skills.examples import situation_of

_BEGINNING = 40


class Progress(Strict):
    queue: str
    items: int
    finished: int
    answers_wanted: int
    """Still to come."""


class Named(Strict):
    item: str
    task: Bilingual
    begins: str
    """Words to search for in Argilla."""
    questions: dict[str, Bilingual]


class Dispute(Named):
    annotators: tuple[str, ...]
    settled_by: str | None


class ToMend(Named):
    annotator: str
    reason: Reason


class Note(Named):
    annotator: str
    text: str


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


def status_of(queues: Sequence[Queue], teachers: set[str] | None = None) -> Status:
    answered = gathered(queues)
    unused = labels_of(answered).unused
    disputes = [
        Dispute(
            **_named(one, questions),
            annotators=[answer.annotator for answer in one.item.answers],
            settled_by=settled.annotator if (settled := settlement(one)) else None,
        )
        for one in answered
        if (questions := disputed_questions(one))
    ]
    return Status(
        progress=[
            Progress(
                queue=queue.name,
                items=len(queue.items),
                finished=sum(len(item.answers) >= queue.wanted for item in queue.items),
                answers_wanted=sum(max(0, queue.wanted - len(item.answers)) for item in queue.items),
            )
            for queue in queues
        ],
        questions=question_agreement(answered),
        annotators=(figures := annotator_figures(answered)),
        not_started=None
        if teachers is None
        else sorted(teachers - {annotator.name for annotator in figures}),
        disputes=sorted(disputes, key=lambda dispute: dispute.settled_by is not None),
        unused=Counter(why.reason for _, _, why in unused),
        to_mend=[
            ToMend(**_named(one, why.questions), annotator=answer.annotator, reason=why.reason)
            for one, answer, why in unused
            if why.reason in ("incomplete", "outside_the_tree")
        ],
        notes=[
            Note(**_named(one, ["note"]), annotator=answer.annotator, text=on_one_line(str(text)))
            for one in answered
            for answer in one.item.answers
            if (text := answer.values.get("note"))
        ],
    )


def _named(one: Answered, questions: Sequence[str]) -> dict[str, Any]:
    record = one.item.record
    turns = getattr(getattr(record, "input", record), "turns", ())
    text = situation_of(record).subject or (turns[0].content if turns else "")
    return {
        "item": one.item.id,
        "task": one.form.title,
        "begins": on_one_line(text[:_BEGINNING]),
        "questions": {name: one.form.questions[name].title for name in questions},
    }
