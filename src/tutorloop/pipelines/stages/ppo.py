"""The PPO stage."""

import math
from functools import partial
from statistics import fmean
from typing import Any

from tutorloop.pipelines.folder import Workspace
from tutorloop.pipelines.prompts import practice_prompts
from tutorloop.pipelines.stages.base import Base, Context, Stage, config_of, nothing_left
from tutorloop.training import ranks
from tutorloop.training.memory import Hardware, Pass
from tutorloop.training.ppo.episodes import single_turn
from tutorloop.training.ppo.trainer import train_ppo
from tutorloop.training.settings import PpoSettings
from tutorloop.training.tracking import Listener
from tutorloop.training.weights import save_policy


def plan(context: Context, settings: PpoSettings, reward: Base) -> Stage:
    encoder = context.policy.encoder
    by_ids, counts = practice_prompts(context.records("ppo"), settings, encoder, reward.encoder)
    prompts, lengths = list(by_ids.values()), list(map(len, by_ids))
    if not prompts:
        raise nothing_left(
            "ppo.sources",
            "the train split is empty",
            counts,
            "add logs, raise ppo.max_prompt_tokens, or lower ppo.max_new_tokens",
        )

    def run(workspace: Workspace, listener: Listener) -> dict[str, Any]:
        job = context.job("ppo", workspace, listener)
        sft, environment = context.folder.path / "sft", partial(single_turn, context.folder.path / "reward")
        trained = ranks.together(train_ppo, sft, encoder, prompts, environment, settings, job)
        save_policy(sft, settings.lora, trained.of("policy"), encoder, workspace.out)
        last = next(row for row in reversed(trained.history) if "score" in row)
        return {"last_rollout": last, "engine": trained.engine}

    def memory(hardware: Hardware) -> int:
        shape, longest = context.policy.shape, max(lengths)
        replies = (settings.samples_per_pass or settings.samples_per_prompt) * settings.max_new_tokens
        draws = math.ceil(settings.prompts_per_rollout / hardware.ranks) * settings.samples_per_prompt
        sampling = shape.sampling_bytes(draws, longest + settings.max_new_tokens, hardware)
        own = context.training_bytes("ppo", shape, Pass(longest + replies, replies), hardware, sampling)
        return own + hardware.width * context.reward_shape("reward", reward).weights

    group_tokens = fmean(lengths) + settings.samples_per_prompt * settings.max_new_tokens
    episodes = settings.rollouts * settings.prompts_per_rollout * settings.samples_per_prompt
    return Stage(
        "ppo",
        after=("sft", "reward"),
        config=config_of(settings, "samples_per_pass"),
        inputs=context.data_inputs("ppo"),
        counts={**counts, "episodes": episodes},
        needed_bytes=context.policy.bytes_to_train(settings.lora is not None, copies=2),
        tokens=round(settings.rollouts * settings.prompts_per_rollout * group_tokens * settings.epochs),
        memory=memory,
        run=run,
    )
