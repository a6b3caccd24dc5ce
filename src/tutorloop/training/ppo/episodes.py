"""Playing episodes: the policy speaks, and an environment rewards it and may answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from torch import nn

from tutorloop.modeling.encoding import Encoder
from tutorloop.modeling.packing import Tokens
from tutorloop.modeling.sampling import Draw, sample
from tutorloop.records import SkillInput
from tutorloop.records.base import digest
from tutorloop.reward.scoring import Scorer
from tutorloop.skills.examples import Example
from tutorloop.training.settings import PpoSettings


@dataclass(frozen=True)
class Response:
    score: float
    next_input: SkillInput | None = None
    """None ends the episode."""


Environment = Callable[[Sequence[Example]], list[Response]]
"""Answers a batch of the policy's outputs. It gets text, never token ids."""


def single_turn(scorer: Scorer) -> Environment:
    def respond(examples: Sequence[Example]) -> list[Response]:
        """A reply that the reward model cannot read does worse than any that it can."""
        scores = scorer.score_sampled(examples)
        floor = min((score for score in scores if score is not None), default=0.0) - 1
        return [Response(floor if score is None else score) for score in scores]

    return respond


@dataclass(frozen=True)
class Move:
    """One turn of the policy, with its own prompt: a template may rewrite the history each turn."""

    tokens: Tokens
    """The reply holds the ids that were sampled, never its text tokenised again."""
    text: str
    finished: bool
    sampler_log_probs: list[float]
    score: float
    """The environment's, less the penalty for a reply that did not end."""


Episode = list[Move]


def play(
    policy: nn.Module,
    encoder: Encoder,
    environment: Environment,
    starts: Sequence[tuple[SkillInput, str]],
    settings: PpoSettings,
) -> list[Episode]:
    """An episode for each first input and its seed, all played side by side."""
    episodes: list[Episode] = [[] for _ in starts]
    waiting = {number: given for number, (given, _) in enumerate(starts)}
    while waiting:
        draws = [
            Draw(
                encoder.prompt(given, settings.max_new_tokens),
                settings.max_new_tokens,
                settings.temperature,
                seed=int(digest(starts[number][1], len(episodes[number])), 16),
            )
            for number, given in waiting.items()
        ]
        samples = sample(policy, draws, encoder.stop_ids)
        said = [
            Example(given, encoder.text(s.ids)) for given, s in zip(waiting.values(), samples, strict=True)
        ]
        turn = list(zip(waiting, draws, samples, said, environment(said), strict=True))
        waiting = {}
        for number, draw, drawn, example, response in turn:
            score = response.score - (0 if drawn.finished else settings.unfinished_penalty)
            tokens = Tokens(draw.prompt, tuple(drawn.ids))
            episodes[number].append(Move(tokens, example.output, drawn.finished, drawn.log_probs, score))
            if response.next_input:
                waiting[number] = response.next_input
    return episodes
