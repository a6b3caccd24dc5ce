"""The rewards of a stage of reinforcement learning, checked before anything is loaded."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from transformers import AutoModel, AutoModelForSequenceClassification

from tutorloop.modeling.endpoint import EndpointClient
from tutorloop.modeling.loading import check_weights
from tutorloop.modeling.rendering import Renderer
from tutorloop.pipelines.folder import MANIFEST_FILE, METRICS_FILE
from tutorloop.pipelines.models import is_endpoint, model_folder, open_client, pinned
from tutorloop.pipelines.recipe import JUDGE, REWARD
from tutorloop.pipelines.scorers import is_reward_folder, prompt_limit
from tutorloop.pipelines.stages.base import Context
from tutorloop.records import SkillInput, UserError
from tutorloop.records.base import digest
from tutorloop.records.errors import located
from tutorloop.records.files import folder_hashes
from tutorloop.records.rubric import read_rubrics
from tutorloop.reward.classifier import ClassifierFormat, ClassifierScorer
from tutorloop.reward.function import FunctionScorer
from tutorloop.reward.judge import PROMPT_TOKENS, JudgeScorer, RatingPrompts, rating_templates
from tutorloop.reward.model import Heads
from tutorloop.reward.scoring import Scorer
from tutorloop.reward.sources import BaseScorer, Reward
from tutorloop.reward.user_code import UserCode
from tutorloop.reward.weights import Weights
from tutorloop.skills.examples import Example
from tutorloop.skills.prompts import Message, TooLongError
from tutorloop.training.memory import Shape
from tutorloop.training.settings import RewardEntry, RlSettings

_NOT_THE_MODEL = {MANIFEST_FILE, METRICS_FILE, "assessment.json", "predictions.json"}


@dataclass(frozen=True)
class PlannedRewards:
    open: Callable[[], Sequence[Reward]]
    """Loads them, on any rank, once the stages in `after` are finished."""
    after: tuple[str, ...] = ()
    inputs: Mapping[str, str] = field(default_factory=dict)
    """Digests of all else that decides their scores."""
    models: Mapping[str, Path | str] = field(default_factory=dict)
    """The files, folders and endpoints outside the run that they need, by the recipe's key."""
    readers: Sequence[Renderer] = ()
    """A prompt is used only if each of these has room for it and a reply."""
    weights: int = 0
    """How many their models have, for the estimate of memory."""
    has_room: Callable[[SkillInput, int], bool] = lambda given, reply_tokens: True
    """Like `readers`, for the classifiers and judges, which have other formats."""
    functions: Sequence[Reward] = ()
    """The entries that load no model, and so can be tried before any stage starts."""


@dataclass(frozen=True)
class _Source:
    """One entry, checked."""

    open: Callable[[], BaseScorer]
    """It is pickled, to reach the other ranks."""
    identity: str | None = None
    """A digest of all that decides its scores. A stage's is that stage's result."""
    places: Mapping[str, Path | str] = field(default_factory=dict)
    """By the entry's key."""
    weights: int = 0
    reader: Renderer | None = None
    encode: Callable[[Example, int], object] = lambda example, spare_tokens: None


def plan_rewards(
    context: Context, stage: str, settings: RlSettings, scored_in: str | None = None
) -> PlannedRewards:
    """`scored_in` is the stage that will call them, if that is not the one whose rewards they are."""
    ratings = context.folder.ratings(scored_in or stage)
    sources, openers = [], []
    inputs: dict[str, str] = {}
    models: dict[str, Path | str] = {}
    for number, entry in enumerate(settings.rewards):
        key = f"{stage}.rewards.{number}"
        where = f"{key} ({entry.logged_as})"
        with located(where):
            source = _source(context, entry, settings, ratings)
        sources.append(source)
        openers.append(partial(_open, where, entry, source.open))
        models |= {f"{key}.{name}": place for name, place in source.places.items()}
        if source.identity:
            inputs[f"rewards.{entry.logged_as}"] = source.identity

    def has_room(given: SkillInput, reply_tokens: int) -> bool:
        try:
            for source in sources:
                source.encode(Example(given, ""), reply_tokens)
        except TooLongError:
            return False
        return True

    return PlannedRewards(
        partial(_open_all, openers),
        after=(REWARD,) if settings.uses_reward_stage else (),
        inputs=inputs,
        models=models,
        readers=[source.reader for source in sources if source.reader],
        weights=sum(source.weights for source in sources),
        has_room=has_room,
        functions=[
            opener() for entry, opener in zip(settings.rewards, openers, strict=True) if entry.function
        ],
    )


