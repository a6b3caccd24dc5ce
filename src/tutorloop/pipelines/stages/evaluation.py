"""The evaluation stage."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from tutorloop.evaluation.answering import Checkpoint, answer_cases
from tutorloop.evaluation.results import BASE, Case, figures_of, write_cases
from tutorloop.evaluation.settings import EvaluationSettings
from tutorloop.pipelines.folder import Workspace
from tutorloop.pipelines.prompts import fitting, held_out_cases
from tutorloop.pipelines.recipe import EVALUATION, REWARD, Recipe
from tutorloop.pipelines.stages.base import Context, Stage, nothing_left
from tutorloop.pipelines.stages.rewards import PlannedRewards, plan_rewards
from tutorloop.reward.scoring import Scorer
from tutorloop.reward.sources import Reward
from tutorloop.skills.examples import Example
from tutorloop.training.memory import Sampling, reading_bytes
from tutorloop.training.settings import RlSettings
from tutorloop.training.tracking import Listener, Table, prompt_cell

NEEDED_BYTES = 50 * 2**20


def plan(context: Context, settings: EvaluationSettings) -> Stage:
    recipe, folder, base = context.recipe, context.folder, context.policy
    rewards = _rewards(context)

    def fits(turn: Example) -> bool:
        if rewards and not rewards.has_room(turn.input, settings.max_new_tokens):
            return False
        return bool(
            fitting(turn.input, settings, base.renderer, rewards.readers if rewards else (), turn.output)
        )

    cases, counts = held_out_cases(context.records(EVALUATION), settings, fits)
    if not cases:
        raise nothing_left(
            "evaluation.sources",
            f"the {settings.split} split is empty",
            counts,
            "about one problem in ten is held out, so add logs of more problems. "
            "A log with no `problem` or `id` is keyed by its opening turns",
        )

    def run(workspace: Workspace, listener: Listener) -> dict[str, Any]:
        folders = {BASE: base.folder} | {stage: folder.path / stage for stage in recipe.policies}
        models = {name: Checkpoint(path, base.renderer, recipe.vllm) for name, path in folders.items()}
        answered = answer_cases(
            cases, models, rewards.open if rewards else None, settings, recipe.seed, workspace.scratch
        )
        write_cases(workspace.out, answered)
        figures = figures_of(answered)
        means = {f"{key}/{m}": e.value for key, row in figures.items() for m, e in row.models.items() if e}
        listener({**means, "replies": _replies(answered)})
        return {name: row.model_dump(mode="json") for name, row in figures.items()}

    lengths = [len(base.renderer.prompt(case.input, settings.max_new_tokens)) for case in cases]
    draws, room = len(cases) * settings.samples_per_prompt, settings.max_new_tokens
    sampling = Sampling(len(cases), max(lengths), settings.samples_per_prompt, room)
    return Stage(
        EVALUATION,
        after=tuple(stage for stage in recipe.sources() if stage != EVALUATION),
        config=settings.model_dump(mode="json"),
        inputs=base.inputs() | context.data_inputs(EVALUATION) | dict(rewards.inputs if rewards else {}),
        counts=counts,
        needed_bytes=NEEDED_BYTES,
        tokens=(1 + len(recipe.policies)) * (sum(lengths) + draws * room),
        memory=lambda hardware: reading_bytes(base.shape, sampling, hardware),
        run=run,
        models={**({} if recipe.policies else {"model": base.folder}), **(rewards.models if rewards else {})},
    )


def optimised_stage(recipe: Recipe) -> str | None:
    """The last stage of reinforcement learning. The evaluation shows its rewards."""
    return next(reversed(recipe.sections(RlSettings)), None)


def _rewards(context: Context) -> PlannedRewards | None:
    if stage := optimised_stage(context.recipe):
        return plan_rewards(context, stage, context.recipe.sections(RlSettings)[stage], EVALUATION)
    if context.reward:
        folder = context.folder.path / REWARD
        return PlannedRewards(partial(_open_reward_model, folder), readers=[context.reward.renderer])
    return None


def _open_reward_model(folder: Path) -> list[Reward]:
    return [Reward(folder.name, 1.0, Scorer(folder).score_sampled)]


def _replies(cases: Sequence[Case]) -> Table:
    """Each model's first reply, beside the teacher's."""
    return [
        {
            "prompt": prompt_cell(case.input),
            "teacher": case.teacher,
            **{model: answer.replies[0].text for model, answer in case.answers.items()},
        }
        for case in cases
    ]
