"""A recipe's stages, checked and in order, and which of them a run folder has finished."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module

from tutorloop.pipelines.folder import Manifest, RunFolder
from tutorloop.pipelines.listeners import check_wandb
from tutorloop.pipelines.recipe import Recipe, SamplingRecipe
from tutorloop.pipelines.sources import Dataset, read_sources
from tutorloop.pipelines.stages import evaluation, gate, publish, reward, sample
from tutorloop.pipelines.stages.base import Context, Stage, zero_config
from tutorloop.pipelines.stages.judge import choose_judge
from tutorloop.records.base import digest
from tutorloop.records.errors import located
from tutorloop.records.progress import describe, say
from tutorloop.training import zero
from tutorloop.training.checkpoints import latest_checkpoint, resumed_state
from tutorloop.training.memory import Hardware
from tutorloop.training.settings import RewardSettings, TrainerSettings


@dataclass
class Plan:
    recipe: Recipe | SamplingRecipe
    folder: RunFolder
    data: Mapping[str, Dataset]
    stages: dict[str, Stage]
    done: dict[str, Manifest] = field(default_factory=dict)

    def inputs(self, stage: Stage) -> dict[str, str]:
        return stage.inputs | {name: self.done[name].result for name in stage.after}

    def fingerprint(self, stage: Stage) -> str:
        """The stages before it must be done."""
        return digest(stage.name, stage.config, self.recipe.seed, self.inputs(stage))

    def lineage(self, stage: Stage) -> str:
        """Like the fingerprint, but of the earlier stages' settings in place of their results."""
        earlier = [self.lineage(self.stages[name]) for name in stage.after]
        return digest(stage.name, stage.config, self.recipe.seed, stage.inputs, earlier)

    def find_finished(self, stage: Stage) -> bool:
        """Asked of each stage in order, this fills `done`."""
        if self.done.keys() >= set(stage.after):
            manifest = self.folder.finished(stage.name, self.fingerprint(stage))
            if manifest and stage.still_holds(manifest.metrics):
                self.done[stage.name] = manifest
        return stage.name in self.done

    def check_deepspeed(self, stage: str, launched: bool) -> None:
        if config := zero_config(self.recipe, stage, launched):
            with located(f"deepspeed, for {stage}"):
                zero.check(config)

    def check_resumable(self, stage: Stage, ranks: int) -> None:
        if self.done.keys() >= set(stage.after):
            config = zero_config(self.recipe, stage.name, ranks > 1)
            if checkpoint := latest_checkpoint(self.folder.scratch(stage.name, self.fingerprint(stage))):
                resumed_state(
                    checkpoint, stage.name, zero.engine_name(config.stage if config else None, ranks)
                )

    def outline(self, stage: Stage, hardware: Hardware) -> dict[str, object]:
        """For a dry run."""
        config = zero_config(self.recipe, stage.name, hardware.ranks > 1)
        return {
            "after": list(stage.after),
            "data": describe(stage.counts),
            "tokens": stage.tokens,
            "ranks": hardware.ranks,
            "zero": config.stage if config else None,
            "memory": f"about {stage.memory(hardware) / 1e9:.1f} GB a {'GPU' if hardware.gpu else 'process'}",
        }


def plan_of(recipe: Recipe | SamplingRecipe, folder: RunFolder) -> Plan:
    """Bad input for any stage is found here, before the first one starts."""
    data = read_sources(recipe)
    check_wandb(recipe.wandb)
    stages = (
        _training(recipe, folder, data) if isinstance(recipe, Recipe) else [sample.plan(recipe, folder, data)]
    )
    for stage in stages:
        folder.manifest(stage.name)  # Refuses a folder that is not a run's.
    return Plan(recipe, folder, data, {stage.name: stage for stage in stages})


def _training(recipe: Recipe, folder: RunFolder, data: Mapping[str, Dataset]) -> list[Stage]:
    # The stages that make the tutor do not see the judge, so another judge does not make another version.
    context = Context(recipe.model_copy(update={"judge": None}), folder, data)
    say("Checking the models, and tokenising")
    judge = choose_judge(context, recipe.gate, recipe.judge) if recipe.gate else None
    stages = []
    for name, settings in recipe.sections(TrainerSettings).items():
        if isinstance(settings, RewardSettings):
            stages.append(reward.plan(replace(context, recipe=recipe), name, settings))
        else:
            stages.append(import_module(f"tutorloop.pipelines.stages.{name}").plan(context, name, settings))
    if recipe.evaluation:
        stages.append(evaluation.plan(context, recipe.evaluation))
    if recipe.publish and recipe.policies:
        stages.append(publish.plan(context))
    if recipe.gate and judge:
        stages.append(gate.plan(context, recipe.gate, judge))
    return stages
