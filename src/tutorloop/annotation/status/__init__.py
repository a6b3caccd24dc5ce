"""The state of the labelling, for the lead teacher."""

from collections import Counter
from collections.abc import Sequence

from tutorloop.annotation.agreement import (
    AnnotatorFigures,
    QuestionAgreement,
    annotator_figures,
    question_agreement,
)
from tutorloop.annotation.disputes import disputed_questions, settlement
from tutorloop.annotation.items import Queue, gathered
from tutorloop.annotation.labels import Reason, Unused, labels_of
from tutorloop.records import Strict


class Progress(Strict):
    queue: str
    items: int
    finished: int
    answers_wanted: int
    """Still to come."""


class Dispute(Strict):
    item: str
    questions: tuple[str, ...]
    annotators: tuple[str, ...]
    settled_by: str | None


class Status(Strict):
    progress: list[Progress]
    questions: list[QuestionAgreement]
    annotators: list[AnnotatorFigures]
    disputes: list[Dispute]
    """The open ones first."""
    unused: dict[Reason, int]
    to_mend: list[Unused]
    """Answers that their teachers could complete or correct."""


def status_of(queues: Sequence[Queue]) -> Status:
    answered = gathered(queues)
    unused = labels_of(answered).unused
    disputes = [
        Dispute(
            item=one.item.id,
            questions=questions,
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
        annotators=annotator_figures(answered),
        disputes=sorted(disputes, key=lambda dispute: dispute.settled_by is not None),
        unused=Counter(one.reason for one in unused),
        to_mend=[one for one in unused if one.reason in ("incomplete", "outside_the_tree")],
    )
