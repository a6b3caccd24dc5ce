"""Choosing what is worth teachers' time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfVectorizer

from tutorloop.annotation import TaskName
from tutorloop.annotation.cutting import case_key
from tutorloop.records import AnyRecord, Ranking, SkillName
from tutorloop.records.progress import progress
from tutorloop.records.splits import TEST_SHARE
from tutorloop.skills.examples import Example, as_rankings, situation_of
from tutorloop.skills.prompts import TooLongError, output_text

if TYPE_CHECKING:
    from tutorloop.reward.scoring import Scorer

_LONGEST_TEXT = 1000  # Characters from each end that decide how alike two cases are.
_MOST_FEATURES = 50_000


def pool_of(
    records: Iterable[AnyRecord],
    task: TaskName,
    skill: SkillName,
    skip: Iterable[AnyRecord],
    counts: Counter[str],
) -> list[AnyRecord]:
    """The distinct cases for a task, in an order that the files' own does not change."""

    def cases(record: AnyRecord) -> Iterator[tuple[str, AnyRecord]]:
        for case in as_rankings(record, [skill]) if task == "ranking" else [record]:
            if key := case_key(case, task):
                yield key, case

    done = {key for record in skip for key, _ in cases(record)}
    pool: dict[str, AnyRecord] = {}
    for record in records:
        found = list(cases(record))
        counts["records left out: nothing for this task"] += not found
        for key, case in found:
            if key in done or key in pool:
                counts[f"cases left out: {'skipped' if key in done else 'duplicate'}"] += 1
            else:
                pool[key] = case
    return [pool[key] for key in sorted(pool)]


def diverse(pool: Sequence[AnyRecord], budget: int) -> list[AnyRecord]:
    """Each next case is the one that is least like those chosen, from the problems chosen least often."""
    if len(pool) <= budget:
        return list(pool)
    vectors = TfidfVectorizer(
        analyzer="char_wb",
        ngram_range=(2, 3),
        sublinear_tf=True,
        max_features=_MOST_FEATURES,
        dtype=np.float32,
    ).fit_transform(map(_text, pool))
    # The most typical case comes first. A tenth of that pull stays, so that noise is not what differs most.
    typical = vectors @ np.asarray(vectors.mean(axis=0)).ravel()
    typical /= typical.max() or 1
    likeness, taken = np.zeros(len(pool)), _Taken(pool, budget)
    for _ in range(budget):
        chosen = taken.best(0.1 * typical - likeness)
        likeness = np.maximum(likeness, vectors @ vectors[chosen].toarray().ravel())
    return taken.cases


def least_certain(
    pool: Sequence[AnyRecord], budget: int, scorer: "Scorer", counts: Counter[str]
) -> list[AnyRecord]:
    """Rankings whose candidates score alike; with one candidate, those whose ratings are expected midway."""
    doubts: dict[int, float] = {}
    with progress("scoring", len(pool)) as advance:
        for place, ranking in enumerate(pool):
            assert isinstance(ranking, Ranking)
            try:
                scores = scorer.score(
                    [Example(ranking.input, output_text(c.output)) for c in ranking.candidates]
                )
            except TooLongError:
                scores = []
            chances = [expit(a.score - b.score) for a, b in combinations(scores, 2)]
            if chances := chances or [p for score in scores for p in score.dimensions.values()]:
                doubts[place] = fmean(4 * p * (1 - p) for p in chances)
            else:
                counts["cases left out: the reward model cannot score them"] += 1
            advance(1)
    taken = _Taken([pool[place] for place in doubts], budget)
    for _ in range(min(budget, len(doubts))):
        taken.best(np.array(list(doubts.values())))
    return taken.cases


class _Taken:
    """Flagged cases go first. Then no problem gets a second case before every problem has one.

    The last places are kept for the test split until it has its share, or no reward model could be checked.
    """

    def __init__(self, pool: Sequence[AnyRecord], budget: int) -> None:
        self._pool, self._is_test = pool, np.array([case.split == "test" for case in pool], dtype=bool)
        self._places_for_others = budget - min(int(budget * TEST_SHARE), int(self._is_test.sum()))
        self._problems = np.unique([case.problem_key for case in pool], return_inverse=True)[1]
        self._times = np.array(
            [-len(pool) if case.labels.get("flagged") else 0 for case in pool], dtype=float
        )
        self.cases: list[AnyRecord] = []

    def best(self, merit: NDArray[np.float64]) -> int:
        times = np.where(self._is_test | (self._places_for_others > 0), self._times, np.inf)
        chosen = int(np.where(times == times.min(), merit, -np.inf).argmax())
        self._places_for_others -= not self._is_test[chosen]
        self._times[self._problems == self._problems[chosen]] += 1
        self._times[chosen] = np.inf
        self.cases.append(self._pool[chosen])
        return chosen


def _text(case: AnyRecord) -> str:
    given = case.input if isinstance(case, Ranking) else case
    turns = " ".join(turn.content for turn in getattr(given, "turns", ()))
    return f"{(situation_of(case).subject or '')[:_LONGEST_TEXT]} {turns[-_LONGEST_TEXT:]} ."
