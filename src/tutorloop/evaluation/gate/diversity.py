"""Stock replies: those that a model also gives to another problem."""

import re
from collections.abc import Sequence

from tutorloop.evaluation.intervals import Observation

_ALIKE = 0.6  # The share of their word pairs that two replies have in common.
_WORD = re.compile(r"[\u4e00-\u9fff]|[^\W\d_\u4e00-\u9fff]+")


def own_replies(replies: Sequence[tuple[str, str]]) -> list[Observation]:
    """For each (problem, reply), 1 where no reply to another problem is nearly the same."""
    worded = [(problem, _word_pairs(text)) for problem, text in replies]
    return [
        Observation(problem, not any(other != problem and _alike(own, theirs) for other, theirs in worded))
        for problem, own in worded
    ]


def _word_pairs(text: str) -> set[tuple[str, str]]:
    """Numbers are left out: a stock reply with the problem's numbers filled in is still one."""
    words = _WORD.findall(text.casefold())
    return set(zip(["", *words], [*words, ""], strict=True))


def _alike(first: set[tuple[str, str]], second: set[tuple[str, str]]) -> bool:
    return len(first & second) >= _ALIKE * len(first | second)
