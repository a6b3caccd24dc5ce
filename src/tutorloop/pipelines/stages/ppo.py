"""The PPO stage."""

from typing import Any

from tutorloop.pipelines.folder import Workspace
from tutorloop.pipelines.listeners import Listener
from tutorloop.pipelines.prompts import practice_prompts
from tutorloop.pipelines.stages.base import Base, Context, Stage, config_of, nothing_left
from tutorloop.reward.scoring import Scorer
from tutorloop.training.ppo.episodes import single_turn
from tutorloop.training.ppo.trainer import PpoTrainer
from tutorloop.training.settings import PpoSettings
from tutorloop.training.weights import save_policy


def plan(context: Context, settings: PpoSettings, reward: Base) -> Stage:
    encoder = context.policy.encoder
    prompts, counts = practice_prompts(context.records("ppo"), settings, encoder, reward.encoder)
    if not prompts:
        raise nothing_left(
            "ppo.sources",
            "the train split is empty",
            counts,
            "add logs, raise ppo.max_prompt_tokens, or lower ppo.max_new_tokens",
        )

    def run(workspace: Workspace, listener: Listener) -> dict[str, Any]:
        job = context.job("ppo", workspace, listener)
        environment = single_turn(Scorer(context.folder.path / "reward"))
        trainer = PpoTrainer(context.folder.path / "sft", encoder, prompts, environment, settings, job)
        trainer.fit(job)
        save_policy(trainer.parts.acting(), encoder, workspace.out)
        last = next(row for row in reversed(trainer.state.log_history) if "score" in row)
        return {"last_rollout": last}

    episodes = settings.rollouts * settings.prompts_per_rollout * settings.samples_per_prompt
    return Stage(
        "ppo",
        after=("sft", "reward"),
        config=config_of(settings, "samples_per_pass"),
        inputs=context.data_inputs("ppo"),
        counts={**counts, "episodes": episodes},
        needed_bytes=context.policy.bytes_to_train(settings.lora is not None, copies=2),
        run=run,
    )
