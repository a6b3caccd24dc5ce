"""Trying what a run needs from outside before it trains, since much of it is first used at the end.

A trial is called before each piece of work, and is made only the first time. So a command that has no work
left needs no server. Models on disk and the registry's writes are tried as the stages are planned.
"""

from collections.abc import Callable
from functools import cache, partial

from tutorloop.evaluation.gate.judges import Pair
from tutorloop.evaluation.gate.llm_judge import LlmJudge
from tutorloop.modeling.loading import check_weights
from tutorloop.modeling.rendering import Renderer
from tutorloop.pipelines.models import is_endpoint, open_client, short_name
from tutorloop.pipelines.plan import Plan
from tutorloop.pipelines.recipe import GATE, AnyRecipe
from tutorloop.pipelines.stages.judge import reply_rubric
from tutorloop.records import ReplyInput, Turn, UserError
from tutorloop.records.errors import located
from tutorloop.records.progress import say
from tutorloop.registry import Location, Registry
from tutorloop.reward.judge import PROMPT_TOKENS, JudgeScorer, RatingPrompts
from tutorloop.skills.asking import uninterrupted
from tutorloop.skills.client import Client, Request
from tutorloop.skills.examples import Example

_PAIR = Pair(
    ReplyInput(turns=(Turn(role="student", content="Is 6 × 7 equal to 13?"),)),
    "How did you get 13?",
    "No.",
)


Trial = Callable[[], None]


def stages_trial(plan: Plan, only: str | None = None) -> Trial:
    """For the stages that are still to run at its first call."""
    return cache(partial(_try_stages, plan, only))


def judge_trial(model: str | None, registry: Location) -> Trial:
    """For `--judge`. One that is on disk was checked as it was chosen."""
    if model and is_endpoint(model):
        return cache(partial(_try, _compare, "--judge", model, registry))
    return lambda: None


def _try_stages(plan: Plan, only: str | None) -> None:
    """Each endpoint gets a request of the kind that it will get."""
    stages = [name for name in plan.stages if name not in plan.done and only in (None, name)]
    tried = set()
    for name in stages:
        for key, place in plan.stages[name].models.items():
            trial = _compare if key == "gate.judge" else _rate if key.endswith(".judge") else _speak
            if isinstance(place, str) and (trial, place) not in tried:
                tried.add((trial, place))
                _try(trial, key, place, plan.recipe.registry)
    if GATE in stages:
        with located("the gate's baseline"):
            _open_baseline(plan.recipe)


def _try(trial: Callable[[Client], None], key: str, endpoint: str, registry: Location) -> None:
    say(f"{key}: trying {short_name(endpoint)}")
    with located(key):
        trial(open_client(endpoint, registry))


def _compare(client: Client) -> None:
    if LlmJudge(lambda: client, "", reply_rubric(None), PROMPT_TOKENS).compare([_PAIR]) == [None]:
        raise UserError("it gave no verdict in JSON on a trial pair of replies; choose another judge")


def _rate(client: Client) -> None:
    prompts = RatingPrompts({"reply": reply_rubric(None)}, PROMPT_TOKENS)
    JudgeScorer(client, prompts).score([Example(_PAIR.input, _PAIR.first)])


def _speak(client: Client) -> None:
    uninterrupted(
        client, Request(client.prompting.render(_PAIR.input), max_tokens=16, temperature=0.7, seed=0)
    )


def _open_baseline(recipe: AnyRecipe) -> None:
    """With no `production`, it is the recipe's own model."""
    if version := Registry(recipe.registry).production(recipe.name):
        check_weights(version.folder)
        Renderer.load(version.folder)
