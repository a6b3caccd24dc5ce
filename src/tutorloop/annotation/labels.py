"""Answers as the records that training reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tutorloop.annotation.conversion import CONVERSIONS, Exclusion
from tutorloop.annotation.disputes import disputed_or_settled_questions, ruled_questions, settlement
from tutorloop.annotation.items import Answer, Answered, Value
from tutorloop.records import AnyRecord, DialogicCase, Log, MetacognitiveCase, Ranking


class Unused(NamedTuple):
    """The archive still has it."""

    answered: Answered
    answer: Answer
    why: Exclusion


@dataclass
class Labels:
    rankings: list[Ranking] = field(default_factory=list)
    cases: list[MetacognitiveCase | DialogicCase] = field(default_factory=list)
    logs: list[Log] = field(default_factory=list)
    unused: list[Unused] = field(default_factory=list)

    @property
    def files(self) -> dict[str, Sequence[AnyRecord]]:
        return {"rankings.jsonl": self.rankings, "cases.jsonl": self.cases, "logs.jsonl": self.logs}


def labels_of(answered: Sequence[Answered]) -> Labels:
    labels = Labels()
    for one in answered:
        record, made = one.item.record, []
        for answer in (*one.item.answers, *one.referred):
            for part in _parts(answer, one):
                if isinstance(part, Exclusion):
                    labels.unused.append(Unused(one, answer, part))
                else:
                    made.append(part)
        if made and isinstance(record, Ranking) and one.form.task == "ranking":
            labels.rankings.append(record.model_copy(update={"judgements": tuple(made)}))
        elif made and isinstance(record, Log) and one.form.task == "rating":
            labels.logs.append(record.model_copy(update={"ratings": (*record.ratings, *made)}))
        else:
            labels.cases += made
    return labels


def _parts(answer: Answer, one: Answered) -> Iterator[Any]:
    """What the answer adds to the labels, and why the rest of it adds nothing."""
    task, disputed, settled = one.form.task, tuple(disputed_or_settled_questions(one)), settlement(one)
    if not answer.judged:
        yield Exclusion("cannot_judge")
    elif _only_settles_a_type(answer, one):
        return
    elif settled and answer is not settled:
        yield from _not_overruled(answer, settled, disputed, one)
    elif task == "dialogic" and disputed and not settled:
        yield Exclusion("disputed", disputed)
    else:
        yield from CONVERSIONS[task](answer, one)


def _only_settles_a_type(answer: Answer, one: Answered) -> bool:
    """To settle a task's type, a lead need not analyse the task again."""
    return (
        one.form.task == "metacognitive"
        and answer in one.referred
        and answer.values.keys() <= set(ruled_questions(answer, one.form))
    )


def _not_overruled(
    answer: Answer, settled: Answer, disputed: tuple[str, ...], one: Answered
) -> Iterator[Any]:
    """What a settlement leaves of another answer. A lead who was one of the teachers counts once."""
    task, by_the_lead = one.form.task, answer.annotator == settled.annotator

    def converted(values: dict[str, Value]) -> Iterator[Any]:
        return CONVERSIONS[task](answer.model_copy(update={"values": values}), one)

    if task == "metacognitive" and (not by_the_lead or _only_settles_a_type(settled, one)):
        yield from converted(answer.values | {name: settled.values[name] for name in disputed})
        return
    yield Exclusion("overruled", disputed)
    if task == "ranking":  # Its ratings, and what the teacher wrote, were not in dispute.
        replaced = {*disputed, *(settled.values if by_the_lead else ())}
        rest = {name: value for name, value in answer.values.items() if name not in replaced}
        yield from (part for part in converted(rest) if not isinstance(part, Exclusion))
