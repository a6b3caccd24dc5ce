"""The GRPO stage."""

from tutorloop.pipelines.stages.base import Context, Stage
from tutorloop.pipelines.stages.rl import rl_stage
from tutorloop.training.rl.grpo import Grpo
from tutorloop.training.settings import GrpoSettings


def plan(context: Context, name: str, settings: GrpoSettings) -> Stage:
    return rl_stage(context, name, settings, Grpo(settings))