def folder_of(context: Context, model: str) -> Path:
    """With an alias pinned."""
    recipe = context.recipe
    return model_folder(pinned(model, context.folder, recipe.registry), recipe.registry)


def _source(context: Context, entry: RewardEntry, settings: RlSettings, ratings: Path) -> _Source:
    if entry.function:
        code = UserCode.read(entry.function)
        return _Source(partial(FunctionScorer, code), code.digest, {"function": code.path})
    if not (model := entry.model or entry.judge):
        assert context.reward
        return _Source(
            partial(Scorer, context.folder.path / REWARD),
            weights=context.reward_shape(REWARD, context.reward).weights,
            reader=context.reward.renderer,
        )
    written = [(context.folder.path / name).resolve() for name in (*context.recipe.sources(), JUDGE)]
    if Path(model).resolve() in written:
        raise UserError(
            f"this run writes {model}; use another run's, or {{stage: reward}} for this recipe's reward model"
        )
    if entry.judge:
        return _judge(context, entry, model, settings, ratings)
    if is_endpoint(model):
        raise UserError("an endpoint can only rate by the rubric; write `judge` in place of `model`")
    folder = folder_of(context, model)
    return _reward_model(folder, entry, settings) if is_reward_folder(folder) else _classifier(folder, entry)


def _reward_model(folder: Path, entry: RewardEntry, settings: RlSettings) -> _Source:
    if entry.label is not None:
        raise UserError("a run's reward model has no labels; remove `label`")
    if missing := set(settings.skills) - set(Heads.load(folder).description.skills):
        raise UserError(f"{folder} learned from no {min(missing)} rankings; choose another model")
    Weights.load(folder)
    check_weights(folder, AutoModel)
    return _Source(
        partial(Scorer, folder),
        _model_digest(folder),
        {"model": folder},
        Shape.of(folder, speaks=False).weights,
        reader=Renderer.load(folder),
    )


def _classifier(folder: Path, entry: RewardEntry) -> _Source:
    form = ClassifierFormat(folder, entry.label)
    check_weights(folder, AutoModelForSequenceClassification)
    return _Source(
        partial(ClassifierScorer, folder, entry.label),
        digest(_model_digest(folder), form.column, form.prompting),
        {"model": folder},
        Shape.of(folder, speaks=False).weights,
        encode=form.inputs,
    )


def _judge(context: Context, entry: RewardEntry, model: str, settings: RlSettings, ratings: Path) -> _Source:
    limit, rubrics = entry.prompt_tokens or PROMPT_TOKENS, context.rubrics(entry.rubrics or settings.rubrics)
    length: Callable[[list[Message]], int]
    place: Path | str
    if is_endpoint(model):
        # With the model's name, which the recipe may leave out: the server could later hold another.
        client = EndpointClient(model)
        place = identity = f"{client.url}#{client.model}{client.query}"
        weights, length = 0, client.length
    else:
        folder = folder_of(context, model)
        check_weights(folder)
        renderer = Renderer.load(folder)
        place, identity, weights = folder, _model_digest(folder), Shape.of(folder).weights
        limit, length = prompt_limit(renderer.context, limit), lambda said: len(renderer.messages(said))
    prompts = RatingPrompts(read_rubrics(rubrics), limit)
    used = [prompts.rubric(skill) for skill in settings.skills]
    return _Source(
        partial(_open_judge, str(place), prompts, ratings / digest(identity)),
        digest(identity, used, limit, rating_templates()),
        {"judge": place} | ({"rubrics": entry.rubrics} if entry.rubrics else {}),
        weights,
        encode=partial(prompts.messages, length),
    )


def _model_digest(folder: Path) -> str:
    return digest(
        {name: found for name, found in folder_hashes(folder).items() if name not in _NOT_THE_MODEL}
    )


def _open_judge(model: str, prompts: RatingPrompts, saved: Path) -> JudgeScorer:
    return JudgeScorer(open_client(model), prompts, saved)


def _open_all(openers: Sequence[Callable[[], Reward]]) -> list[Reward]:
    return [open_reward() for open_reward in openers]


def _open(where: str, entry: RewardEntry, open_scorer: Callable[[], BaseScorer]) -> Reward:
    with located(where):
        scorer = open_scorer()

    def source(examples: Sequence[Example]) -> list[float | None]:
        with located(where):
            return scorer.score_sampled(examples)

    return Reward(entry.logged_as, entry.weight, source)
