"""A recipe's `environment`: a user's code, with its answers checked and its turns bounded."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast, get_args

from tutorloop.records import SkillInput
from tutorloop.records.errors import located
from tutorloop.reward.user_code import UserCode, number
from tutorloop.training.rl.types import StepResult

_INPUT_TYPES = get_args(SkillInput)[0]


class UserEnvironment:
    """A fault in the user's code is an error that names `key`, the recipe's, and the file and line."""

    def __init__(self, key: str, code: UserCode, max_turns: int, given: SkillInput) -> None:
        self._key, self._code, self._turns_left = key, code, max_turns
        start = code.load()
        with self._running():
            self._environment = start(given)
            for method in ("first_input", "step"):
                if not hasattr(self._environment, method):
                    raise TypeError(f"it returned no Environment: there is no method `{method}`")

    def first_input(self) -> SkillInput:
        with self._running():
            return _checked(self._environment.first_input(), "first_input()")

    def step(self, output: str) -> StepResult:
        self._turns_left -= 1
        with self._running():
            result = self._environment.step(output)
            if not isinstance(result, StepResult):
                raise TypeError(f"step() returned {type(result).__name__}, not a StepResult")
            following = None if result.next_input is None else _checked(result.next_input, "next_input")
            reward = number(result.reward, "the step's reward")

        def shape(score: float) -> float:
            with self._running():
                return number(result.shape(score), "the shaped score")

        return StepResult(following if self._turns_left else None, reward, shape)

    @contextmanager
    def _running(self) -> Iterator[None]:
        with located(self._key), self._code.running():
            yield


def _checked(given: object, what: str) -> SkillInput:
    if not isinstance(given, _INPUT_TYPES):
        raise TypeError(f"{what} gave {type(given).__name__}, not a skill's input such as a ReplyInput")
    return cast(SkillInput, given)
