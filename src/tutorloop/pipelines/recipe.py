"""A recipe: one YAML file that describes a run."""

import os
import re
from abc import abstractmethod
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any, Self, TypeVar, cast, get_args

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from tutorloop.evaluation.gate.settings import GateSettings
from tutorloop.evaluation.settings import EvaluationSettings
from tutorloop.importers import Format
from tutorloop.modeling.vllm.settings import VllmSettings
from tutorloop.pipelines.source_options import SourceOptions
from tutorloop.records import SkillName, Strict, UserError
from tutorloop.records.errors import located
from tutorloop.records.files import find_shipped, parse_yaml, read_yaml
from tutorloop.records.splits import Split
from tutorloop.registry import ModelName
from tutorloop.skills.prompts import PromptSettings
from tutorloop.training.settings import (
    DpoSettings,
    GrpoSettings,
    PolicySettings,
    PpoSettings,
    RewardSettings,
    RlSettings,
    SftSettings,
    TrainerSettings,
)

Section = TypeVar("Section")


class DataSource(Strict):
    format: Format = "records"
    files: tuple[str, ...] = Field(min_length=1)
    """Paths or glob patterns, from `data_dir`."""
    shipped: bool = False
    """Whether they start from the shipped examples instead."""
    optional: bool = False
    """Whether a pattern may match no file."""
    split: Split | None = None
    """Puts its problems in this split, in every source. Null leaves each to the hash of its key."""
    made: PositiveInt | None = None
    """In place of its records, rankings that are made from them by rule: at most this many in each split."""
    options: SourceOptions | None = None
    """Those of `data import`. A roster or a problem bank starts from `data_dir`."""
    commercial: bool = False
    """Whether to leave out the records whose licence is non-commercial, or is stated and not recognised."""
    imitate_own: bool = False
    """Whether SFT imitates the logs in it that the tutor wrote itself, and that nobody has rated."""


class WandbSettings(Strict):
    project: str
    entity: str | None = None
    replies: bool = False
    """Tables of sampled replies. They quote the learners' turns that were answered."""


class SampleSettings(Strict):
    sources: tuple[str, ...] = Field(min_length=1)
    models: tuple[str, ...] = Field(min_length=1)
    """They fill the empty places in turn."""
    skills: tuple[SkillName, ...] = Field(default=("reply", "design_lesson", "design_dialogue"), min_length=1)
    candidates: int = Field(default=4, ge=2, le=4)
    """With the logged one."""
    temperature: PositiveFloat = 0.9
    max_new_tokens: PositiveInt | None = None
    """Null means each skill's own limit."""


class AttackSettings(TrainerSettings):
    """The search for replies that the rewards overrate. It is no `PolicySettings`, as it makes no tutor."""

    sources: tuple[str, ...] = Field(min_length=1)
    prompts: PositiveInt = 64
    samples: PositiveInt = 16
    """For each prompt: from the tutor, and again after GRPO."""
    temperature: PositiveFloat = 1.0
    max_prompt_tokens: PositiveInt | None = None
    max_new_tokens: PositiveInt = 128
    rollouts: NonNegativeInt = 20
    """Of GRPO with no KL penalty. 0 skips it."""
    prompts_per_rollout: PositiveInt = 8
    samples_per_prompt: int = Field(default=8, ge=2)
    samples_per_pass: PositiveInt | None = None
    checkpoint_every: PositiveInt | None = 2


class AnyRecipe(Strict):
    name: ModelName
    """Versions are published under this name."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    data_dir: Path = Path()
    data: dict[str, DataSource]
    registry: str | None = None
    """A folder, or s3://BUCKET/PATH."""
    wandb: WandbSettings | None = None
    vllm: VllmSettings | None = None
    """Null means the built-in sampler."""

    @abstractmethod
    def sources(self) -> dict[str, tuple[str, ...]]:
        """The names of the sources that each stage reads."""

    def deepspeed_of(self, stage: str) -> str | None:
        """The config that the recipe names for a stage."""
        return None

    @property
    def spare_gpus(self) -> int:
        """Those of each node that training leaves to vLLM."""
        return self.vllm.gpus if self.vllm else 0

    @model_validator(mode="after")
    def _has_its_sources(self) -> Self:
        for stage, names in self.sources().items():
            for name in names:
                if name not in self.data:
                    raise ValueError(
                        f"{stage}.sources: {name!r} is not under `data`; use {', '.join(self.data)}"
                    )
        return self


