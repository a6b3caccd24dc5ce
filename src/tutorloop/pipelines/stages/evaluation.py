"""The evaluation stage."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tutorloop.evaluation.answering import answer_cases
from tutorloop.evaluation.results import CASES_FILE, Case, figures_of
from tutorloop.evaluation.settings import EvaluationSettings
from tutorloop.pipelines.folder import Workspace
from tutorloop.pipelines.prompts import held_out_cases
from tutorloop.pipelines.stages.base import Context, Stage, nothing_left
from tutorloop.records.files import write_text
from tutorloop.training.memory import reading_bytes
from tutorloop.training.tracking import Listener, Table, prompt_cell

_NEEDED_BYTES = 50 * 2**20


def plan(context: Context, settings: EvaluationSettings) -> Stage:
    recipe, folder, base = context.recipe, context.folder, context.policy
    readers = [context.reward.renderer] if context.reward else []
    cases, counts = held_out_cases(context.records("evaluation"), settings, base.renderer, readers)
    if not cases:
        raise nothing_left(
            "evaluation.sources",
            f"the {settings.split} split is empty",
            counts,
            "about one problem in ten is held out, so add logs of more problems. "
            "A log with no `problem` or `id` is keyed by its opening turns",
        )
    trained = tuple(stage for stage in recipe.sources() if stage != "evaluation")

    def run(workspace: Workspace, listener: Listener) -> dict[str, Any]:
        models: Mapping[str, Path] = {"base": base.folder} | {s: folder.path / s for s in recipe.policies}
        reward = folder.path / "reward" if recipe.reward else None
        answered = answer_cases(
            cases, models, base.renderer, reward, settings, recipe.seed, workspace.scratch
        )
        write_text(workspace.out / CASES_FILE, "".join(f"{case.model_dump_json()}\n" for case in answered))
        figures = figures_of(answered)
        means = {f"{key}/{m}": e.value for key, row in figures.items() for m, e in row.models.items() if e}
        listener({**means, "replies": _replies(answered)})
        return {name: row.model_dump(mode="json") for name, row in figures.items()}

    lengths = [len(base.renderer.prompt(case.input, settings.max_new_tokens)) for case in cases]
    draws, room = len(cases) * settings.samples_per_prompt, settings.max_new_tokens
    return Stage(
        "evaluation",
        after=trained,
        config=settings.model_dump(mode="json"),
        inputs=base.inputs() | context.data_inputs("evaluation"),
        counts=counts,
        needed_bytes=_NEEDED_BYTES,
        tokens=(1 + len(recipe.policies)) * (sum(lengths) + draws * room),
        memory=lambda hardware: reading_bytes(base.shape, draws, max(lengths) + room, hardware),
        run=run,
    )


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
