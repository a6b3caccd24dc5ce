"""The training sections of a recipe. This module loads without torch."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from tutorloop.records import Outcome, SkillName, Strict
from tutorloop.records.base import Share
from tutorloop.records.teaching import StudentLevel
from tutorloop.skills.prompts import PromptSettings

STOP_FILE_VARIABLE = "TUTORLOOP_STOP_FILE"
"""Names a file. Once that exists, training saves and stops."""


class Lora(Strict):
    rank: PositiveInt = 16
    alpha: PositiveInt = 32


class TrainerSettings(Strict):
    lora: Lora | None = Lora()
    """Null trains every weight."""
    learning_rate: PositiveFloat = 2e-4
    max_grad_norm: PositiveFloat = 1.0
    activation_checkpointing: bool = False
    checkpoint_every: PositiveInt | None = 20
    """In updates; for PPO, in rollouts."""
    checkpoint_minutes: PositiveFloat = 15
    """A checkpoint is also written when this long has passed: pre-emption may give no warning."""
    deepspeed: str | None = None
    """In place of the recipe's."""


class LogFilter(Strict):
    outcomes: tuple[Outcome | Literal["unknown"], ...] = ("solved", "unknown")
    min_rating: float = Field(default=3, ge=1, le=5)
    keep_unrated: bool = True


class SftSettings(TrainerSettings):
    sources: dict[str, PositiveFloat] = Field(min_length=1)
    """Each source's weight in the loss."""
    filter: LogFilter = LogFilter()
    token_budget: PositiveInt | None = None
    """Packed tokens per epoch. Records are drawn at random until it is spent."""
    epochs: PositiveInt = 1
    batch_size: PositiveInt = 8
    """Rows per update. A row holds one dialogue, or as much of it as fits `row_tokens`."""
    row_tokens: PositiveInt = 4096


class Exclusions(Strict):
    """Judgements to leave out, by name."""

    annotators: tuple[str, ...] = ()
    batches: tuple[str, ...] = ()


class ProbeSettings(Strict):
    pass_rate: Share = 0.9
    on_failure: Literal["stop", "warn"] = "stop"
    replies: PositiveInt = 2
    """Good replies of each held-out dialogue that are put to every probe."""
    dialogues: PositiveInt = 200


class RewardSettings(TrainerSettings):
    sources: tuple[str, ...] = Field(min_length=1)
    backbone: str | None = None
    """Null means the recipe's model."""
    layers: PositiveInt | None = None
    frozen: bool = False
    prompt: PromptSettings = PromptSettings()
    rubrics: Path | None = None
    """A folder of rubrics, with the wording of probes in `probes/`. Null means the shipped one."""
    epochs: PositiveInt = 2
    batch_size: PositiveInt = 8
    """Rankings per update."""
    head_penalty: PositiveFloat = 0.15
    """On a head's squared norm, beside a loss that is summed over the data."""
    fault_penalty: PositiveFloat = 0.01
    negatives: NonNegativeInt = 2
    """Good replies of each training dialogue that hard negatives are made from."""
    exclude: Exclusions = Exclusions()
    weights: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    """In place of the rubrics' and the terms' own. To change one trains nothing again."""
    probes: ProbeSettings = ProbeSettings()
    folds: Annotated[int, Field(ge=2)] | None = None


class KlSettings(Strict):
    coefficient: NonNegativeFloat = 0.05
    target: PositiveFloat | None = 6.0
    """Nats per episode. Null holds the coefficient still."""
    horizon: PositiveInt = 1000
    """Episodes over which the coefficient moves by at most a fifth."""


class SparringSettings(Strict):
    levels: tuple[StudentLevel, ...] = Field(default=("weak", "average", "strong"), min_length=1)
    turns: PositiveInt = 3
    """The tutor's, at most."""
    rubric_weight: NonNegativeFloat = 0.5
    """The most that the rubric adds to an episode. The student's understanding adds up to 1."""
    leak_penalty: NonNegativeFloat = 0.5
    settings: Path | None = None
    """A copy of `configs/student`."""


class PpoSettings(TrainerSettings):
    sources: tuple[str, ...] = Field(min_length=1)
    skills: tuple[SkillName, ...] = Field(default=("reply",), min_length=1)
    max_prompt_tokens: PositiveInt | None = None
    """Longer prompts are not used."""
    rollouts: PositiveInt = 100
    prompts_per_rollout: PositiveInt = 16
    samples_per_prompt: PositiveInt = 4
    max_new_tokens: PositiveInt = 128
    temperature: PositiveFloat = 0.7
    epochs: PositiveInt = 2
    minibatches: PositiveInt = 1
    samples_per_pass: PositiveInt | None = None
    """How many of a prompt's samples go through the model at once. It changes memory, not the result."""
    critic: Literal["separate", "shared"] = "separate"
    """`separate` has its own adapter, or its own copy of the weights; `shared` is a head on the policy."""
    learning_rate: PositiveFloat = 2e-5
    critic_learning_rate: PositiveFloat = 1e-4
    checkpoint_every: PositiveInt | None = 2
    discount: Share = 1.0
    gae_lambda: Share = 0.95
    clip: PositiveFloat = 0.2
    value_clip: PositiveFloat = 0.2
    value_weight: NonNegativeFloat = 0.1
    kl: KlSettings = KlSettings()
    unfinished_penalty: NonNegativeFloat = 1.0
    centre_scores: bool = True
    student: SparringSettings | None = None
    """Whole dialogues with the simulated student, in place of single turns."""

    @model_validator(mode="after")
    def _divides(self) -> Self:
        if self.prompts_per_rollout % self.minibatches:
            raise ValueError("prompts_per_rollout must be a multiple of minibatches")
        return self


class LabellerSettings(Strict):
    """The docstrings are the command line's help."""

    base: str = "distilbert/distilroberta-base"
    """An encoder, by hub name or folder. For Chinese lessons, FacebookAI/xlm-roberta-base."""
    examples: PositiveInt = 100_000
    """How many utterances to train on."""
    minutes: PositiveFloat = 50
    """It ends sooner if this long has passed."""
    learning_rate: PositiveFloat = 6e-4
    seed: int = 0
