"""The first step of a student's working that goes wrong, found by comparing it with the worked steps."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from tutorloop.records import Exercise
from tutorloop.skills.checks import cues
from tutorloop.skills.checks.exact import root_of
from tutorloop.skills.checks.falsehoods import false_statements
from tutorloop.skills.checks.marking import LONGEST_ANSWER, mark_answer
from tutorloop.skills.checks.reading import Statement, numbers_in, read

_SENTENCE_END = re.compile(r"(?m)^ *\d[.)] +|\n|(?<=[.!?;])\s+|(?<=[。！？；])")
_CLAUSE_END = re.compile(r"(?<=[，、])|(?<=,)(?!\d{3})|(?<=\d)(?= (?:and )?then |再|然后)")
_CARRIED_OVER = re.compile(r"(?<=([1-9]\d\d)),(?=\1 ?[-+×x*÷/])")  # The comma of 360÷3=120,120×2=240.
_UNIT_FACTORS = {Fraction(factor) ** power for factor in (10, 60, 100, 1000) for power in (1, -1)}


@dataclass(frozen=True)
class Diagnosis:
    verdict: Literal["right", "wrong", "unsure"]
    step: int | None = None
    """From 0, where the verdict is "wrong"."""
    text: str | None = None
    """That step in the student's own words."""
    fault: Literal["calculation", "method"] | None = None
    """A false sum, or a true sum that should not be done."""


def diagnose(working: str | Sequence[str], exercise: Exercise) -> Diagnosis:
    """Only working that reaches the answer is "right". Working that is sound so far is "unsure"."""
    if sum(map(len, working)) > LONGEST_ANSWER:
        return Diagnosis("unsure")
    steps = steps_of(working) if isinstance(working, str) else list(working)
    comparable = bool(exercise.steps) and any(_is_working(found) for step in steps for found in read(step))
    is_right = comparable and any(mark_answer(text, exercise) for text in ("\n".join(steps), steps[-1]))
    false = next((index for index, step in enumerate(steps) if any(false_statements(step))), None)
    if comparable and not is_right and (astray := _first_astray(steps[:false], exercise)) is not None:
        return Diagnosis("wrong", astray, steps[astray], "method")
    if false is not None:
        return Diagnosis("wrong", false, steps[false], "calculation")
    return Diagnosis("right" if is_right else "unsure")


def steps_of(text: str) -> list[str]:
    """A comma ends a step only between two calculations, so "17 ÷ 5 = 3, remainder 2" stays whole."""
    steps: list[str] = []
    for sentence in _SENTENCE_END.split(_CARRIED_OVER.sub(", ", text)):
        steps.append("")
        for clause in _CLAUSE_END.split(sentence):
            if all(any(found.signs for found in read(part)) for part in (steps[-1], clause)):
                steps.append("")
            steps[-1] += clause
    return [trimmed for step in steps if (trimmed := step.strip().rstrip(",，、;；"))]


def _first_astray(steps: list[str], exercise: Exercise) -> int | None:
    """The first step with a number that neither the worked steps nor another route accounts for."""
    if not (said := [(at, found, _result(found)) for at, step in enumerate(steps) for found in read(step)]):
        return None
    given, answer = _numbers(exercise.question), _numbers(exercise.answer or "")
    results = answer | {r for step in exercise.steps for found in read(step) if (r := _result(found))}
    quantities, last = numbers_in(exercise.question), said[-1][1]
    # 35 cm may be written as 0.35, 20% as 20, and a rise or a fall of 20% as 1.2 or 0.8.
    forms = {v for q in quantities if "%" in q.written for v in (100 * q.value, 1 + q.value, 1 - q.value)}
    # With a percentage, a student may also find 10% or 1% first.
    forms |= {number / parts for number in given for parts in (10, 100) if forms}
    sound = results | forms | (_numbers(*exercise.steps) | {q.in_base_units for q in quantities}) - given
    known, unused = sound | given | {Fraction(1)}, {number for number in given if number > 1}

    is_bare = not _is_working(last) and not cues.content_words(last.clause)
    unknowns = {letter for found in read(exercise.question) for letter in found.sides[0].letters}
    loses_the_root = last.sides[0].letters & unknowns and said[-1][2] not in {None, *sound}
    if not (concludes := is_bare or loses_the_root or cues.DECLARED.search(last.clause)):
        # Unfinished working may be on another route, as 60 × 4 is on the way to 60 × (4 + 9).
        reached, left = [result for _, _, result in said if result is not None], unused - _numbers(*steps)
        if not reached or reached[-1] in sound or len(left) > 1:
            return None
        fractions = {q.value for q in quantities if "/" in q.written}  # Their terms stand in for them.
        onward = _one_step_from(reached[-1], (known - fractions) | {*reached[:-1]})
        onward |= {reached[-1] * factor for factor in _UNIT_FACTORS}
        onward |= {reached[-1] + used * other for used in _numbers(steps[-1]) & given for other in left}
        if onward & (results - {*reached}):
            return None

    # Whatever led to the answer was a valid route, even if the student then went on.
    arrival = max((at for at, _, result in said if result in answer - given), default=-1)
    for at, found, result in said:
        numbers = {number.value for side in found.sides for number in side.quantities}
        unused -= numbers if result else set()
        if result and len(quantities) == 2 and _one_step_from(result, unused) & answer:
            known.add(result)  # For 3/4 of 24, the 72 of 24 × 3 only needs dividing by 4.
        elif at > arrival and (result not in sound if result is not None else concludes and numbers - known):
            return at
    # No number is astray, so the student stopped at the wrong one. Words show why better than a bare number.
    is_explained = len(steps) > 1 and not re.search(r"[^\W\d]", steps[-1]) and cues.content_words(steps[-2])
    return len(steps) - 1 - bool(is_explained) if concludes else None


def _numbers(*texts: str) -> set[Fraction]:
    """A fraction also gives its numerator and denominator."""
    numbers = [number for text in texts for number in numbers_in(text)]
    terms = [term for n in numbers if "/" in n.written for term in re.findall(r"\d+", n.written)]
    return {number.value for number in numbers} | set(map(Fraction, terms))


def _is_working(found: Statement) -> bool:
    """A statement such as x = 4 is only an answer."""
    is_solved = found.sides[0].letters and all(len(side.symbols) == 1 for side in found.sides)
    return bool(found.signs) and not is_solved


def _result(found: Statement) -> Fraction | None:
    """What a calculation comes to, or the root of a linear equation."""
    values = [side.parts[0] for side in found.sides if len(side.parts) == 1 and side.parts[0] is not None]
    if len(values) < len(found.sides) or not found.signs:
        return None
    sums = [side.parts[0] for side in found.sides if side.kind == "calculation"]
    if sums:
        return Fraction(values[-1] if found.sides[-1].kind == "number" else sums[0])
    root = root_of(values[-2:-1], values[-1:]) if found.signs[-1] == "=" else None
    return root if isinstance(root, Fraction) else None


def _one_step_from(value: Fraction, others: set[Fraction]) -> set[Fraction]:
    return {v for k in others if k for v in (value + k, value - k, k - value, value * k, value / k)}
