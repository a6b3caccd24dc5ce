"""The parts of a message that are read apart, so that working or chatter cannot drown a sign."""

import re
from itertools import pairwise

from tutorloop.tutor.care.spelling import HAN

_WORD = re.compile(rf"[{HAN}]{{1,2}}|[a-z']{{1,20}}|\d{{1,6}}")  # Two characters count as a word.
_SENTENCE_END = re.compile(r"[!?;。\n]+|\.+(?!\d)")
_CLAUSE_END = re.compile(rf",(?!\d)|(?<=[{HAN}]) (?=[{HAN}])")
_LONG = 14
_WINDOW = 10
_STRIDE = 4


def length(text: str) -> int:
    """In words."""
    return len(_WORD.findall(text))


def pieces_of(text: str) -> list[str]:
    """Its sentences. A long one also gives its clauses and pairs of them. A long clause is cut up too."""
    found = []
    for sentence in _SENTENCE_END.split(text):
        clauses = _CLAUSE_END.split(sentence) if length(sentence) > _LONG else []
        found += [sentence, *clauses, *map(",".join, pairwise(clauses))]
        for clause in clauses:
            if len(words := list(_WORD.finditer(clause))) > _LONG:
                last = len(words) - _WINDOW
                starts = (*range(0, last, _STRIDE), last)
                found += [clause[words[at].start() : words[at + _WINDOW - 1].end()] for at in starts]
    return [piece for piece in dict.fromkeys(map(str.strip, found)) if has_words(piece)]


def has_words(text: str) -> bool:
    return bool(re.search(r"[^\W\d_a-z]|[a-z]{2}", text))
