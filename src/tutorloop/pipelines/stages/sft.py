"""The SFT stage."""

from typing import Any

from tutorloop.modeling.packing import packed_size
from tutorloop.pipelines.folder import Workspace
from tutorloop.pipelines.stages.base import Context, Stage, config_of, nothing_left
from tutorloop.training import distributed
from tutorloop.training.memory import Hardware, Pass
from tutorloop.training.sft import train_sft
from tutorloop.training.sft_data import sft_data
from tutorloop.training.tracking import Listener
from tutorloop.training.weights import save_policy


def plan(context: Context) -> Stage:
    recipe, base = context.recipe, context.policy
    settings = recipe.sft
    data = sft_data(
        {name: context.data[name].records for name in settings.sources}, settings, base.renderer, recipe.seed
    )
    if not data.demonstrations:
        raise nothing_left(
            "sft.sources",
            "the train split is empty",
            data.counts,
            "add logs, ease sft.filter, or raise prompt.max_tokens",
        )

    def run(workspace: Workspace, listener: Listener) -> dict[str, Any]:
        job = context.job("sft", workspace, listener)
        trained = distributed.together(train_sft, base.folder, base.renderer, data, settings, job)
        save_policy(base.folder, settings.lora, trained.weights, base.renderer, workspace.out)
        return {"tokens": data.tokens * settings.epochs, "engine": trained.engine}

    def memory(hardware: Hardware) -> int:
        longest = max((shown.examples for shown in data.demonstrations), key=packed_size)
        row = max(min(packed_size(longest), settings.row_tokens), *(len(tokens.ids) for tokens in longest))
        largest = Pass(row, min(row, sum(len(tokens.reply) for tokens in longest)))
        return context.training_bytes("sft", base.shape, largest, hardware)

    return Stage(
        "sft",
        after=(),
        config=config_of(settings) | {"prompt": recipe.prompt.model_dump()},
        inputs=base.inputs() | context.data_inputs("sft"),
        counts={**data.counts, "packed tokens an epoch": data.tokens},
        needed_bytes=base.bytes_to_train(settings.lora is not None),
        tokens=data.tokens * settings.epochs,
        memory=memory,
        run=run,
        models={"model": base.folder},
    )
