"""A recipe's stages, checked and in order, and which of them a run folder has finished."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from itertools import chain

from rich.filesize import decimal

from tutorloop.pipelines.folder import Manifest, RunFolder
from tutorloop.pipelines.gate_outlook import gate_warnings
from tutorloop.pipelines.listeners import check_wandb
from tutorloop.pipelines.recipe import Recipe, SamplingRecipe
from tutorloop.pipelines.reuse import differences, manifests_in
from tutorloop.pipelines.skipping import fitted_to_data
from tutorloop.pipelines.sources import Dataset, read_sources
from tutorloop.pipelines.stages import attack, evaluation, gate, publish, reward, sample
from tutorloop.pipelines.stages.base import Context, Stage, zero_config
from tutorloop.pipelines.stages.judge import choose_judge
from tutorloop.records.base import digest
from tutorloop.records.errors import located
from tutorloop.records.progress import describe, say
from tutorloop.skills.prompts import Prompting, current_templates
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
    others: Sequence[RunFolder] = ()
    """The runs whose finished stages may be reused."""
    done: dict[str, Manifest] = field(default_factory=dict)
    reused: dict[str, RunFolder] = field(default_factory=dict)
    """The stages of `done` that were found in another run."""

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

    def find_settled(self, stage: Stage) -> bool:
        """Like `find_finished`, for a command that would otherwise run the stage."""
        return not stage.asks_again and self.find_finished(stage)

    def needed_by(self, name: str) -> set[str]:
        """A stage, and all that lead to it."""
        return {name}.union(*map(self.needed_by, self.stages[name].after))

    def find_reusable(self, stage: Stage) -> bool:
        """Like `find_finished`, among the other runs. It writes nothing: `copy_reused` does."""
        if stage.reusable and self.done.keys() >= set(stage.after):
            for run, _ in manifests_in(self.others, stage.name):
                if manifest := run.finished(stage.name, self.fingerprint(stage)):
                    self.done[stage.name], self.reused[stage.name] = manifest, run
                    break
        return stage.name in self.reused

    def copy_reused(self, name: str) -> None:
        run, manifest = self.reused[name], self.done[name]
        with self.folder.copy_of(run, manifest, manifest.fingerprint) as workspace:
            self.folder.finish(workspace, manifest.model_copy(update={"reused_from": str(run.path)}))
        say(f"{name}: {self.standing(name)}")

    def standing(self, name: str) -> str:
        """Of a stage that need not run."""
        return f"reused from {self.reused[name].path}" if name in self.reused else "already finished"

    def prepare(self, stage: Stage) -> None:
        """Before a stage runs: say why it is not reused, and take its model if that is trained already."""
        if reason := self._why_not_reused(stage):
            say(f"{stage.name}: not reused: {reason}")
        if found := self._same_model(stage):
            with self.folder.copy_of(*found, self.fingerprint(stage)):
                say(f"{stage.name}: the model is reused from {found[0].path}, and only measured again")

    def _same_model(self, stage: Stage) -> tuple[RunFolder, Manifest] | None:
        runs = [self.folder, *self.others] if stage.learned_from else []
        for run, manifest in manifests_in(runs, stage.name):
            same = manifest.metrics.get("learned_from") == stage.learned_from
            if same and run.finished(stage.name, manifest.fingerprint):
                return run, manifest
        return None

    def _why_not_reused(self, stage: Stage) -> str | None:
        """By the closest of the other runs. None where there are none."""
        if not self.others:
            return None
        if stage.asks_again:
            return "its endpoint may have a new model, so each run asks it"
        if not stage.reusable:
            return "its result lies in the registry, so each run makes it"
        if not (found := manifests_in(self.others, stage.name)):
            return "no other run has finished it"
        if waiting := [name for name in stage.after if name not in self.done]:
            return f"it follows {' and '.join(waiting)}, which must run"
        run, reasons = min(
            ((run, differences(m, stage.config, self.recipe.seed, self.inputs(stage))) for run, m in found),
            key=lambda pair: len(pair[1]),
        )
        return f"compared with {run.path}, {'; '.join(reasons) or 'its files there have changed'}"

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
        outline: dict[str, object] = {
            "after": list(stage.after),
            "data": describe(stage.counts),
            "tokens": stage.tokens,
            "ranks": hardware.ranks,
            "zero": config.stage if config else None,
            "memory": f"about {decimal(stage.memory(hardware))} a {'GPU' if hardware.gpu else 'process'}",
        }
        if reason := self._why_not_reused(stage):
            outline["not reused"] = reason
        if found := self._same_model(stage):
            outline |= {"model reused from": str(found[0].path), "tokens": 0}
        return outline


def plan_of(
    recipe: Recipe | SamplingRecipe,
    folder: RunFolder,
    others: Sequence[RunFolder] = (),
    data: Mapping[str, Dataset] | None = None,
) -> Plan:
    """Bad input for any stage is found here, before the first one starts."""
    data = data or read_sources(recipe)
    if isinstance(recipe, Recipe):
        recipe = fitted_to_data(recipe, data)
    check_wandb(recipe.wandb)
    if recipe.vllm and not shutil.which(recipe.vllm.command):
        say(f"Warning: vllm.command: {recipe.vllm.command} was not found; using the built-in sampler")
    stages = (
        _training(recipe, folder, data) if isinstance(recipe, Recipe) else [sample.plan(recipe, folder, data)]
    )
    for stage in stages:
        folder.manifest(stage.name)  # Refuses a folder that is not a run's.
    return Plan(recipe, folder, data, {stage.name: stage for stage in stages}, others)


def _training(whole: Recipe, folder: RunFolder, all_data: Mapping[str, Dataset]) -> list[Stage]:
    # No other stage sees the attack or its data, so none waits for it or changes with it.
    recipe = whole.model_copy(update={"attack": None})
    data = {name: read for name, read in all_data.items() if name in chain(*recipe.sources().values())}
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
    if whole.attack:
        stages.append(attack.plan(Context(whole, folder, all_data), whole.attack))
    if recipe.policies:
        _say_what_is_inherited(context)
    if recipe.evaluation:
        stages.append(evaluation.plan(context, recipe.evaluation))
    if recipe.publish and recipe.policies:
        stages.append(publish.plan(context))
    if recipe.gate and judge:
        stages.append(gate.plan(context, recipe.gate, judge))
        for warning in gate_warnings(replace(context, recipe=recipe), judge.rubric):
            say(f"Warning: {warning}")
    return stages


def _say_what_is_inherited(context: Context) -> None:
    stored, used = Prompting.stored_in(context.policy.folder), context.policy.renderer.prompting
    edited = dict(stored.templates.items() - current_templates().items())
    if kept := sorted(name for name, source in edited.items() if used.templates.get(name) == source):
        say(f"prompt: {', '.join(kept)}, as {context.recipe.model} was trained")
    if stored.show_answer and not used.show_answer:
        say(
            f"Warning: {context.recipe.model} was trained with prompt.show_answer, and this recipe has it off"
        )
