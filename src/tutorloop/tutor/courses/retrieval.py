"""Finding the texts that bear on a query, in Chinese and English."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING

import bm25s
import numpy as np
import rjieba
import snowballstemmer
from bm25s.stopwords import STOPWORDS_CHINESE, STOPWORDS_EN_PLUS
from numpy.typing import NDArray

from tutorloop.tutor.courses.course import Course, Passage
from tutorloop.tutor.courses.withholding import without_keys

if TYPE_CHECKING:
    from tutorloop.modeling.embedding import Embedder

_RUN = re.compile(r"([\u3400-\u9fff]+)|[^\W\d_\u3400-\u9fff]{2,}")
_STOPWORDS = frozenset((*STOPWORDS_EN_PLUS, *STOPWORDS_CHINESE))
_WEAKEST = 0.3  # Of the best BM25 score.
_LEAST_ALIKE = 0.3  # A cosine.
_FUSION = 60  # Reciprocal rank fusion's usual constant.


def words(text: str) -> list[str]:
    """Numbers are left out: two problems that share a 12 share nothing."""
    found: list[str] = []
    for run in _RUN.finditer(unicodedata.normalize("NFKC", text).casefold()):
        found += rjieba.cut_for_search(run[1]) if run[1] else [run[0]]
    return [_stem(word) for word in found if word not in _STOPWORDS]


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    # A stemmer keeps state, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word)) if word.isascii() else word


class WordIndex:
    """BM25."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._size, self._bm25 = len(texts), bm25s.BM25()
        self._bm25.index([words(text) or ["?"] for text in texts] or [["?"]], show_progress=False)

    def scores(self, query: str) -> NDArray[np.float32]:
        found = words(query)
        return (
            np.asarray(self._bm25.get_scores(found))[: self._size]
            if found
            else np.zeros(self._size, np.float32)
        )


class Library:
    """A course as learners may see it, with its indexes. What was stored may hold an answer key."""

    def __init__(self, course: Course, vectors: bytes | None = None) -> None:
        self.course, kept = without_keys(course)
        rows = len(course.passages)
        self._vectors = np.frombuffer(vectors, "<f4").reshape(rows, -1)[kept] if vectors else None

    @cached_property
    def _passages(self) -> WordIndex:
        return WordIndex([_indexed(passage) for passage in self.course.passages])

    @cached_property
    def tasks(self) -> WordIndex:
        return WordIndex([" ".join([*task.concepts, task.subject]) for task in self.course.tasks])

    def search(self, query: str, count: int) -> list[Passage]:
        """The best first. Passages that have little to do with the query are left out."""
        scores = self._passages.scores(query)
        rankings = [_ranked(scores, _WEAKEST * scores.max(initial=0))]
        if self._vectors is not None:
            (vector,) = _embedder(self.course.embeddings)([query])
            rankings.append(_ranked(self._vectors @ vector, _LEAST_ALIKE))
        fused: dict[int, float] = {}
        for ranking in rankings:
            for rank, place in enumerate(ranking):
                fused[place] = fused.get(place, 0) + 1 / (_FUSION + rank)
        return [self.course.passages[place] for place in sorted(fused, key=lambda p: -fused[p])[:count]]


def vectors_of(course: Course) -> bytes | None:
    if not (course.embeddings and course.passages):
        return None
    return _embedder(course.embeddings)([_indexed(p) for p in course.passages]).astype("<f4").tobytes()


def _indexed(passage: Passage) -> str:
    return f"{passage.place}\n{passage.text}"


def _ranked(scores: NDArray[np.float32], above: float) -> list[int]:
    places = np.flatnonzero(scores > above)
    return list(places[np.argsort(-scores[places], kind="stable")][:50].tolist())


@cache
def _embedder(model: str) -> "Embedder":
    from tutorloop.modeling.embedding import Embedder

    return Embedder(model)
