"""What `--judge` means for MathTutorBench."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tutorloop.evaluation.gate.judges import Pair, wins
from tutorloop.evaluation.gate.settings import GateSettings
from tutorloop.evaluation.mathtutorbench.items import Item
from tutorloop.evaluation.mathtutorbench.reward_model import PedagogicalRewardModel, is_benchmarks_own
from tutorloop.evaluation.mathtutorbench.tasks import render
from tutorloop.pipelines.contestants import Contestant
from tutorloop.pipelines.evaluate import independent_judge
from tutorloop.pipelines.models import model_folder, resolved_name
from tutorloop.pipelines.scorers import is_reward, open_reward, reward_identity
from tutorloop.pipelines.stages.judge import reply_rubric
from tutorloop.records.base import digest
from tutorloop.records.files import folder_hashes
from tutorloop.registry import Location
from tutorloop.skills.examples import Example

Replies = Sequence[tuple[Item, str]]


@dataclass(frozen=True)
class BenchmarkJudge:
    name: str
    identity: str
    """A digest of all that decides its answers."""
    wins: Callable[[Replies], list[float | None]]
    """Each reply's share of a win over the teacher's, or None. The first call loads the model."""
    is_benchmarks_own: bool = False


def benchmark_judge(
    model: str, rubrics: Path | None, registry: Location, contestants: Sequence[Contestant]
) -> BenchmarkJudge:
    name = resolved_name(model, registry)
    if is_benchmarks_own(model):
        folder = model_folder(model)
        reward_model = cache(lambda: PedagogicalRewardModel(folder))
        identity = digest(folder_hashes(folder), render("reward_instruction"))
        return BenchmarkJudge(name, identity, lambda replies: reward_model().wins(replies), True)
    if is_reward(model):
        return BenchmarkJudge(name, reward_identity(model), _by_scores(model))
    rubric, prompt_tokens = reply_rubric(rubrics), GateSettings().judge_prompt_tokens
    chosen = independent_judge(model, registry, rubric, prompt_tokens, contestants)
    judge = chosen.make()

    def by_comparing(replies: Replies) -> list[float | None]:
        pairs = [Pair(item.reply_input(), reply, item.teacher_reply) for item, reply in replies]
        return [preference.won if preference else None for preference in judge.compare(pairs)]

    return BenchmarkJudge(name, chosen.identity, by_comparing)


def _by_scores(reward: str) -> Callable[[Replies], list[float | None]]:
    scorer = cache(lambda: open_reward(reward, {}, checks=True, label=None))

    def won(item: Item, reply: str) -> float | None:
        # A text is scored once, so that rounding cannot split identical replies.
        given, texts = item.reply_input(), dict.fromkeys((reply, item.teacher_reply))
        scores = scorer().score_sampled([Example(given, text) for text in texts])
        first, second = scores[0], scores[-1]
        return None if first is None or second is None else wins(first, second)

    return lambda replies: [won(item, reply) for item, reply in replies]
