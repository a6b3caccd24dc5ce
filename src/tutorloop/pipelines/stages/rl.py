"""A stage of reinforcement learning, with any algorithm."""

import math
from functools import partial
from statistics import fmean

from tutorloop.pipelines.prompts import practice_prompts
from tutorloop.pipelines.stages.base import Context, Stage, config_of, nothing_left
from tutorloop.pipelines.stages.policy import policy_stage
from tutorloop.pipelines.stages.rewards import plan_rewards
from tutorloop.pipelines.stages.students import practice_dialogues
from tutorloop.records.base import digest, recorded
from tutorloop.simulation.student.settings import load_student
from tutorloop.training.memory import Hardware, Pass
from tutorloop.training.rl.envs import SingleTurn, StudentDialogue
from tutorloop.training.rl.experience import Algorithm
from tutorloop.training.rl.trainer import RlTask, train_rl
from tutorloop.training.rl.types import EnvironmentFactory
from tutorloop.training.settings import RlSettings


def rl_stage(context: Context, name: str, settings: RlSettings, algorithm: Algorithm) -> Stage:
    rewards = plan_rewards(context, name, settings)
    inputs = dict(rewards.inputs)
    environments: dict[tuple[int, ...], EnvironmentFactory]
    if settings.student:
        student = load_student(settings.student.settings)
        openings, counts = practice_dialogues(context, name, settings, student, rewards.readers)
        environments = {
            ids: partial(StudentDialogue, opening, student, settings.student)
            for ids, opening in openings.items()
        }
        inputs["student"] = digest(student)
    else:
        prompts, counts = practice_prompts(
            context.records(name), settings, context.policy.renderer, rewards.readers
        )
        environments = {ids: partial(SingleTurn, given) for ids, given in prompts.items()}
    if not environments:
        mend = f"add logs, raise {name}.max_prompt_tokens, or lower {name}.max_new_tokens"
        raise nothing_left(f"{name}.sources", "the train split is empty", counts, mend)
    lengths = list(map(len, environments))
    episode_tokens = settings.max_new_tokens * (2 * settings.student.turns - 1 if settings.student else 1)

    def memory(hardware: Hardware) -> int:
        shape, longest = context.policy.shape, max(lengths)
        replies = (settings.samples_per_pass or settings.samples_per_prompt) * episode_tokens
        samples = math.ceil(settings.prompts_per_rollout / hardware.ranks) * settings.samples_per_prompt
        sampling = shape.sampling_bytes(samples, longest + episode_tokens, hardware)
        training = context.training_bytes(name, shape, Pass(longest + replies, replies), hardware, sampling)
        return training + hardware.width * rewards.weights

    groups = settings.rollouts * settings.prompts_per_rollout
    return policy_stage(
        context,
        name,
        settings,
        train_rl,
        RlTask(algorithm, list(environments.values()), rewards.open),
        config=config_of(settings, "samples_per_pass")
        | {"student": settings.student and recorded(settings.student, "settings")},
        inputs=inputs,
        counts={**counts, "episodes": groups * settings.samples_per_prompt},
        tokens=round(
            groups * (fmean(lengths) + settings.samples_per_prompt * episode_tokens) * settings.epochs
        ),
        memory=memory,
        after=rewards.after,
        models=rewards.models,
    )
