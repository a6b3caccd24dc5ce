"""A real lesson's topic, which TalkMoves does not state."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from tutorloop.records import Log

_WORDS = 3
_LEAST_SHARE = 0.01  # Of other lessons. A rarer word is a name or a slip.


class Topics:
    def __init__(self, others: Sequence[Log]) -> None:
        lessons = Counter(word for lesson in others for word in _words(lesson))
        self._weights = {
            word: math.log(len(others) / count)
            for word, count in lessons.items()
            if count >= _LEAST_SHARE * len(others)
        }

    def of(self, lesson: Log) -> str:
        """Its most distinctive words, by TF-IDF."""
        weights = {word: count * self._weights.get(word, 0) for word, count in _words(lesson).items()}
        return ", ".join(sorted(weights, key=lambda word: -weights[word])[:_WORDS]) or "mathematics"


def _words(lesson: Log) -> Counter[str]:
    """Of four letters or more, with no capital: so none is a name."""
    return Counter(re.findall(r"\b[a-z]{4,}\b", " ".join(turn.content for turn in lesson.turns)))
