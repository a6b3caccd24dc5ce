"""The PPO stage."""

from tutorloop.pipelines.stages.base import Context, Stage
from tutorloop.pipelines.stages.rl import rl_stage
from tutorloop.training.rl.ppo import Ppo
from tutorloop.training.settings import PpoSettings


def plan(context: Context, name: str, settings: PpoSettings) -> Stage:
    return rl_stage(context, name, settings, Ppo(settings))
