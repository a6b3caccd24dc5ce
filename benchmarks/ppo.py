"""One PPO update beside TRL 1.12.0's PPOTrainer, the last that TRL shipped.

LoRA on the policy and on a separate critic; 2 prompts of about 200 tokens; 4 replies to each, all of 48
tokens; one epoch. The reward model is the whole backbone on both sides.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cyclopts
import torch
from speed.duel import MODEL, Side, alternate, python_with_trl, ratios, report
from speed.measuring import LORA

from tutorloop.importers import import_files
from tutorloop.modeling.loading import best_dtype, locate
from tutorloop.modeling.rendering import Renderer
from tutorloop.pipelines.prompts import practice_prompts
from tutorloop.pipelines.reward_trials import reward_inputs
from tutorloop.records.files import shipped
from tutorloop.training.reward.learner import RewardLearner
from tutorloop.training.settings import PpoSettings, RewardSettings
from tutorloop.training.tracking import Job

PROMPT_TOKENS = 200
TOLERANCE = 1e-4
# TRL has one learning rate, does not clip gradients, and neither centres scores nor adapts the KL's weight.
SETTINGS = PpoSettings.model_validate(
    {
        "sources": ["logs"],
        "lora": LORA,
        "rollouts": 1,
        "prompts_per_rollout": 2,
        "samples_per_prompt": 4,
        "max_new_tokens": 48,
        "epochs": 1,
        "learning_rate": 1e-4,
        "critic_learning_rate": 1e-4,
        "max_grad_norm": 1e9,
        "centre_scores": False,
        "unfinished_penalty": 0,
        "kl": {"target": None},
    }
)
VARIANTS = {
    "one_sample": {"samples_per_prompt": 1},
    "checkpointing": {"activation_checkpointing": True},
}


def main(*, model: str = MODEL, rounds: int = 2, variants: bool = True) -> None:
    """Print a line of JSON. It exits 1 if the advantages or losses differ from TRL's in fp32.

    Parameters
    ----------
    model
        A hub name or a folder.
    rounds
        How many times the peer runs the main workload.
    variants
        Also time one sample a prompt, activation checkpointing, and the critic on the policy's trunk.
    """
    folder, python = locate(model).resolve(), python_with_trl("1.12.0")
    renderer = Renderer.load(folder)
    logs = import_files([shipped("examples") / "logs.jsonl"], "records").records
    prompts, _ = practice_prompts(logs, SETTINGS, renderer, [renderer])
    chosen = sorted(prompts, key=lambda ids: abs(len(ids) - PROMPT_TOKENS))[: SETTINGS.prompts_per_rollout]

    with TemporaryDirectory() as scratch:
        given = {"model": folder, "reward": reward_model(folder, renderer, Path(scratch))}
        given["prompts"] = [prompts[ids] for ids in chosen]

        def sides(**changes: Any) -> tuple[Side, Side]:
            settings = SETTINGS.model_copy(update=changes)
            repeated = [list(ids) for ids in chosen] * settings.samples_per_prompt
            theirs = {"model": folder, "prompts": repeated, "settings": settings.model_dump()}
            return Side("ours.ppo", given | {"settings": settings}), Side("peer.ppo", theirs, python)

        # In the second epoch the ratio is not 1, so both kinds of clipping take part.
        differences = agreement(*sides(epochs=2, samples_per_prompt=2, max_new_tokens=16))
        ours, peer = alternate(*sides(), rounds)
        figures = ratios(ours, peer) | {"prompt_tokens": list(map(len, chosen)), "differences": differences}
        if variants:
            figures["shared_critic"] = ratios([sides(critic="shared")[0].run()], peer)
            for name, changes in VARIANTS.items():
                figures[name] = ratios(*alternate(*sides(**changes), rounds=1))
    report(figures)
    if best_dtype() == torch.float32 and max(differences.values()) > TOLERANCE:
        sys.exit(f"The advantages or losses differ from TRL's by more than {TOLERANCE}")


def reward_model(folder: Path, renderer: Renderer, scratch: Path) -> Path:
    """A real one, from a few rankings."""
    settings = RewardSettings(sources=("rankings",), frozen=True, negatives=0, made=0)
    rankings = import_files([shipped("examples") / "rankings.jsonl"], "records").records
    few = [ranking for ranking in rankings if ranking.split == "train"][:2]
    data = reward_inputs(few, settings, renderer, seed=0)
    job = Job("reward", scratch, scratch / "metrics.jsonl", seed=0)
    learner = RewardLearner(folder, renderer, data.data, settings, job)
    learner.fit(data.data.within("train"), job)
    learner.save(scratch / "reward")
    data.weights.save(scratch / "reward")
    return scratch / "reward"


def agreement(ours: Side, peer: Side) -> dict[str, float]:
    """The largest differences on one batch that TRL sampled."""
    theirs = peer.run()
    own = Side("ours.replay", {**ours.arguments, "peer": theirs}).run()
    gaps = torch.tensor(own["advantages"]) - torch.tensor(theirs["advantages"])
    updates = list(zip(own["losses"], theirs["losses"], strict=True))
    return {"advantages": gaps.abs().max().item()} | {
        name: max(abs(first[name] - second[name]) for first, second in updates)
        for name in ("policy_loss", "value_loss")
    }


if __name__ == "__main__":
    cyclopts.run(main)
