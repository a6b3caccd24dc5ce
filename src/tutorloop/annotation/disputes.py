"""Where teachers disagree, and whose answers then count."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from tutorloop.annotation.forms import Form
from tutorloop.annotation.items import Answer, Answered
from tutorloop.annotation.tasks import CANNOT_JUDGE


class Mark(NamedTuple):
    """One comparable part of an answer."""

    question: str
    part: str
    """For a ranking, a pair of letters."""
    value: float | str
    """A number where the options have an order. A pair is 1 or −1 by its winner, and 0 for a tie."""


def marks_of(answer: Answer, form: Form) -> Iterator[Mark]:
    """Free text has none, nor has an answer of "cannot judge"."""
    for name, value in answer.values.items() if answer.judged else ():
        question = form.questions[name]
        if isinstance(value, dict):
            for a, b in combinations(sorted(value), 2):
                yield Mark(name, a + b, (value[a] < value[b]) - (value[a] > value[b]))
        elif len(question.choices.keys() - {CANNOT_JUDGE}) > 1:
            yield Mark(name, "", question.scale[value] if question.scale else value)


def distance(first: float | str, second: float | str) -> float:
    return (
        float(first != second) if isinstance(first, str) or isinstance(second, str) else abs(first - second)
    )


def disputed_questions(one: Answered) -> list[str]:
    """Those on which two teachers are `disputed_at` apart, in at least half of the parts."""
    marks = [{mark[:2]: mark.value for mark in marks_of(answer, one.form)} for answer in one.item.answers]
    disputed = []
    for name, question in one.form.questions.items():
        if (limit := question.disputed_at) is None:
            continue
        for first, second in combinations(marks, 2):
            apart = [
                distance(first[key], second[key]) >= limit
                for key in first
                if key in second and key[0] == name
            ]
            if apart and 2 * sum(apart) >= len(apart):
                disputed.append(name)
                break
    return disputed


def settlement(one: Answered) -> Answer | None:
    """The latest answer in the leads' queue that covers the dispute. "Do not keep it" covers any one.

    It stands whatever the teachers do afterwards, even if they come to agree with each other.
    """
    disputed = set(disputed_questions(one))
    answers = (
        answer
        for answer in one.referred
        if answer.judged
        and (ruled := ruled_questions(answer, one.form))
        and (disputed <= set(ruled) or answer.values.get("keep") == "no")
    )
    return max(answers, key=lambda answer: answer.submitted, default=None)


def ruled_questions(answer: Answer, form: Form) -> list[str]:
    """Those that can be disputed, and that this answer of a lead's decides."""
    return [
        name for name, question in form.questions.items() if question.disputed_at and name in answer.values
    ]


def disputed_or_settled_questions(one: Answered) -> list[str]:
    """If the teachers have come to agree since a settlement, these are the ones that the lead decided."""
    settled = settlement(one)
    return disputed_questions(one) or (ruled_questions(settled, one.form) if settled else [])


def is_open_dispute(one: Answered) -> bool:
    return bool(disputed_questions(one)) and settlement(one) is None
