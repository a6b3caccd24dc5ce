"""What a stage is, and what the stages of one run share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from transformers import AutoModel, AutoModelForCausalLM

from tutorloop.modeling.loading import check_weights, weight_bytes
from tutorloop.modeling.rendering import Renderer
from tutorloop.pipelines.folder import METRICS_FILE, RunFolder, Workspace
from tutorloop.pipelines.models import model_folder, pinned
from tutorloop.pipelines.recipe import REWARD, TRAINING_STAGES, AnyRecipe, Recipe
from tutorloop.pipelines.sources import Dataset, rubrics_of
from tutorloop.records import AnyRecord, UserError
from tutorloop.records.base import digest, recorded
from tutorloop.records.errors import located
from tutorloop.records.files import folder_hashes
from tutorloop.records.progress import describe
from tutorloop.records.splits import Split
from tutorloop.skills.editing import prompting_for
from tutorloop.skills.prompts import PromptSettings
from tutorloop.training import distributed
from tutorloop.training.memory import Hardware, Pass, Sampling, Shape, training_bytes
from tutorloop.training.settings import Exclusions, RewardSettings, RlSettings, TrainerSettings
from tutorloop.training.tracking import Job, Listener
from tutorloop.training.zero_config import DEFAULT_CONFIG, ZeroConfig


def _always(metrics: Mapping[str, Any]) -> bool:
    return True


@dataclass(frozen=True)
class Stage:
    name: str
    after: tuple[str, ...]
    config: dict[str, Any]
    inputs: dict[str, str]
    """Digests of what it reads, earlier stages aside."""
    counts: Mapping[str, int]
    needed_bytes: int
    tokens: int
    """About how many its models train on or write, with a shared prefix counted once."""
    memory: Callable[[Hardware], int]
    """An estimate of one rank's peak, in bytes."""
    run: Callable[[Workspace, Listener], dict[str, Any]]
    """Fills the workspace, and returns metrics for the manifest."""
    models: Mapping[str, Path | str] = field(default_factory=dict)
    """The folders and endpoints outside the run that it needs, by the recipe's key."""
    still_holds: Callable[[Mapping[str, Any]], bool] = _always
    """For a stage whose result lies outside the run folder."""
    accept: Callable[[], None] = lambda: None
    """Raises where the finished result, which is kept, is not fit for the stages after it."""
    learned_from: str | None = None
    """A digest of what decides its model. Given the files of a stage with the same one, it only measures."""
    asks_again: bool = False
    """For a last stage that asks an endpoint, whose model may be new. It runs again even if finished."""

    @property
    def reusable(self) -> bool:
        """Whether its folder is its whole result, so that another run can copy it."""
        return self.still_holds is _always and not self.asks_again


@dataclass(frozen=True)
class Base:
    """A model that a stage starts from."""

    folder: Path
    renderer: Renderer

    @cached_property
    def hashes(self) -> dict[str, str]:
        return folder_hashes(self.folder)

    @cached_property
    def shape(self) -> Shape:
        return Shape.of(self.folder)

    @property
    def digest(self) -> str:
        return digest(self.hashes)

    def inputs(self) -> dict[str, str]:
        return {"model": self.digest, "templates": digest(self.renderer.prompting.templates)}

    def bytes_to_train(self, lora: bool, copies: int = 1) -> int:
        """The result, in fp32 from 16-bit files; and without LoRA, two checkpoints with Adam's moments."""
        return int(2 * weight_bytes(self.folder) * (1.2 if lora else 1 + 6 * copies))


