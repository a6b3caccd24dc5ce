"""The parts of a lesson: learner, task, plans and turns."""

from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, ValidationInfo, model_validator

from tutorloop.records.base import Strict, Text
from tutorloop.records.reasoning import NOTHING_SAID, as_stored

Form = Literal["inquiry", "conversation", "instruction", "debate"]
TeachingMode = Literal["self_study", "inquiry", "problem_solving", "laboratory", "practical_training"]
DialogueMode = Literal["explanation", "problem_solving_support", "procedure_guidance", "question_and_answer"]
Role = Literal["lecturer", "assessor", "feedback_giver", "stimulator", "explainer", "guide", "student"]
StudentLevel = Literal["weak", "average", "strong"]
Loop = Literal["outer", "middle", "inner"]

# These bounds are in the JSON schema only. They make a model's constrained answer end; what a
# teacher writes is stored at any length.
Phrase = Annotated[Text, Field(json_schema_extra={"maxLength": 200})]
FEW = Field(min_length=1, json_schema_extra={"maxItems": 5})


class Monitoring(Strict):
    """What has been observed of the learner in this lesson."""

    summary: Text | None = None
    measures: dict[str, float] = Field(default_factory=dict)


class Turn(Strict):
    role: Literal["tutor", "student"]
    content: Text
    acting_as: Role | None = None
    """The role that the tutor was asked to take in this turn."""
    context_only: bool = False
    """A tutor turn that SFT must not imitate, such as a novice's before an expert's."""
    passages: tuple[Text, ...] | None = None
    """The course material that the tutor was given for this turn."""
    monitoring: Monitoring | None = None
    """What the tutor was told for this turn, in place of the dialogue's monitoring."""
    labels: dict[str, JsonValue] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _holds_no_reasoning(self, info: ValidationInfo) -> Self:
        """Here, so that it holds for every file and every stored lesson. A student's words are kept whole."""
        if self.role == "tutor" and (said := as_stored(self.content, info)) != self.content:
            self.__dict__.update(content=said or NOTHING_SAID, context_only=self.context_only or not said)
            self.model_fields_set.add("context_only")
        return self


class Exercise(Strict):
    """A problem as it stands inside another record."""

    question: Text
    steps: tuple[Text, ...] = ()
    answer: Text | None = None


class Task(Strict):
    description: Text
    domain: Text | None = None
    concepts: tuple[Text, ...] = ()


class LearnerProfile(Strict):
    description: Text | None = None
    cognitive_style: Text | None = None
    goals: tuple[Text, ...] = ()
    interests: tuple[Text, ...] = ()
    abilities: dict[str, Annotated[float, Field(ge=0, le=1)]] = Field(default_factory=dict)
    mastery: dict[str, Annotated[float, Field(ge=0, le=1)]] = Field(default_factory=dict)


class LikelyError(Strict):
    error: Phrase
    correction: Phrase


class Obstacle(Strict):
    obstacle: Phrase
    remedy: Phrase


class TaskAnalysis(Strict):
    """The five metacognitive labels."""

    description: Phrase
    type: Phrase
    processes: Annotated[tuple[Phrase, ...], FEW]
    errors: Annotated[tuple[LikelyError, ...], FEW]
    obstacles: Annotated[tuple[Obstacle, ...], FEW]


class LessonDesign(Strict):
    """How a lesson reaches its objectives."""

    teaching_mode: TeachingMode
    path: Annotated[tuple[Phrase, ...], FEW]
    means: Annotated[tuple[Phrase, ...], FEW]
    assessment: Phrase


class LessonPlan(Strict):
    form: Form
    objectives: tuple[Text, ...]
    design: LessonDesign
    analysis: TaskAnalysis | None = None
    resources: tuple[Text, ...] | None = None
    monitoring: Monitoring | None = None
    """With `analysis` and `resources`, what the design was made from. Null means the dialogue's."""
    context_only: Literal[True] | None = None
    """It was made for an earlier dialogue, so SFT must not imitate it here."""


class DialoguePlan(Strict):
    """How one dialogue will go."""

    dialogue_mode: DialogueMode
    variant: Phrase
    path: Annotated[tuple[Phrase, ...], FEW]


class SelfEvaluation(Strict):
    """The tutor's view of its own choice of task (outer), lesson (middle) or dialogue (inner)."""

    loop: Loop
    rating: int = Field(ge=1, le=5)
    advice: Text
