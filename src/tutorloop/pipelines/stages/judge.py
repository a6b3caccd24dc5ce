"""Choosing the gate's judge, and refusing one that would not be independent."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tutorloop.evaluation.gate.judges import Judge, RewardJudge
from tutorloop.evaluation.gate.llm_judge import LlmJudge, judge_templates
from tutorloop.evaluation.gate.settings import GateSettings
from tutorloop.evaluation.gate.standing import published_weights, weights_of
from tutorloop.modeling.loading import check_weights
from tutorloop.modeling.rendering import Renderer
from tutorloop.pipelines.models import is_endpoint, model_folder, open_client, short_name
from tutorloop.pipelines.stages.base import Base, Context
from tutorloop.records import Ranking, UserError
from tutorloop.records.base import digest
from tutorloop.records.errors import located
from tutorloop.records.files import shipped
from tutorloop.records.rubric import Rubric, read_rubrics
from tutorloop.registry import Registry
from tutorloop.reward.scoring import Scorer
from tutorloop.training.reward.data import without
from tutorloop.training.settings import RewardSettings


@dataclass(frozen=True)
class ChosenJudge:
    make: Callable[[], Judge]
    rubric: Rubric
    identity: str
    """A digest of all that decides its answers, the `judge` stage aside."""
    backbone: Base | None = None
    """Of a second reward model, which the `judge` stage trains."""
    model: Path | str | None = None
    """An LLM judge's folder, or its endpoint."""


def choose_judge(context: Context, settings: GateSettings, trained: RewardSettings | None) -> ChosenJudge:
    """Refuses a judge that is the tutor, or the reward that PPO optimises."""
    section = trained or context.recipe.reward
    rubrics = (section.rubrics if section else None) or shipped("reward")
    if (rubric := read_rubrics(rubrics).get("reply")) is None:
        raise UserError(f"{rubrics}: the gate needs the rubric for replies; `tutorloop init` copies one")
    if trained:
        return _reward_judge(context, trained, rubric)
    with located("gate.judge"):
        return _llm_judge(context, str(settings.judge), rubric, settings.judge_prompt_tokens)


def _reward_judge(context: Context, settings: RewardSettings, rubric: Rubric) -> ChosenJudge:
    recipe, backbone = context.recipe, context.backbone("judge", settings)

    def rankings(section: RewardSettings) -> set[str]:
        records = [
            r for name in section.sources for r in context.data[name].records if isinstance(r, Ranking)
        ]
        with located("judge"):
            kept = without(records, section.exclude)
        return {digest(r.id, r.judgements) for r in kept if r.judgements and r.split == "train"}

    same_backbone = context.reward and weights_of(context.reward.hashes) == weights_of(backbone.hashes)
    if (
        recipe.reward
        and same_backbone
        and 2 * len(rankings(recipe.reward) & rankings(settings)) > len(rankings(settings))
    ):
        raise UserError(
            "judge: it has the backbone and most of the rankings of `reward`, so it would like whatever "
            "PPO learns to exploit; change judge.backbone or judge.sources"
        )
    name = short_name(settings.backbone or recipe.model)
    description = f"a reward model on {name}, from {', '.join(settings.sources)}"
    return ChosenJudge(
        lambda: RewardJudge(lambda: Scorer(context.folder.path / "judge"), description),
        rubric,
        digest(rubric),
        backbone,
    )


def _llm_judge(context: Context, model: str, rubric: Rubric, prompt_tokens: int) -> ChosenJudge:
    recipe = context.recipe
    named = model.partition("#")[2] if is_endpoint(model) else model
    own = UserError("this is the tutor's own model, which would favour its own replies; choose another")
    if named == recipe.model or named.startswith(f"{recipe.name}@"):
        raise own
    if is_endpoint(model):
        open_client(model)  # Checks the address now.
        source = identity = model
    else:
        folder = model_folder(model, recipe.registry)
        check_weights(folder)
        judge = Base(folder, Renderer.load(folder))
        trained = [(context.folder.path / stage).resolve() for stage in recipe.sources()]
        if folder.resolve() in trained or weights_of(judge.hashes) in _own(context):
            raise own
        source, identity = str(folder), judge.digest
    return ChosenJudge(
        lambda: LlmJudge(
            lambda: open_client(source), f"{short_name(model)}, in both orders", rubric, prompt_tokens
        ),
        rubric,
        digest(identity, rubric, judge_templates()),
        model=model if is_endpoint(model) else Path(source),
    )


def _own(context: Context) -> set[str]:
    """The weights of the base model, and of the versions that have an alias."""
    name, registry = context.recipe.name, Registry(context.recipe.registry)
    index = registry.indexes().get(name)
    versions = index.aliases.values() if index else ()
    return {weights_of(context.policy.hashes), *(published_weights(registry, name, n) for n in versions)}
