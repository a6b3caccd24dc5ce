"""A user's function as a reward: a list of examples in, a number for each out."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from typing_extensions import override

from tutorloop.reward.sources import BaseScorer, Score
from tutorloop.reward.user_code import UserCode, number
from tutorloop.skills.examples import Example


class FunctionScorer(BaseScorer):
    def __init__(self, code: UserCode) -> None:
        self._code, self._function = code, code.load()

    @override
    def encode(self, example: Example) -> Example:
        return example

    @override
    def score(
        self, examples: Sequence[Example], advance: Callable[[int], None] = lambda count: None
    ) -> list[Score]:
        with self._code.running():
            returned = self._function(list(examples))
            if not isinstance(returned, Iterable) or isinstance(returned, str | bytes | Mapping | set):
                raise TypeError(f"it returned {type(returned).__name__}, not a list of numbers")
            scores = [number(value, f"score {place}") for place, value in enumerate(returned, 1)]
            if len(scores) != len(examples):
                raise ValueError(f"it returned {len(scores)} scores for {len(examples)} examples")
        advance(len(examples))
        return [Score(score, {}) for score in scores]