@dataclass(frozen=True)
class Context:
    recipe: Recipe
    folder: RunFolder
    data: Mapping[str, Dataset]

    @cached_property
    def policy(self) -> Base:
        return self._base(self.recipe.model, self.recipe.prompt, ("model", "prompt"), must_chat=True)

    @cached_property
    def reward(self) -> Base | None:
        return self.backbone(REWARD, self.recipe.reward) if self.recipe.reward else None

    @property
    def held_out_split(self) -> Split:
        """What is reported on."""
        return self.recipe.evaluation.split if self.recipe.evaluation else "test"

    def rubrics(self, named: Path | None = None) -> Path:
        """For a stage that names no folder: the first that the recipe names, or else the shipped one."""
        return named or rubrics_of(self.recipe)

    @property
    def exclusions(self) -> Exclusions:
        """The judgements that `reward` or `dpo` leaves out, for the stages that have no such key."""
        named = [section.exclude for section in (self.recipe.reward, self.recipe.dpo) if section]
        return Exclusions(
            annotators=tuple(name for exclude in named for name in exclude.annotators),
            batches=tuple(name for exclude in named for name in exclude.batches),
        )

    def backbone(self, section: str, settings: RewardSettings) -> Base:
        keys = (f"{section}.backbone", f"{section}.prompt")
        return self._base(settings.backbone or self.recipe.model, settings.prompt, keys, must_chat=False)

    def reward_shape(self, section: str, backbone: Base) -> Shape:
        return Shape.of(backbone.folder, getattr(self.recipe, section).layers, speaks=False)

    def records(self, stage: str) -> list[AnyRecord]:
        return [record for name in self.recipe.sources()[stage] for record in self.data[name].records]

    def credited(self, stage: str) -> list[AnyRecord]:
        """Its records, with their sources as a card names them."""
        return [one for name in self.recipe.sources()[stage] for one in self.data[name].credited_as(name)]

    def data_inputs(self, stage: str) -> dict[str, str]:
        return {f"data.{name}": self.data[name].digest for name in self.recipe.sources()[stage]}

    def job(self, stage: str, workspace: Workspace, listener: Listener) -> Job:
        config = zero_config(self.recipe, stage, distributed.launched())
        vllm = self.recipe.vllm if stage in self.recipe.sections(RlSettings) else None
        metrics = workspace.out / METRICS_FILE
        return Job(stage, workspace.scratch, metrics, self.recipe.seed, listener, config, vllm)

    def training_bytes(
        self,
        stage: str,
        shape: Shape,
        largest: Pass,
        hardware: Hardware,
        sampling: Sampling | float = 0,
        beside: int = 0,
    ) -> int:
        config = zero_config(self.recipe, stage, hardware.ranks > 1)
        return training_bytes(shape, getattr(self.recipe, stage), largest, config, hardware, sampling, beside)

    def check_lora(self, stage: str, shape: Shape) -> None:
        lora, sharding = getattr(self.recipe, stage).lora, zero_config(self.recipe, stage, launched=False)
        for target in (lora and lora.targets) or ():
            if not any(f".{layer}".endswith(f".{target}") for layer in shape.lora.sides):
                known = ", ".join(sorted({layer.rpartition(".")[2] for layer in shape.lora.sides}))
                raise UserError(
                    f"{stage}.lora.targets: the model has no layer called {target!r}; use {known}"
                )
        if lora and not shape.lora.reached(lora.targets):
            raise UserError(
                f"{stage}.lora: by default it reaches no layer of this model; set {stage}.lora=null to train "
                "every weight"
            )
        if lora and lora.quantize and not find_spec("bitsandbytes"):
            raise UserError(f"{stage}.lora.quantize needs bitsandbytes; run `pip install 'tutorloop[qlora]'`")
        if lora and lora.quantize and sharding and sharding.stage == 3:
            raise UserError(f"{stage}.lora.quantize: ZeRO-3 cannot shard 4-bit weights; use zero2")

    def _base(self, model: str, prompt: PromptSettings, keys: tuple[str, str], must_chat: bool) -> Base:
        """`keys` are the recipe's for `model` and for `prompt`."""
        model_key, prompt_key = keys
        with located(model_key):
            folder = model_folder(pinned(model, self.folder, self.recipe.registry), self.recipe.registry)
            check_weights(folder, AutoModelForCausalLM if must_chat else AutoModel)
        with located(prompt_key):
            prompting = prompting_for(prompt, folder)
        with located(model_key):
            return Base(folder, Renderer.load(folder, prompting, must_chat=must_chat))


def zero_config(recipe: AnyRecipe, stage: str, launched: bool) -> ZeroConfig | None:
    """Under a launcher there is always one: nothing else here shares training among ranks."""
    name = recipe.deepspeed_of(stage) or (DEFAULT_CONFIG if launched and stage in TRAINING_STAGES else None)
    with located("deepspeed"):
        return ZeroConfig.read(name) if name else None


def config_of(settings: TrainerSettings, *ignored: str) -> dict[str, Any]:
    """The settings that decide the result. The others may change without losing finished work."""
    means = ("activation_checkpointing", "pass_tokens", "compile", "deepspeed")
    return recorded(settings, "checkpoint_every", "checkpoint_minutes", *means, *ignored)


def nothing_left(key: str, what: str, counts: Mapping[str, int], mend: str) -> UserError:
    return UserError(f"{key}: {what} ({describe(counts) or 'no records'}); {mend}")
