"""Collecting trajectories from a sampler and environments, and scoring them."""

from collections.abc import Sequence
from dataclasses import replace

from tutorloop.modeling.packing import Tokens
from tutorloop.modeling.rendering import Renderer
from tutorloop.modeling.sampling import Sampler, SamplingRequest
from tutorloop.records.base import digest
from tutorloop.reward.sources import Reward
from tutorloop.skills.examples import Example
from tutorloop.training.rl.types import Environment, Trajectory, Transition
from tutorloop.training.settings import RlSettings
from tutorloop.training.tracking import Table, prompt_cell


def collect(
    sampler: Sampler, renderer: Renderer, episodes: Sequence[tuple[Environment, str]], settings: RlSettings
) -> list[Trajectory]:
    """A trajectory for each environment and its seed. Each turn of all of them is sampled as one batch."""
    transitions: list[list[Transition]] = [[] for _ in episodes]
    waiting = {number: environment.first_input() for number, (environment, _) in enumerate(episodes)}
    while waiting:
        requests = [
            SamplingRequest(
                renderer.prompt(given, settings.max_new_tokens),
                settings.max_new_tokens,
                settings.temperature,
                seed=int(digest(episodes[number][1], len(transitions[number])), 16),
            )
            for number, given in waiting.items()
        ]
        asked, waiting = waiting, {}
        for (number, given), request, sample in zip(asked.items(), requests, sampler(requests), strict=True):
            output = renderer.text(sample.ids)
            result = episodes[number][0].step(output)
            transitions[number].append(
                Transition(
                    Example(given, output),
                    Tokens(request.prompt, tuple(sample.ids)),
                    sample.log_probs,
                    sample.finished,
                    renderer.has_reasoning(sample.ids),
                    result,
                )
            )
            if result.next_input:
                waiting[number] = result.next_input
    return [Trajectory(tuple(turns)) for turns in transitions]


def score(trajectories: Sequence[Trajectory], rewards: Sequence[Reward], penalty: float) -> list[Trajectory]:
    """The same trajectories with their rewards. Each source is called once, on all of their turns.

    `penalty` is taken off a reply that did not end. It is also taken off one that holds reasoning, which
    no reward reads, so the policy could otherwise learn to write it for free.
    """
    examples = [transition.example for trajectory in trajectories for transition in trajectory.transitions]
    columns = [iter(_scores(reward, examples)) for reward in rewards]

    def scored(transition: Transition) -> Transition:
        scores = {reward.name: next(column) for reward, column in zip(rewards, columns, strict=True)}
        weighted = sum(reward.weight * scores[reward.name] for reward in rewards)
        earned = transition.result.reward + transition.result.shape(weighted)
        is_whole = transition.finished and not transition.has_reasoning
        return replace(transition, scores=scores, reward=earned - (0 if is_whole else penalty))

    return [Trajectory(tuple(map(scored, trajectory.transitions))) for trajectory in trajectories]


def _scores(reward: Reward, examples: Sequence[Example]) -> list[float]:
    """A reply that is too long for the source scores 1 worse than the worst other reply to its prompt.

    Under a negative weight, a higher score is worse.
    """
    pairs = list(zip(examples, reward.source(examples) if examples else [], strict=True))

    def worse_than_all(example: Example) -> float:
        rivals = [value for other, value in pairs if value is not None and other.input == example.input]
        return max(rivals, default=0.0) + 1 if reward.weight < 0 else min(rivals, default=0.0) - 1

    return [worse_than_all(example) if value is None else value for example, value in pairs]


def replies_table(trajectories: Sequence[Trajectory]) -> Table:
    return [
        {"prompt": prompt_cell(turn.example.input), "reply": turn.example.output, "score": turn.reward}
        for trajectory in trajectories
        for turn in trajectory.transitions
    ]
