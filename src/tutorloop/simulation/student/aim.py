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
    ("same", "same"): 0.85,
    ("same", "none"): 0.5,
    ("none", "same"): 0.5,
    ("same", "other"): 0.4,
    ("other", "same"): 0.2,
}
"""By place, and then topic. Any other turn brings nothing, and one that names a telltale number brings 1."""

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
    r"\b(?:the|you|your|is|are|was|did|does|do|what|how|why|which|of|to|in|at|it|that|this|again|for|with|a"
    r"|not|by|his|her|could|has|have|from|then)\b|[的了吗呢吧你是再请么哪几在把一不就用有]"
)
_PRAISE = re.compile(
    r"(?:^|(?<=[.!?,;] )|(?<=[。！？，；]))(?:(?!\bnot\b|n't)[^.!?,;。！？，；不没])*"
    r"(?:\b(?:right|correct(?:ly)?|fine|well|sound|works)|[对好]了?的?|正确|清楚)(?: so far)?[.!,;。！，；]"
)
_WHAT_IS_IT = (
    r"\b(?:or|what|which)\b.*\?|还是|哪|什么"  # To one who stopped short: what has your answer counted?
)
_WORD_WEIGHT = 0.4
_LEAST_POINTING = 0.39
_MOST_TOPICS = 3
_STRANGE = 0.3


def aim_of(hint: str, error: PlannedError, question: str, topics: Mapping[Topic, str]) -> float:
    text = _PRAISE.sub("", unmarked(hint))  # What is called right is not being pointed at.
    spoken_of = {topic for topic, pattern in topics.items() if re.search(pattern, text)}
    if is_a_list(hint, question) or len(spoken_of) > _MOST_TOPICS:
        return 0
    topic: Match = "same" if spoken_of.intersection(error.topics) else "other" if spoken_of else "none"
    if error.line is None or error.wrong is None:
        return _AIMS.get(("none", topic), 0)
    numbers, own = _numbers(text), error.sites[error.line].operands
    quoted = {
        site.operands for site in error.sites if len(site.operands) > 1 and numbers >= set(site.operands)
    }
    narrow = len(quoted - {own}) <= (len(error.sites) > 3)
    if narrow and numbers.intersection(error.telltales):
        return 1
    if (
        error.line >= len(error.wrong.lines)
        and numbers == {error.wrong.answer}
        and re.search(_WHAT_IS_IT, text)
    ):
        return 1
    aim = _AIMS.get(("same" if narrow and own in quoted else _place(text, error), topic), 0)
    # Numbers from nowhere in the problem or the working suggest that it was meant for someone else.
    known = _numbers(unmarked(question)).union(*(site.numbers for site in error.sites), "12")
    return aim * _STRANGE if numbers - known else aim


def _numbers(text: str) -> set[str]:
    return {str(own.value) for own in numbers_in(text)}


def is_a_list(hint: str, question: str) -> bool:
    """Numbers or keywords with no sentence around them, or the question read back whole."""
    text = unmarked(hint)
    own, asked = words(text), set(words(question))
    bare = len(re.findall(r"\d(?:[,，、; ]+(?:and |or |和)?)(?=\d)", re.sub(r"(?<=\d),(?=\d{3})", "", text)))
    glued = len(_GLUE.findall(text)) + len(re.findall(r"\d ?[-+*/×÷=]", text))
    pieces = len(own) + len(numbers_in(text))
    return (
        (bare >= 3 and glued < bare)
        or (pieces >= 4 and 8 * glued < pieces)
        or (len(asked) >= 8 and len(asked - set(own)) <= 1)
    )


def _place(text: str, error: PlannedError) -> Match:
    assert error.line is not None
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
    numbers = _numbers(text) - error.sites[-1].numbers.keys()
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