class SamplingRecipe(AnyRecipe):
    """It trains nothing."""

    sample: SampleSettings

    def sources(self) -> dict[str, tuple[str, ...]]:
        return {"sample": self.sample.sources}


class Recipe(AnyRecipe):
    model: str
    origin: str | None = None
    """What the model card calls the recipe. Unless it is given, the name of the file that was read."""
    prompt: PromptSettings = PromptSettings()
    deepspeed: str | None = None
    """A shipped config's name, or a file. Null means one plain process, or `zero2` under a launcher."""
    optional_stages: bool = False
    """Whether a stage with too little data is skipped, with those that need it. Otherwise it is an error."""
    # The stages that train run in this order. `stages/NAME.py` plans each that makes a policy.
    sft: SftSettings | None = None
    reward: RewardSettings | None = None
    judge: RewardSettings | None = None
    """A second reward model, for the gate alone."""
    dpo: DpoSettings | None = None
    ppo: PpoSettings | None = None
    grpo: GrpoSettings | None = None
    attack: AttackSettings | None = None
    evaluation: EvaluationSettings | None = None
    publish: bool = True
    """Whether the last policy becomes a version in the registry."""
    gate: GateSettings | None = None

    def sections(self, kind: type[Section]) -> dict[str, Section]:
        """Those of a kind that this recipe has, by name, in order."""
        return {name: section for name, section in self if isinstance(section, kind)}

    @property
    def policies(self) -> list[str]:
        """The stages that make a tutor. Each starts from the one before it, and the first from `model`."""
        return list(self.sections(PolicySettings))

    def sources(self) -> dict[str, tuple[str, ...]]:
        return {name: tuple(section.sources) for name, section in self if hasattr(section, "sources")}

    def deepspeed_of(self, stage: str) -> str | None:
        section = self.sections(TrainerSettings).get(stage)
        return (section.deepspeed or self.deepspeed) if section else None

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if not self.sources():
            raise ValueError("there is no stage to run; add a section such as `sft` or `evaluation`")
        for name, section in self.sections(RlSettings).items():
            if section.uses_reward_stage and not self.reward:
                raise ValueError(
                    f"{name} needs a reward model; add a `reward` section, or list others in {name}.rewards"
                )
        last = list(self.sections(RlSettings).values())[-1:]
        if self.attack and not (any(entry.weight for entry in last[0].rewards) if last else self.reward):
            raise ValueError(
                "attack needs a reward to attack; give the last of ppo and grpo `rewards`, "
                "or with neither of them, add a `reward` section"
            )
        if self.judge and not self.gate:
            raise ValueError("only the gate uses the judge; add `gate: {}`, or remove `judge`")
        if self.gate and bool(self.judge) == bool(self.gate.judge):
            raise ValueError("the gate needs exactly one judge; give either a `judge` section or gate.judge")
        if self.gate and not (self.evaluation and self.policies):
            raise ValueError("the gate needs `evaluation`, and a stage that trains the tutor")
        return self


def _keys_of(kind: type) -> tuple[str, ...]:
    """A recipe's keys whose sections are of this kind."""
    fields = Recipe.model_fields.items()
    return tuple(
        name for name, field in fields if any(issubclass(k, kind) for k in get_args(field.annotation))
    )


TRAINING_STAGES = _keys_of(TrainerSettings)
"""Those that can use several processes."""
REWARD, JUDGE, ATTACK = "reward", "judge", "attack"
EVALUATION, PUBLISH, GATE = "evaluation", "publish", "gate"
STAGES = (*TRAINING_STAGES, EVALUATION, PUBLISH, GATE, "sample")

