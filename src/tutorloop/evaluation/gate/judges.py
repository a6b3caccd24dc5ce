"""What the gate needs of a judge, and the judge that is a second reward model."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, Protocol, Self

from tutorloop.evaluation.assessment import ASSESSMENT_FILE, Assessment
from tutorloop.records import ReplyInput, Strict
from tutorloop.reward.perturbations import FAULTS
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

    @property
    def failed_probes(self) -> Sequence[str] | None:
        """None where it has yet to take them."""

    def compare(self, pairs: Sequence[Pair]) -> list[Preference | None]:
        """None where the judge gave no answer. Identical replies tie."""


def wins(first: float, second: float) -> float:
    return 0.5 if first == second else float(first > second)


class RewardJudge:
    def __init__(
        self, open_scorer: Callable[[], Scorer], description: str, failed_probes: Sequence[str] | None = None
    ) -> None:
        self._open_scorer = open_scorer
        self.description, self.failed_probes = description, failed_probes

    @classmethod
    def of(cls, folder: Path, description: str, pass_rate: float) -> Self:
        """It answers for the probes that it took when it was trained, if it took all that there now are."""
        taken = Assessment.load(folder) if (folder / ASSESSMENT_FILE).exists() else None
        failures = taken.failures(pass_rate, examples=False) if taken else []
        is_known = failures or (taken and set(taken.probes) >= set(FAULTS))
        return cls(lambda: Scorer(folder), description, failures if is_known else None)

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
