"""What the gate needs of a judge, and the judge that is a second reward model."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple, Protocol

from tutorloop.records import ReplyInput, Strict
from tutorloop.reward.scoring import Scorer
from tutorloop.skills.examples import Example
from tutorloop.skills.prompts import TooLongError


class Pair(NamedTuple):
    input: ReplyInput
    first: str
    second: str


class Preference(Strict):
    won: float
    """By the first reply: 1, 0, or 0.5 for a tie."""
    dimensions: dict[str, tuple[float, float]]
    """Each reply's figure, from 0 to 1: its expected rating, or its share of the preference."""
    order_mattered: bool = False


class Judge(Protocol):
    @property
    def description(self) -> str: ...

    def compare(self, pairs: Sequence[Pair]) -> list[Preference | None]:
        """None where the judge gave no answer. Identical replies tie."""


def wins(first: float, second: float) -> float:
    return 0.5 if first == second else float(first > second)


class RewardJudge:
    def __init__(self, open_scorer: Callable[[], Scorer], description: str) -> None:
        self._open_scorer = open_scorer
        self.description = description

    def compare(self, pairs: Sequence[Pair]) -> list[Preference | None]:
        return [
            preference
            for given, group in groupby(pairs, key=lambda pair: pair.input)
            for preference in self._compare(given, list(group))
        ]

    def _compare(self, given: ReplyInput, pairs: Sequence[Pair]) -> Sequence[Preference | None]:
        # A text is scored once, so that rounding cannot split identical replies.
        texts = sorted({text for pair in pairs for text in (pair.first, pair.second)})
        try:
            scores = dict(zip(texts, self._scorer.score([Example(given, t) for t in texts]), strict=True))
        except TooLongError:
            return [None] * len(pairs)
        return [
            Preference(
                won=wins(first.score, second.score),
                dimensions={
                    name: (value, second.dimensions[name]) for name, value in first.dimensions.items()
                },
            )
            for first, second in ((scores[pair.first], scores[pair.second]) for pair in pairs)
        ]

    @cached_property
    def _scorer(self) -> Scorer:
        return self._open_scorer()
