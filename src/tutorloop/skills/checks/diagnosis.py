"""The first step of a student's working that goes wrong, found by comparing it with the worked steps."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tutorloop.records import Exercise
from tutorloop.skills.checks.falsehoods import false_statements
from tutorloop.skills.checks.marking import mark_answer
from tutorloop.skills.checks.reading import numbers_in


@dataclass(frozen=True)
class Diagnosis:
    verdict: Literal["right", "wrong", "unsure"]
    step: int | None = None
    text: str | None = None
    fault: Literal["calculation", "method"] | None = None


def diagnose(working: str | Sequence[str], exercise: Exercise) -> Diagnosis:
    steps = re.split(r"\n+|(?<=[.。]) +|[，；。]", working) if isinstance(working, str) else list(working)
    known = {n.value for text in (exercise.question, *exercise.steps) for n in numbers_in(text)}
    is_right = mark_answer("\n".join(steps), exercise)
    for index, step in enumerate(steps):
        if any(false_statements(step)):
            return Diagnosis("wrong", index, step, "calculation")
        if exercise.steps and not is_right and any(n.value not in known for n in numbers_in(step)[-1:]):
            return Diagnosis("wrong", index, step, "method")
    return Diagnosis("right" if is_right else "unsure")
