"""How squarely a teacher's turn addresses the student's error, by rules alone.

A hint has a place (the numbers, things or step that it names) and a topic (reading, calculation and so on).
The rules read words and not meaning, so they cannot tell a wise hint from a foolish one with the same aim.
"""

import re
from collections.abc import Mapping
from typing import Literal

from tutorloop.simulation.student.settings import Topic
from tutorloop.simulation.student.state import PlannedError
from tutorloop.skills.numerals import numbers_in, unmarked
from tutorloop.tutor.courses.retrieval import words

Match = Literal["same", "other", "none"]

_AIMS: dict[tuple[Match, Match], float] = {
    ("same", "same"): 1.0,
    ("same", "none"): 0.75,
    ("none", "same"): 0.55,
    ("same", "other"): 0.25,
    ("other", "same"): 0.2,
}
"""By place, and then topic. Any other turn brings nothing."""

_ORDINALS = (
    "first|1st|一|1",
    "second|2nd|二|2",
    "third|3rd|三|3",
    "fourth|4th|四|4",
    "fifth|5th|五|5",
    "sixth|6th|六|6",
)
_STEP = r"(?:step|line|calculation|equation|sum|part)\b"
_GLUE = re.compile(
    r"\b(?:the|you|your|is|are|was|did|does|do|what|how|why|which|of|to|in|at|it|that|this|again|for|with|a)\b"
    r"|[的了吗呢吧你是再请么哪几在把一]"
)
_WORD_WEIGHT = 0.4
_LEAST_POINTING = 0.39
_MOST_TOPICS = 3


def aim_of(hint: str, error: PlannedError, question: str, topics: Mapping[Topic, str]) -> float:
    text = unmarked(hint)
    spoken_of = {topic for topic, pattern in topics.items() if re.search(pattern, text)}
    if is_a_list(hint, question) or len(spoken_of) > _MOST_TOPICS:
        return 0
    topic: Match = "same" if spoken_of.intersection(error.topics) else "other" if spoken_of else "none"
    return _AIMS.get((_place(text, error), topic), 0)


def is_a_list(hint: str, question: str) -> bool:
    """Numbers or keywords with no sentence around them, or the question read back whole."""
    text = unmarked(hint)
    own, asked = words(text), set(words(question))
    bare = len(re.findall(r"\d(?:[,，、; ]+(?:and |or |和)?)(?=\d)", re.sub(r"(?<=\d),(?=\d{3})", "", text)))
    glued = len(_GLUE.findall(text)) + len(re.findall(r"\d ?[-+*/×÷=]", text))
    pieces = len(own) + len(numbers_in(text))
    return (
        bare >= 3 or (pieces >= 4 and 8 * glued < pieces) or (len(asked) >= 8 and len(asked - set(own)) <= 1)
    )


def _place(text: str, error: PlannedError) -> Match:
    if error.line is None or error.wrong is None:
        return "none"
    scores = _pointing(text, error)
    own, others = scores[error.line], max(scores[: error.line] + scores[error.line + 1 :], default=0)
    if max(own, others) < _LEAST_POINTING:
        return "none"
    if own >= 1.2 * others and own >= 0.35 * sum(scores):
        return "same"
    return "other" if others >= 1.5 * own else "none"


def _pointing(text: str, error: PlannedError) -> list[float]:
    """For each site. What several sites share is split among them, and to quote the answer points nowhere."""
    assert error.wrong
    numbers = {str(own.value) for own in numbers_in(text)} - error.sites[-1].numbers.keys()
    scores = [
        _shared(numbers, site.numbers, [own.numbers for own in error.sites])
        + _WORD_WEIGHT * _shared(set(words(text)), site.words, [own.words for own in error.sites])
        for site in error.sites
    ]
    shown = [number for number, line in enumerate(error.wrong.lines) if line]
    for number, ordinal in zip(shown, _ORDINALS, strict=False):
        if re.search(
            rf"\b(?:{ordinal}) {_STEP}|\b(?:step|line) (?:{ordinal})\b|第 ?(?:{ordinal}) ?[步行个]", text
        ):
            scores[number] += 2
    if shown and re.search(rf"\b(?:last|final) {_STEP}|最后[一那]?[步行个]", text):
        scores[max(shown[-1], error.line or 0)] += 2
    return scores


def _shared(found: set[str], own: Mapping[str, float], every: list[dict[str, float]]) -> float:
    return sum(own[item] ** 2 / sum(site.get(item, 0) for site in every) for item in found & own.keys())
