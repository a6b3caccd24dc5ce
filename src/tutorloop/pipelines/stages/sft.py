"""The SFT stage."""

from typing import Any

from tutorloop.pipelines.folder import Workspace
from tutorloop.pipelines.listeners import Listener
from tutorloop.pipelines.stages.base import Context, Stage, config_of, nothing_left
from tutorloop.training.sft import train_sft
from tutorloop.training.sft_data import sft_data


def plan(context: Context) -> Stage:
    recipe, base = context.recipe, context.policy
    settings = recipe.sft
    data = sft_data(
        {name: context.data[name].records for name in settings.sources}, settings, base.encoder, recipe.seed
    )
    if not data.demonstrations:
        raise nothing_left(
            "sft.sources",
            "the train split is empty",
            data.counts,
            "add logs, ease sft.filter, or raise prompt.max_tokens",
        )

    def run(workspace: Workspace, listener: Listener) -> dict[str, Any]:
        train_sft(
            base.folder, base.encoder, data, settings, context.job("sft", workspace, listener), workspace.out
        )
        return {"tokens": data.tokens * settings.epochs}

    return Stage(
        "sft",
        after=(),
        config=config_of(settings) | {"prompt": recipe.prompt.model_dump()},
        inputs=base.inputs() | context.data_inputs("sft"),
        counts={**data.counts, "packed tokens an epoch": data.tokens},
        needed_bytes=base.bytes_to_train(settings.lora is not None),
        run=run,
    )
