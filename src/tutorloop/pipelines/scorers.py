"""What REWARD means in `tutorloop score`. Torch is imported only for a model in this process."""

from collections.abc import Mapping
from pathlib import Path

from tutorloop.pipelines.models import in_registry, is_endpoint, model_folder, open_client
from tutorloop.records import SkillName, UserError
from tutorloop.records.base import digest
from tutorloop.records.errors import located
from tutorloop.records.files import folder_hashes, shipped
from tutorloop.records.rubric import Rubric, read_rubrics
from tutorloop.reward.comparisons import dimension_name
from tutorloop.reward.function import FunctionScorer
from tutorloop.reward.judge import PROMPT_TOKENS, JudgeScorer, RatingPrompts
from tutorloop.reward.sources import BaseScorer
from tutorloop.reward.user_code import UserCode
from tutorloop.reward.weights import NO_CHECKS, WEIGHTS_FILE, Weights


def is_reward_folder(folder: Path) -> bool:
    """Whether a `reward` stage wrote it, even if a file has since been lost."""
    from tutorloop.reward.model import CONFIG_FILE, HEADS_FILE

    return any((folder / name).exists() for name in (CONFIG_FILE, HEADS_FILE, WEIGHTS_FILE))


def is_function(reward: str) -> bool:
    return (".py:" in reward or reward.endswith(".py")) and not Path(reward).is_dir()


def is_reward(model: str) -> bool:
    """Whether `open_reward` takes it. Any other MODEL is a language model."""
    from transformers import AutoConfig

    from tutorloop.modeling.loading import loading

    if is_endpoint(model) or in_registry(model):
        return False
    if is_function(model) or is_reward_folder(folder := model_folder(model)):
        return True
    with loading(folder):
        architectures = AutoConfig.from_pretrained(folder).architectures or ()
    return any(name.endswith("ForSequenceClassification") for name in architectures)


def reward_identity(reward: str) -> str:
    """A digest of what decides its scores. It is checked, and no model is loaded."""
    from tutorloop.reward.classifier import ClassifierFormat
    from tutorloop.reward.model import Heads

    if is_function(reward):
        return UserCode.read(reward).digest
    if is_reward_folder(folder := model_folder(reward)):
        Heads.load(folder)
    else:
        ClassifierFormat(folder, None)
    return digest(folder_hashes(folder))


def open_reward(reward: str, weights: Mapping[str, str], checks: bool, label: str | None) -> BaseScorer:
    """A run's reward folder, a classifier, or FILE.py:NAME."""
    if is_endpoint(reward):
        raise UserError("an endpoint can only rate by the rubric; add --judge")
    if is_function(reward):
        _refuse("a function", weight=weights, label=label)
        return FunctionScorer(UserCode.read(reward))
    if is_reward_folder(folder := model_folder(reward)):
        from tutorloop.reward.scoring import Scorer

        _refuse("a run's reward model", label=label)
        return Scorer(folder, weights if checks else {**weights, **NO_CHECKS})
    from tutorloop.reward.classifier import ClassifierScorer

    _refuse("a classifier", weight=weights)
    return ClassifierScorer(folder, label)


def open_judge(model: str, rubrics: Path | None, weights: Mapping[str, str]) -> JudgeScorer:
    written = read_rubrics(rubrics or shipped("reward"))
    with located("weight"):
        weighted = _reweighted(written, weights)
    client, limit = open_client(model), PROMPT_TOKENS
    if not is_endpoint(model):
        from tutorloop.modeling.rendering import Renderer

        limit = prompt_limit(Renderer.load(model_folder(model)).context, limit)
    return JudgeScorer(client, RatingPrompts(weighted, limit))


def prompt_limit(context: int, asked: int) -> int:
    """A judge in this process keeps a quarter of its context for the answer."""
    return min(asked, context * 3 // 4)


def _reweighted(rubrics: dict[SkillName, Rubric], changes: Mapping[str, str]) -> dict[SkillName, Rubric]:
    if terms := changes.keys() & Weights.model_fields.keys():
        raise UserError(f"a judge has no term {min(terms)!r}; name a dimension of the rubric")
    weights = Weights.of(rubrics).changed(changes).dimensions
    return {
        skill: Rubric(
            skill=skill,
            dimensions={
                name: dimension.model_copy(update={"weight": weights[dimension_name(skill, name)]})
                for name, dimension in rubric.dimensions.items()
            },
        )
        for skill, rubric in rubrics.items()
    }


def _refuse(kind: str, **options: object) -> None:
    for option, value in options.items():
        if value:
            raise UserError(f"--{option} does not apply to {kind}; leave it out")
