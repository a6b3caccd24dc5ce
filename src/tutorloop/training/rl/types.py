"""The nouns of reinforcement learning. This module loads without torch."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from tutorloop.records import SkillInput
from tutorloop.skills.examples import Example

if TYPE_CHECKING:
    from tutorloop.modeling.packing import Tokens


@dataclass(frozen=True)
class StepResult:
    """An environment's answer to one output. The turn earns `reward + shape(score)`."""

    next_input: SkillInput | None = None
    """None ends the episode."""
    reward: float = 0.0
    """What the environment itself pays."""
    shape: Callable[[float], float] = float
    """Applied to the weighted score that the recipe's `rewards` give the output."""


class Environment(Protocol):
    """One episode, which holds its own state. It exchanges text with the policy, never token ids."""

    def first_input(self) -> SkillInput: ...

    def step(self, output: str) -> StepResult: ...


EnvironmentFactory = Callable[[], Environment]
"""Starts an episode of one prompt. It is pickled, to reach the other ranks."""


@dataclass(frozen=True)
class Transition:
    """One turn of the policy. It has its own prompt, since a template may rewrite the history each turn."""

    example: Example
    tokens: "Tokens"
    """The reply holds the ids that were sampled, never its text tokenised again."""
    sampler_log_probs: list[float]
    finished: bool
    has_reasoning: bool
    result: StepResult
    scores: dict[str, float] = field(default_factory=dict)
    """By source of reward, before weighting. Scoring fills this in, and `reward`."""
    reward: float = 0.0


@dataclass(frozen=True)
class Trajectory:
    """The turns of one episode."""

    transitions: tuple[Transition, ...]

    @property
    def reward(self) -> float:
        return sum(transition.reward for transition in self.transitions)

    @property
    def length(self) -> int:
        """The number of tokens that the policy wrote."""
        return sum(len(transition.tokens.reply) for transition in self.transitions)
