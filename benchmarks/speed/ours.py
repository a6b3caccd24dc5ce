"""Our side: the functions that the stages call.

Our times include a checkpoint, and for SFT and the reward model also loading. The peer's include neither.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from speed.measuring import answer, fill, timed
from tutorloop.modeling.packing import Tokens
from tutorloop.modeling.rendering import Renderer
from tutorloop.records import SkillInput
from tutorloop.skills.examples import Example
from tutorloop.training.ppo.actor_critic import ActorCritic
from tutorloop.training.ppo.episodes import Episode, Move, single_turn
from tutorloop.training.ppo.trainer import PpoTrainer
from tutorloop.training.reward.data import RewardData
from tutorloop.training.reward.learner import RewardLearner
from tutorloop.training.settings import PpoSettings, RewardSettings, SftSettings
from tutorloop.training.sft import train_sft
from tutorloop.training.sft_data import SftData
from tutorloop.training.tracking import Job


def _job() -> Job:
    (scratch := Path("scratch")).mkdir()
    return Job("ours", scratch, Path("metrics.jsonl"), seed=0)


def sft(model: Path, data: SftData, settings: SftSettings) -> dict[str, Any]:
    renderer, history = Renderer.load(model), []
    figures = timed(lambda: history.extend(train_sft(model, renderer, data, settings, _job()).history))
    return figures | {"loss": history[0]["loss"]}


def reward(model: Path, data: RewardData, settings: RewardSettings) -> dict[str, Any]:
    """It reads the rankings once to solve the heads, and then makes the pass that tunes. Both are timed."""
    renderer, job = Renderer.load(model), _job()
    return timed(lambda: RewardLearner(model, renderer, data, settings, job).fit(data.within("train"), job))


def ppo(model: Path, reward: Path, prompts: Sequence[SkillInput], settings: PpoSettings) -> dict[str, Any]:
    return timed(_trainer(PpoTrainer, model, reward, prompts, settings).fit)


def replay(
    model: Path, reward: Path, prompts: Sequence[SkillInput], settings: PpoSettings, peer: dict[str, Any]
) -> dict[str, Any]:
    """Learn from the peer's replies and scores. Everything after sampling and scoring is our own."""
    advantages: dict[Tokens, list[float]] = {}

    class Replaying(PpoTrainer):
        def _play(self, positions: Sequence[int]) -> dict[int, list[Episode]]:
            self.groups = {position: self._peer_episodes(prompts[position]) for position in positions}
            return self.groups

        def _peer_episodes(self, given: SkillInput) -> list[Episode]:
            return [
                [Move(Tokens(prompt, tuple(reply)), Example(given, ""), True, [0.0] * len(reply), score)]
                for prompt, reply, score in zip(
                    peer["prompts"], peer["responses"], peer["scores"], strict=True
                )
                if prompt == self.renderer.prompt(given)
            ]

    trainer = _trainer(Replaying, model, reward, prompts, settings)
    figures = timed(trainer.fit)
    for group, experience in zip(trainer.groups.values(), trainer._minibatches[0], strict=True):
        for (move,), own in zip(group, experience.advantages.split(experience.batch.lengths), strict=True):
            advantages[move.tokens] = own.tolist()
    batch = zip(peer["prompts"], map(tuple, peer["responses"]), strict=True)
    return figures | {
        "advantages": [advantages[Tokens(*tokens)] for tokens in batch],
        "losses": trainer.state.log_history[: settings.epochs],
    }


def _trainer(
    kind: Any, model: Path, reward: Path, prompts: Sequence[SkillInput], settings: PpoSettings
) -> Any:
    renderer = Renderer.load(model)
    renderer.stop_ids = frozenset()  # So both sides write the same number of tokens.
    trainer = kind(model, renderer, prompts, single_turn(reward), settings, _job())
    adapters = [named for named in trainer.parts.named_parameters() if "lora_" in named[0]]
    fill([named for named in adapters if not ActorCritic.is_critic(named[0])], "policy")
    fill([named for named in adapters if ActorCritic.is_critic(named[0])], "critic")
    fill(trainer.parts.value_head.named_parameters(), "value head")
    return trainer


if __name__ == "__main__":
    answer({"sft": sft, "reward": reward, "ppo": ppo, "replay": replay})
