"""Playing episodes: the policy speaks, and an environment rewards it and may answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from torch import nn

from tutorloop.modeling.packing import Tokens
from tutorloop.modeling.rendering import Renderer
from tutorloop.modeling.sampling import SamplingRequest, sample
from tutorloop.records import SkillInput
from tutorloop.records.base import digest
from tutorloop.reward.scoring import Scorer
from tutorloop.skills.examples import Example
from tutorloop.training.settings import PpoSettings
from tutorloop.training.tracking import Table, prompt_cell


@dataclass(frozen=True)
class Response:
    score: float
    next_input: SkillInput | None = None
    """None ends the episode."""


Environment = Callable[[Sequence[Example]], list[Response]]
"""Answers a batch of the policy's outputs. It gets text, never token ids."""


def single_turn(reward: Path) -> Environment:
    scorer = Scorer(reward)

    def respond(examples: Sequence[Example]) -> list[Response]:
        """A reply that the reward model cannot read does worse than any other to its prompt."""
        scored = list(zip(examples, scorer.score_sampled(examples), strict=True))

        def worst(given: SkillInput) -> float:
            return min(
                (own for other, own in scored if own is not None and other.input == given), default=0.0
            )

        return [Response(worst(example.input) - 1 if score is None else score) for example, score in scored]

    return respond


@dataclass(frozen=True)
class Move:
    """One turn of the policy, with its own prompt: a template may rewrite the history each turn."""

    tokens: Tokens
    """The reply holds the ids that were sampled, never its text tokenised again."""
    said: Example
    finished: bool
    sampler_log_probs: list[float]
    score: float
    """The environment's, less the penalty for a reply that did not end or that holds reasoning."""


Episode = list[Move]


def play(
    policy: nn.Module,
    renderer: Renderer,
    environment: Environment,
    starts: Sequence[tuple[SkillInput, str]],
    settings: PpoSettings,
) -> list[Episode]:
    """An episode for each first input and its seed, all played side by side."""
    episodes: list[Episode] = [[] for _ in starts]
    waiting = {number: given for number, (given, _) in enumerate(starts)}
    while waiting:
        draws = [
            SamplingRequest(
                renderer.prompt(given, settings.max_new_tokens),
                settings.max_new_tokens,
                settings.temperature,
                seed=int(digest(starts[number][1], len(episodes[number])), 16),
            )
            for number, given in waiting.items()
        ]
        samples = sample(policy, draws, renderer.stop_ids)
        said = [
            Example(given, renderer.text(s.ids)) for given, s in zip(waiting.values(), samples, strict=True)
        ]
        turn = list(zip(waiting, draws, samples, said, environment(said), strict=True))
        waiting = {}
        for number, draw, drawn, example, response in turn:
            # The environment sees no reasoning, so the policy could otherwise learn to write it for free.
            is_whole = drawn.finished and not renderer.has_reasoning(drawn.ids)
            score = response.score - (0 if is_whole else settings.unfinished_penalty)
            tokens = Tokens(draw.prompt, tuple(drawn.ids))
            episodes[number].append(Move(tokens, example, drawn.finished, drawn.log_probs, score))
            if response.next_input:
                waiting[number] = response.next_input
    return episodes


def replies_table(episodes: Sequence[Episode]) -> Table:
    return [
        {"prompt": prompt_cell(move.said.input), "reply": move.said.output, "score": move.score}
        for episode in episodes
        for move in episode
    ]
