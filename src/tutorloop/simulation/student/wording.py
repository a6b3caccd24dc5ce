"""A working in plain words, and whether a model's words still say the same."""

import random
import re
from functools import cache
from pathlib import Path

from tutorloop.records import Exercise, Language
from tutorloop.records.files import read_yaml
from tutorloop.simulation.student.settings import Agent
from tutorloop.simulation.student.state import Case, Phase, Solution
from tutorloop.skills.checks.marking import judge_attempt
from tutorloop.skills.checks.reading import numbers_in, read

# In a reply that shows no working, these would claim an insight or give the error away.
_NOT_TO_ADD = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"\b(?:get it|understand|see now|see it|mistake|should have)|明白了|懂了|应该",
        r"\b(?:add|subtract|multipl|divid)|[加减乘除]",
    )
]


def said(phase: Phase, solution: Solution, case: Case, chance: random.Random) -> str:
    def saying(name: str) -> str:
        return chance.choice(_sayings()[case.language][name])

    lines = saying("then").join(filter(None, solution.lines))
    working = saying("working").format(lines=lines) if lines else ""
    return saying(phase).format(working=working, answer=solution.answer)


def outputs_of(solution: Solution, language: Language) -> dict[Agent, str]:
    """Each agent's part of a working."""
    sayings = {name: sayings[0] for name, sayings in _sayings()[language].items()}
    lines = [line.partition(" = ") for line in solution.lines if line]
    results = {result for _, _, result in lines}
    numbers = [part.strip("()") for sum_, _, _ in lines for part in sum_.split() if part not in "+-×÷"]
    givens = dict.fromkeys(number for number in numbers if number not in results)
    return {
        "reader": sayings["reader"].format(givens=sayings["list"].join(givens)),
        "thinker": sayings["thinker"].format(plan=sayings["list"].join(sum_ for sum_, _, _ in lines)),
        "solver": "\n".join(filter(None, solution.lines)),
        "checker": sayings["checker"].format(answer=solution.answer),
    }


def is_faithful(text: str, draft: str, solution: Solution, case: Case) -> bool:
    """The same calculations and the same answer, and no number, operation or insight of its own."""

    def calculations(passage: str) -> list[object]:
        return [[side.parts for side in found.sides] for found in read(passage) if found.signs]

    def numbers(passage: str) -> set[object]:
        return {number.value for number in numbers_in(passage)}

    ends_alike = (
        judge_attempt(text, Exercise(question=case.problem.question, answer=solution.answer)) == "right"
    )
    added = any(
        pattern.search(text) and not pattern.search(draft) for pattern in _NOT_TO_ADD
    ) and not calculations(draft)
    return (
        ends_alike
        and not added
        and calculations(text) == calculations(draft)
        and numbers(text) == numbers(draft)
    )


@cache
def _sayings() -> dict[Language, dict[str, list[str]]]:
    sayings: dict[Language, dict[str, list[str]]] = read_yaml(Path(__file__).with_name("sayings.yaml"))
    return sayings
