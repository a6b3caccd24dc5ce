"""How squarely a teacher's turn addresses the student's error, by rules alone.

Each sign that a hint is meant for this error adds to its aim, and each sign that it is not takes some away.
The rules read words and not meaning, so they cannot tell a wise hint from a foolish one with the same aim.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from tutorloop.simulation.student.phrasing import has
from tutorloop.simulation.student.settings import Topic
from tutorloop.simulation.student.stance import stance_of
from tutorloop.simulation.student.state import PlannedError
from tutorloop.simulation.student.target import Target, calculations_in, target_of, values_in
from tutorloop.skills.checks.markup import unmarked
from tutorloop.skills.checks.reading import numbers_in
from tutorloop.tutor.courses.retrieval import words

_WEIGHTS = {
    "telltale": 0.6,  # A number that the error made up, or used in place of another.
    "correction": 0.4,  # The right calculation's numbers, with something that the wrong one lacks.
    "place": 0.4,
    "topic": 0.4,
    "wrong_result": 0.4,  # It is held against the problem.
    "quotation": 0.2,  # Two numbers of the wrong calculation, or one with an operation.
    "other_topic": -0.2,
    "foreign_number": -0.6,  # It is in neither the problem nor a working.
    "misquotation": -2.0,  # It objects to something that the student did not do.
}
_LEAST_AIM = 0.4

_ORDINALS = ("first|1st|一", "second|2nd|二", "third|3rd|三", "fourth|4th|四", "fifth|5th|五", "sixth|6th|六")
_OPERATIONS = {
    "+": "addition|加法",
    "-": "subtraction|减法",
    "×": "multiplication|乘法",
    "÷": "division|除法",
}
_STEP = r"(?:step|line|calculation|equation|sum|part)\b"
_GLUE = re.compile(
    r"\b(?:the|you|your|is|are|was|did|does|do|what|how|why|which|of|to|in|at|it|that|this|again|for|with|a"
    r"|not|by|his|her|could|has|have|from|then)\b|[的了吗呢吧你是再请么哪几在把一不就用有还要个能会多]"
)
_WORD_WEIGHT = 0.4
_LEAST_POINTING = 0.39


@dataclass(frozen=True)
class Verdict:
    aim: float = 0
    repeats_error: bool = False
    """The turn brings the error up, and is not known to question it."""
    unsure: bool = False
    """The rules cannot tell what the turn is worth, so they give it nothing."""


def judge_turn(
    hint: str, error: PlannedError, question: str, first_try: str, topics: Mapping[Topic, str]
) -> Verdict:
    stance = stance_of(hint, target := target_of(error, question, first_try))
    text, numbers = stance.probing, target.numbers_named_in(stance.probing)
    spoken_of = {topic for topic, pattern in topics.items() if re.search(pattern, text)}
    is_specific, place = bool(numbers) or target.tells_the_story(text), _place(text, error, target)
    signs = {"topic": not spoken_of.isdisjoint(error.topics)}
    if error.wrong:  # Of an error that a model's agents made, only the topic is known.
        is_held_up = bool(numbers & target.wrong) and (len(numbers) > 1 or target.tells_the_story(text))
        # One who stopped short need not be told the numbers that they have.
        needed = (target.stops_short and target.right_operands - target.shown) or target.right_operands
        foreign = target.numbers_named_in(hint) - target.worked - values_in(question) - {0, 1, 2}
        signs = {
            "telltale": any(str(number) in error.telltales for number in numbers),
            "correction": target.is_corrected_by(text) and numbers >= needed,
            "place": place == "same"
            or (is_held_up and (target.stops_short or bool(numbers & target.operands))),
            "topic": signs["topic"] and (is_specific or place != "none"),
            "wrong_result": is_held_up,
            "quotation": len(numbers & target.operands) + has("operation", text) > 1,
            "other_topic": bool(spoken_of) and not signs["topic"],
            "foreign_number": bool(foreign) and not numbers & target.wrong,
            "misquotation": target.is_misquoted_in(text),
        }
    aim = min(sum(_WEIGHTS[sign] for sign, found in signs.items() if found), 1)
    aim = round(aim / max(len(spoken_of) - 1, 1), 2)  # A hint that tries many topics at once is thinned.
    if aim >= _LEAST_AIM and not _sprays(text, target):
        return Verdict(aim)
    return Verdict(0, stance.repeats_error, stance.unsure or (is_specific and place != "other"))


def _sprays(text: str, target: Target) -> bool:
    """Whether it names number after number, in the hope that one is the error's."""
    numbers = values_in(text)
    elsewhere = numbers - target.operands - target.right_operands - target.wrong
    if calculations_in(text) or target.tells_the_story(text):
        return len(elsewhere) > 1 and numbers >= target.shown
    spare = 1 if target.is_corrected_by(text) and has("operation", text) else 0  # For the step that follows.
    return len(numbers) > 2 and len(elsewhere) > spare


