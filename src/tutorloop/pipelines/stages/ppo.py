"""The PPO stage."""

import math
from functools import partial
from statistics import fmean
from typing import Any

from tutorloop.pipelines.folder import Workspace
from tutorloop.pipelines.prompts import practice_prompts
from tutorloop.pipelines.stages.base import Base, Context, Stage, config_of, nothing_left
from tutorloop.pipelines.stages.students import sparring_prompts
from tutorloop.records.base import digest
from tutorloop.simulation.student.settings import load_student
from tutorloop.training import distributed
from tutorloop.training.memory import Hardware, Pass
from tutorloop.training.ppo.episodes import single_turn
from tutorloop.training.ppo.sparring import with_reward_model
from tutorloop.training.ppo.trainer import train_ppo
from tutorloop.training.settings import PpoSettings
from tutorloop.training.tracking import Listener
from tutorloop.training.weights import save_policy


def plan(context: Context, settings: PpoSettings, reward: Base) -> Stage:
    renderer = context.policy.renderer
    scoring, inputs = context.folder.path / "reward", context.data_inputs("ppo")
    if sparring := settings.student:
        student = load_student(sparring.settings)
        by_ids, counts = sparring_prompts(context, settings, student, reward.renderer)
        environment, inputs["student"] = (
            partial(with_reward_model, scoring, student, sparring),
            digest(student),
        )
    else:
        by_ids, counts = practice_prompts(context.records("ppo"), settings, renderer, reward.renderer)
        environment = partial(single_turn, scoring)
    episode_tokens = settings.max_new_tokens * (2 * sparring.turns - 1 if sparring else 1)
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
        sft = context.folder.path / "sft"
        trained = distributed.together(train_ppo, sft, renderer, prompts, environment, settings, job)
        save_policy(sft, settings.lora, trained.of("policy"), renderer, workspace.out)
        last = next(row for row in reversed(trained.history) if "score" in row)
        return {"last_rollout": last, "engine": trained.engine}

    def memory(hardware: Hardware) -> int:
        shape, longest = context.policy.shape, max(lengths)
        replies = (settings.samples_per_pass or settings.samples_per_prompt) * episode_tokens
        draws = math.ceil(settings.prompts_per_rollout / hardware.ranks) * settings.samples_per_prompt
        sampling = shape.sampling_bytes(draws, longest + episode_tokens, hardware)
        own = context.training_bytes("ppo", shape, Pass(longest + replies, replies), hardware, sampling)
        return own + hardware.width * context.reward_shape("reward", reward).weights

    group_tokens = fmean(lengths) + settings.samples_per_prompt * episode_tokens
    episodes = settings.rollouts * settings.prompts_per_rollout * settings.samples_per_prompt
    return Stage(
        "ppo",
        after=("sft", "reward"),
        config=config_of(settings, "samples_per_pass")
        | {"student": settings.student and settings.student.model_dump(mode="json", exclude={"settings"})},
        inputs=inputs,
        counts={**counts, "episodes": episodes},
        needed_bytes=context.policy.bytes_to_train(settings.lora is not None, copies=2),
        tokens=round(settings.rollouts * settings.prompts_per_rollout * group_tokens * settings.epochs),
        memory=memory,
        run=run,
    )