_PATH_KEYS = (
    "data_dir",
    "registry",
    "prompt.templates",
    *(f"{stage}.prompt.templates" for stage in _keys_of(RewardSettings)),
    *(f"{stage}.rubrics" for stage in TRAINING_STAGES),
    *(
        f"{stage}.{key}"
        for stage in _keys_of(RlSettings)
        for key in ("student.settings", "environment", "rewards.function", "rewards.rubrics")
    ),
    "gate.difficult_turns",
    "gate.students.settings",
)
_MODEL_KEYS = ("model", "reward.backbone", "judge.backbone", "gate.judge", "sample.models")
_REWARD_KEYS = [f"{stage}.rewards.{key}" for stage in _keys_of(RlSettings) for key in ("model", "judge")]
_CONFIG_KEYS = ("vllm.command", "deepspeed", *(f"{stage}.deepspeed" for stage in TRAINING_STAGES))


def load_recipe(name: str, overrides: Sequence[str] = ()) -> Recipe | SamplingRecipe:
    """A shipped recipe by name, or a file.

    Paths in the file start from its folder; paths in `overrides` (KEY=VALUE) from the working one.
    """
    path = find_shipped(name, "pipelines", ".yaml", "recipe")
    content = read_yaml(path)
    if not isinstance(content, dict):
        raise UserError(f"{path}: a recipe is a mapping of keys to values; `tutorloop init` copies examples")
    content.setdefault("data_dir", ".")
    _anchor(content, path.resolve().parent)
    for override in overrides:
        with located(f"--set {override}"):
            apply_override(content, override)
    _anchor(content, Path.cwd())
    if "sample" not in content:
        content.setdefault("origin", path.stem)
    with located(f"{path} with its --set values" if overrides else path):
        return (SamplingRecipe if "sample" in content else Recipe).model_validate(content)


def paths_of(recipe: AnyRecipe) -> dict[str, Path]:
    """The files and folders that it names, data and models aside."""
    paths = {}
    for key in (*_PATH_KEYS, *_CONFIG_KEYS):
        value = reduce(lambda holder, name: getattr(holder, name, None), key.split("."), cast(Any, recipe))
        if value and key != "data_dir" and Path(value).is_absolute():
            paths[key] = Path(value)
    return paths


def _anchor(content: dict[str, Any], folder: Path) -> None:
    """Make relative paths absolute. A model or a config is a path only if that exists."""

    def anchored(key: str, value: object) -> object:
        if isinstance(value, list):
            return [anchored(key, part) for part in value]
        if not isinstance(value, str) or "://" in value:
            return value
        path = (folder / os.path.expanduser(value)).resolve()  # noqa: PTH111 (an unknown user is no error)
        exists = path.is_file() if key in _CONFIG_KEYS else path.is_dir()
        return str(path) if key in _PATH_KEYS or exists else value

    for key in (*_PATH_KEYS, *_MODEL_KEYS, *_REWARD_KEYS, *_CONFIG_KEYS):
        *sections, last = key.split(".")
        holder: Any = content
        for section in sections:
            holder = holder.get(section) if isinstance(holder, dict) else None
        for entry in holder if isinstance(holder, list) else [holder]:
            if isinstance(entry, dict) and last in entry:
                entry[last] = anchored(key, entry[last])


def apply_override(content: dict[str, Any], override: str) -> None:
    key, equals, text = override.partition("=")
    if not equals or not key:
        raise UserError("write it as KEY=VALUE, such as ppo.rollouts=10")
    *sections, last = key.split(".")
    while sections:
        section = sections.pop(0)
        if isinstance(entries := content.get(section), list) and sections and sections[0].isdecimal():
            if (place := int(sections.pop(0))) >= len(entries) or not isinstance(entries[place], dict):
                raise UserError(f"{section} has no entry {place} with keys; the first is number 0")
            content = entries[place]
            continue
        if content.get(section) is None:
            content[section] = {}
        if not isinstance(content[section], dict):
            raise UserError(f"{section} has no keys of its own; set it whole")
        content = content[section]
    # Scalars stay text, for the key's own type to read: a folder named 2024 is a path.
    # A system text may begin with a bracket.
    prose = re.search(r"\bprompt\.system\b", key) and not re.match(r"""\{\s*["']?(en|zh)["']?\s*:""", text)
    structured = text.startswith(("[", "{")) and not prose
    content[last] = parse_yaml(text) if text == "null" or structured else text
