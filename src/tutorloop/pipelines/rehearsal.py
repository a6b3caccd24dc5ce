"""A few steps of each stage of a recipe, on this machine, with random weights of its models' shapes."""

import shutil
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import torch
from transformers import AutoModel, AutoModelForCausalLM

from tutorloop.modeling.loading import describing_files
from tutorloop.modeling.random_weights import save_random_twin
from tutorloop.modeling.stopwatch import CHECKS, OTHER
from tutorloop.pipelines.folder import RunFolder
from tutorloop.pipelines.models import in_registry, is_endpoint, model_folder
from tutorloop.pipelines.plan import Plan, plan_of
from tutorloop.pipelines.recipe import EVALUATION, GATE, AttackSettings, Recipe
from tutorloop.pipelines.run import run_stages
from tutorloop.pipelines.skipping import fitted_to_data
from tutorloop.pipelines.sources import Dataset, read_sources
from tutorloop.records.errors import located
from tutorloop.records.progress import say
from tutorloop.records.speed import Speed
from tutorloop.training import distributed
from tutorloop.training.settings import (
    ImitationSettings,
    ProbeSettings,
    RewardSettings,
    RlSettings,
    TrainerSettings,
)

_PAID_ONCE = ("loading", CHECKS, "saving", "solving heads", OTHER)
_UPDATES, _TOKENS_A_ROW = 3, 500
_PROBES = ProbeSettings(on_failure="warn", replies=1, dialogues=1)


class Forecast(NamedTuple):
    seconds: float
    """For the whole stage."""
    speed: Speed | None
    """None for the gate, which is not run. It is taken to go at the evaluation's pace."""


def rehearse(recipe: Recipe, within: Path) -> dict[str, Forecast]:
    """By stage; on later ranks, none. It works in a folder `within` this one, and leaves nothing behind."""
    with distributed.team() as first:
        if not first:
            return {}
        with TemporaryDirectory(prefix=".benchmark-", dir=within) as name:
            return _rehearse(recipe, Path(name).resolve())


def _rehearse(recipe: Recipe, folder: Path) -> dict[str, Forecast]:
    data = read_sources(recipe)
    recipe = fitted_to_data(recipe, data)  # By all of the data, since the trial reads only a part.
    gate = recipe.gate if recipe.judge else None  # A language model that judges would be downloaded.
    apart = {"publish": False, "wandb": None, "registry": str(folder / "registry"), "gate": gate}
    recipe = _with_random_weights(recipe, folder / "models").model_copy(update=apart)
    whole = _plan_in(folder / "whole", recipe, data).stages
    short, cut = _shortened(recipe, data)
    if torch.cuda.is_available() and short.sections(TrainerSettings):
        say("A first round compiles the kernels, whose time must not be multiplied")
        training = short.model_copy(update={"vllm": None, "evaluation": None, "attack": None})
        run_stages(_plan_in(folder / "warm-up", training, cut), report=False)
        shutil.rmtree(folder / "warm-up")
    plan = _plan_in(folder / "short", short, cut)

    forecasts = {}
    for name, manifest in run_stages(plan, report=False).items():
        assert manifest.speed
        once = sum(spent.seconds for phase, spent in manifest.speed.phases.items() if phase in _PAID_ONCE)
        pace = (manifest.speed.seconds - once) / plan.stages[name].tokens
        forecasts[name] = Forecast(once + pace * whole[name].tokens, manifest.speed)
        if name == EVALUATION and GATE in whole:
            forecasts[GATE] = Forecast(once + pace * whole[GATE].tokens, None)
    return forecasts


def _plan_in(folder: Path, recipe: Recipe, data: Mapping[str, Dataset]) -> Plan:
    folder.mkdir()
    return plan_of(recipe, RunFolder(folder), data=data)


def _with_random_weights(recipe: Recipe, folder: Path) -> Recipe:
    numbers = count()

    @cache
    def twin(model: str, kind: Any) -> str:
        say(f"Making random weights of the shape of {model}")
        is_named = not (in_registry(model) or is_endpoint(model))
        described = describing_files(model) if is_named else model_folder(model, recipe.registry)
        save_random_twin(described, kind, made := folder / str(next(numbers)))
        return str(made)

    with located("model"):
        changes: dict[str, object] = {"model": twin(recipe.model, AutoModelForCausalLM)}
    for name, section in recipe.sections(RewardSettings).items():
        if section.backbone:
            with located(f"{name}.backbone"):
                changes[name] = section.model_copy(update={"backbone": twin(section.backbone, AutoModel)})
    return recipe.model_copy(update=changes)


def _shortened(recipe: Recipe, data: Mapping[str, Dataset]) -> tuple[Recipe, dict[str, Dataset]]:
    """Batches and rollouts keep their sizes, which decide the speed and the memory."""
    few, rollouts = (64, 2) if torch.cuda.is_available() else (4, 1)
    cut = dict(data)
    changes: dict[str, dict[str, object]] = {}
    for name, section in recipe:
        if isinstance(section, ImitationSettings):
            budget = _UPDATES * section.batch_size * _TOKENS_A_ROW
            changes[name] = {
                "epochs": 1,
                "dev": None,
                "token_budget": min(section.token_budget or budget, budget),
            }
        elif isinstance(section, RewardSettings):
            sources = {f"{source}, cut": _first(data[source], few) for source in section.sources}
            cut |= sources
            made = min(section.made, few)
            changes[name] = {"sources": tuple(sources), "made": made, "folds": None, "probes": _PROBES}
        elif isinstance(section, RlSettings):
            changes[name] = {"rollouts": min(section.rollouts, rollouts), "probes": _PROBES}
        elif isinstance(section, AttackSettings):
            changes[name] = {"rollouts": min(section.rollouts, 1), "prompts": min(section.prompts, few // 2)}
    if recipe.evaluation:
        changes[EVALUATION] = {"prompts": min(recipe.evaluation.prompts, few)}
    sections = {name: getattr(recipe, name).model_copy(update=values) for name, values in changes.items()}
    return recipe.model_copy(update=sections | {"gate": None}), cut


def _first(dataset: Dataset, few: int) -> Dataset:
    """Of each kind of record, in each split."""
    seen: Counter[object] = Counter()
    kept = []
    for record in dataset.records:
        seen[kind := (type(record), record.split)] += 1
        if seen[kind] <= few:
            kept.append(record)
    return replace(dataset, records=kept)
