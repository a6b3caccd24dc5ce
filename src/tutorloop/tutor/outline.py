"""The little that the class overview needs of a lesson. It is stored beside the lesson's whole state."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from pydantic import BaseModel

from tutorloop.skills.checks.reading import read
from tutorloop.tutor.lesson import Lesson

_OPTION = re.compile(r"[^\w−-]*([A-Ja-j])\W*")
_THOUSANDS = re.compile(r"-?\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_LONGEST_ANSWER = 24


class Outline(BaseModel):
    mastery: dict[str, float]
    """Of the concepts on which the learner has ever been marked."""
    result: Literal["passed", "not_passed", "left"] | None
    wrong_answers: int
    """In the latest dialogue, unless its goal was reached."""
    attempts: dict[str, list[str]]
    """The course's questions that were attempted, each with its wrong answers. One in words is empty.

    A task's question comes with its description, since two tasks may ask the same about different stories.
    """


def outline_of(lesson: Lesson) -> Outline:
    attempts: dict[str, list[str]] = {}
    for round_ in lesson.rounds:
        dialogue = round_.dialogue
        if dialogue and dialogue.problem and dialogue.said and not dialogue.model_key:
            unrecorded = [""] * (dialogue.wrong_answers - len(dialogue.mistakes))
            asked, task = dialogue.problem.question, lesson.chosen
            wrong = [*dialogue.mistakes, *unrecorded]
            attempts.setdefault(task.subject if asked == task.question else asked, []).extend(wrong)
        for question in round_.questions:
            if question.right is not None and not question.generated:
                wrong = [] if question.right else [answer_in(question.response or "")]
                attempts.setdefault(question.problem.question, []).extend(wrong)
    struggles = [own.wrong_answers * (own.outcome != "solved") for own in lesson.dialogues]
    return Outline(
        mastery=lesson.profile.mastery,
        result=lesson.result,
        wrong_answers=struggles[-1] if struggles else 0,
        attempts=attempts,
    )


@lru_cache(4096)
def answer_in(text: str) -> str:
    """The value or option that a learner gave, in one spelling. Empty where that is not plain."""
    if option := _OPTION.fullmatch(unicodedata.normalize("NFKC", text)):
        return option[1].upper()
    statements = read(text)
    is_plain = len(statements) == 1 or (statements and statements[-1].signs)
    value = statements[-1].result.written.strip() if is_plain else ""
    if option := _OPTION.fullmatch(value):
        return option[1].upper()
    value = value.replace(",", "") if _THOUSANDS.fullmatch(value) else value
    return value if len(value) <= _LONGEST_ANSWER else ""
