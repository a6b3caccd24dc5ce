"""Stock replies: those that a model also gives to another problem."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from tutorloop.evaluation.intervals import Observation

_ALIKE = 0.6  # The share of their word pairs that two replies have in common.
_SHORTEST_FRAME = 6  # Shared words. Honest hints share fewer: "What is the ... of the ...?"
_WORD = re.compile(r"[\u4e00-\u9fff]|[^\W\d_\u4e00-\u9fff]+")


class _Wording:
    """Numbers are left out: a stock reply with the problem's numbers filled in is still one."""

    def __init__(self, statement: str, reply: str) -> None:
        self.given = set(_WORD.findall(statement.casefold()))
        self.words: list[str] = _WORD.findall(reply.casefold())
        self.vocabulary = set(self.words)
        self.pairs = _pairs(self.words)


def distinct_replies(replies: Sequence[tuple[str, str, str]]) -> list[Observation]:
    """For each (problem, its statement, reply), 1 where no reply to another problem is nearly the same."""
    worded = [(problem, _Wording(statement, reply)) for problem, statement, reply in replies]
    return [
        Observation(
            problem, not any(other != problem and _alike(wording, theirs) for other, theirs in worded)
        )
        for problem, wording in worded
    ]


def _alike(first: _Wording, second: _Wording) -> bool:
    if _overlap(first.pairs, second.pairs):
        return True
    if len(first.vocabulary & second.vocabulary) < _SHORTEST_FRAME:
        return False
    # Both replies lose the same words, or a "the" in one problem alone would set two stock replies apart.
    slots = first.given ^ second.given
    return _overlap(*(_pairs(word for word in reply.words if word not in slots) for reply in (first, second)))


def _pairs(words: Iterable[str]) -> set[tuple[str, str]]:
    return set(pairwise(["", *words, ""]))


def _overlap(first: set[tuple[str, str]], second: set[tuple[str, str]]) -> bool:
    return len(first & second) >= _ALIKE * len(first | second)