def is_a_list(hint: str, question: str) -> bool:
    """Numbers or keywords with no sentence around them, or the question read back whole."""
    text = unmarked(hint).lower()
    said, asked = words(text), set(words(question))
    bare = len(re.findall(r"\d(?:[,，、; ]+(?:and |or |和)?)(?=\d)", re.sub(r"(?<=\d),(?=\d{3})", "", text)))
    signs, numbers = len(re.findall(r"\d ?[-+*/×÷=]", text)), len(numbers_in(text))
    glued, pieces = len(_GLUE.findall(text)) + signs, len(said) + numbers
    return (
        (numbers > 1 and not (said or glued))
        or (bare >= 3 and glued < bare)
        or (pieces >= 4 and 8 * glued < pieces)
        or (len(asked) >= 8 and len(asked - set(said)) <= 1)
    )


def _place(text: str, error: PlannedError, target: Target) -> Literal["same", "other", "none"]:
    if not (error.wrong and error.line is not None):
        return "none"
    named, scores = target.numbers_named_in(text), _pointing(text, error, target)
    if any(len(operands) > 1 and named >= operands for operands in (target.operands, target.right_operands)):
        return "same"
    at_error = scores.pop(min(error.line, len(scores) - 1))  # An error in the answer lies at the last line.
    others = max(scores, default=0)
    if max(at_error, others) < _LEAST_POINTING:
        return "none"
    if at_error >= 1.2 * others and at_error >= 0.5 * sum(scores):
        return "same"
    return "other" if others >= 1.5 * at_error else "none"


def _pointing(text: str, error: PlannedError, target: Target) -> list[float]:
    """For each line. What several lines share is split among them, and to quote the answer points nowhere."""
    assert error.wrong
    *sites, answer = error.sites
    numbers = set(map(str, target.numbers_named_in(text))) - answer.numbers.keys()
    scores = [
        _shared(numbers, site.numbers, [site.numbers for site in sites])
        + _WORD_WEIGHT * _shared(set(words(text)), site.words, [site.words for site in sites])
        for site in sites
    ]
    shown = [number for number, line in enumerate(error.wrong.lines) if line]
    for sign, name in _OPERATIONS.items():
        lines = [number for number in shown if sign in error.wrong.lines[number] and re.search(name, text)]
        for number in lines:
            scores[number] += 1 / len(lines)
    for count, (number, word) in enumerate(zip(shown, _ORDINALS, strict=False), 1):
        nth = f"(?:{word}|{count})"
        if re.search(rf"\b{nth} {_STEP}|\b(?:step|line) {nth}\b|第 ?{nth} ?[步行个]", text):
            scores[number] += 2
    if shown and re.search(rf"\b(?:last|final) {_STEP}|最后[一那]?[步行个]", text):
        scores[min(max(shown[-1], error.line or 0), len(sites) - 1)] += 2
    return scores


def _shared(found: set[str], weights: Mapping[str, float], every: list[dict[str, float]]) -> float:
    return sum(
        weights[item] ** 2 / sum(site.get(item, 0) for site in every) for item in found & weights.keys()
    )
