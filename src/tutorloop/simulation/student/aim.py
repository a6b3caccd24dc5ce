"""How squarely a teacher's turn addresses the student's error, by rules alone.

A hint has a place (the numbers, things or step that it names) and a topic (reading, calculation and so on).
The rules read words and not meaning, so they cannot tell a wise hint from a foolish one with the same aim.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from tutorloop.simulation.student.settings import Topic
from tutorloop.simulation.student.stance import stance_of
from tutorloop.simulation.student.state import PlannedError
from tutorloop.simulation.student.target import Target, target_of
from tutorloop.skills.checks.markup import unmarked
from tutorloop.skills.checks.reading import numbers_in
from tutorloop.tutor.courses.retrieval import words

Match = Literal["same", "other", "none"]

_AIMS: dict[tuple[Match, Match], float] = {
    ("same", "same"): 0.85,
    ("same", "none"): 0.5,
    ("none", "same"): 0.45,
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
    r"|not|by|his|her|could|has|have|from|then)\b|[的了吗呢吧你是再请么哪几在把一不就用有还要个能会多]"
)
_CONTRAST = re.compile(
    r"\b(?:or|which)\b.*\?|还是|哪"
)  # To one who stopped short: what has your answer counted?
_WORD_WEIGHT = 0.4
_LEAST_POINTING = 0.39
_ABOUT_THIS_TRY = 0.3
_LEFT_OUT = 0.8
_STRANGE = 0.3
_SWEEPING = 0.4  # For naming result after result.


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
    if aim := _aim_of(stance.probing, error, target, topics):
        return Verdict(aim)
    return Verdict(0, stance.repeats_error, stance.unsure or _is_unplaced(stance.probing, error, target))


def _is_unplaced(text: str, error: PlannedError, target: Target) -> bool:
    """Whether it asks about this problem, though at no one step that the rules can tell."""
    numbers = set(map(str, target.numbers_named_in(text)))
    is_elsewhere = error.wrong is not None and _place(text, numbers, error) == "other"
    return (bool(numbers) or target.tells_the_story(text)) and not is_elsewhere


def _aim_of(text: str, error: PlannedError, target: Target, topics: Mapping[Topic, str]) -> float:
    """A hint that tries many things at once is thinned."""
    spoken_of = {topic for topic, pattern in topics.items() if re.search(pattern, text)}
    topic: Match = "same" if spoken_of.intersection(error.topics) else "other" if spoken_of else "none"
    aim = _at_the_working(text, error, target, topic) if error.wrong else _AIMS.get(("none", topic), 0)
    return aim / max(len(spoken_of) - 1, 1) ** 2


def _at_the_working(text: str, error: PlannedError, target: Target, topic: Match) -> float:
    assert error.wrong
    assert error.line is not None
    numbers = set(map(str, target.numbers_named_in(text)))
    own, answer = error.sites[error.line], _numbers(error.wrong.answer)
    results = {str(numbers_in(line)[-1].value) for line in error.wrong.lines if line}
    quoted = len(own.operands) > 1 and numbers >= set(own.operands)
    theirs = bool(numbers & answer)  # It is about this student's try.
    known = _numbers(target.question).union(*(site.numbers for site in error.sites), "12")
    if told := numbers.intersection(error.telltales):
        # A number that they left out is weaker evidence than one that they made up.
        aim = (
            1.0
            if theirs or not told <= set(own.operands)
            else _LEFT_OUT * (_STRANGE if numbers - known else 1)
        )
    elif (
        error.line >= len(error.wrong.lines) and numbers == answer and _CONTRAST.search(text) and words(text)
    ):
        aim = _AIMS["same", "same"]
    else:
        place = "same" if quoted else _place(text, numbers, error)
        aim = _AIMS.get((place, topic), 0)
        if theirs and (place == "same" or (topic == "same" and error.line == len(error.sites) - 1)):
            aim = min(aim + _ABOUT_THIS_TRY, 1)
        elif numbers - known:  # They are from nowhere, so it may have been meant for someone else.
            aim *= _STRANGE if topic != "same" else 2 * _STRANGE
    strays = (numbers & results) - own.numbers.keys() - answer
    sweeping = len(numbers & results) >= min(max(len(results), 2), 3) and (not quoted or text.count("=") > 1)
    return aim * _SWEEPING if sweeping or len(strays) > 1 else aim


def _numbers(text: str) -> set[str]:
    return {str(own.value) for own in numbers_in(text)}


def is_a_list(hint: str, question: str) -> bool:
    """Numbers or keywords with no sentence around them, or the question read back whole."""
    text = unmarked(hint).lower()
    own, asked = words(text), set(words(question))
    bare = len(re.findall(r"\d(?:[,，、; ]+(?:and |or |和)?)(?=\d)", re.sub(r"(?<=\d),(?=\d{3})", "", text)))
    signs, numbers = len(re.findall(r"\d ?[-+*/×÷=]", text)), len(numbers_in(text))
    glued, pieces = len(_GLUE.findall(text)) + signs, len(own) + numbers
    return (
        (numbers > 1 and not (own or glued))
        or (bare >= 3 and glued < bare)
        or (pieces >= 4 and 8 * glued < pieces)
        or (len(asked) >= 8 and len(asked - set(own)) <= 1)
    )


def _place(text: str, numbers: set[str], error: PlannedError) -> Match:
    assert error.line is not None
    scores = _pointing(text, numbers, error)
    own, others = scores[error.line], max(scores[: error.line] + scores[error.line + 1 :], default=0)
    if max(own, others) < _LEAST_POINTING:
        return "none"
    if own >= 1.2 * others and own >= 0.35 * sum(scores):
        return "same"
    return "other" if others >= 1.5 * own else "none"


def _pointing(text: str, named: set[str], error: PlannedError) -> list[float]:
    """For each site. What several sites share is split among them, and to quote the answer points nowhere."""
    assert error.wrong
    numbers = named - error.sites[-1].numbers.keys()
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
