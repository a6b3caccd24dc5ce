"""The five records."""

from abc import abstractmethod
from collections.abc import Container
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    PositiveInt,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)

from tutorloop.records.base import Labeller, Source, Strict, Text, digest, language_of
from tutorloop.records.inputs import OUTPUT_TYPES, ReplyInput, Situation, SkillInput, SkillOutput
from tutorloop.records.languages import LanguageCode
from tutorloop.records.licences import MRBENCH_CREDIT, MRBENCH_FROM_MATHDIAL
from tutorloop.records.reasoning import NOTHING_SAID, as_stored
from tutorloop.records.splits import Split, canonical, conversation_key, problem_key, split_of
from tutorloop.records.teaching import (
    DialoguePlan,
    Exercise,
    Form,
    LessonDesign,
    LessonPlan,
    SelfEvaluation,
    TaskAnalysis,
    TeachingMode,
    Turn,
)

_TEXT = TypeAdapter[str](Text, config=Strict.model_config)

Outcome = Literal["solved", "revealed", "unsolved"]
"""`revealed`: the learner got there because the tutor gave the answer."""


class Record(Strict):
    """`id`, `language` and `problem_key` are derived from the content unless they are given."""

    schema_version: Literal[1] = 1
    id: str = ""
    language: LanguageCode = "en"
    source: Source = Source(name="unknown")
    labeller: Labeller | None = None
    problem_key: str = ""
    labels: dict[str, JsonValue] = Field(default_factory=dict)
    """A publisher's own labels. They are kept and counted, and never shown to a model."""

    @property
    def split(self) -> Split:
        return split_of(self.problem_key)

    @abstractmethod
    def _content(self) -> tuple[object, ...]:
        """What makes the id. Ratings and judgements are no part of it, so adding one keeps the id."""

    @abstractmethod
    def _subject_and_turns(self) -> tuple[str | None, tuple[Turn, ...]]: ...

    @model_validator(mode="after")
    def _derive(self) -> Self:
        subject, turns = self._subject_and_turns()
        derived: dict[str, Any] = {}
        if not self.id:
            derived["id"] = digest(self._content())
        if "language" not in self.model_fields_set:
            derived["language"] = language_of(" ".join([subject or "", *(turn.content for turn in turns)]))
        if not self.problem_key:
            derived["problem_key"] = problem_key(subject) if subject else _opening_key(turns)
        if subject and self.source.credit == MRBENCH_CREDIT:  # Its dialogues from Bridge state no problem.
            derived["source"] = Source(**MRBENCH_FROM_MATHDIAL)
        self.__dict__.update(derived)  # The model is frozen to its users, not to its own construction.
        return self


def _opening_key(turns: tuple[Turn, ...]) -> str:
    """A key for a conversation with no id: its opening, which a ranking cut from it shares.

    The opening runs to the student's first turn that is more than a greeting.
    """
    opening = []
    for turn in turns:
        opening.append(canonical(turn.content))
        if turn.role == "student" and (len(opening[-1]) >= 16 or any(map(str.isdigit, opening[-1]))):
            break
    return conversation_key("", " ".join(opening))


def _spoken(turns: tuple[Turn, ...]) -> list[tuple[str, str]]:
    return [(turn.role, turn.content) for turn in turns]


class _Dialogue(Situation, Record):
    turns: tuple[Turn, ...] = Field(min_length=1)

    def _subject_and_turns(self) -> tuple[str | None, tuple[Turn, ...]]:
        return self.subject, self.turns


class DialogueRating(Strict):
    """One annotator's rating of a whole dialogue."""

    annotator: Labeller
    overall: int = Field(ge=1, le=5)
    batch: str | None = None
    task_version: str | None = None


class Log(_Dialogue):
    """One tutoring dialogue, with whatever else was recorded. Only `turns` is required."""

    kind: Literal["log"] = "log"
    lesson_plan: LessonPlan | None = None
    dialogue_plan: DialoguePlan | None = None
    outcome: Outcome | None = None
    model_version: str | None = None
    self_evaluations: tuple[SelfEvaluation, ...] | None = None
    ratings: tuple[DialogueRating, ...] = ()

    def _content(self) -> tuple[object, ...]:
        return self.kind, self.subject, _spoken(self.turns)

    def with_context_only(self, places: Container[int]) -> Self:
        """A copy in which SFT does not imitate the turns at these places."""
        turns = tuple(
            turn.model_copy(update={"context_only": True}) if place in places else turn
            for place, turn in enumerate(self.turns)
        )
        return self.model_copy(update={"turns": turns})


class MetacognitiveCase(Situation, Record):
    """A task or problem, with how learners work through it and go wrong."""

    kind: Literal["metacognitive_case"] = "metacognitive_case"
    analysis: TaskAnalysis

    def _content(self) -> tuple[object, ...]:
        return self.kind, self.subject, self.analysis

    def _subject_and_turns(self) -> tuple[str | None, tuple[Turn, ...]]:
        if self.subject is None:
            raise ValueError("give a task or a problem")
        return self.subject, ()


class DialogicCase(_Dialogue):
    """A good dialogue, labelled with its teaching mode, and its dialogue mode, variant and path."""

    kind: Literal["dialogic_case"] = "dialogic_case"
    form: Form | None = None
    teaching_mode: TeachingMode
    dialogue_plan: DialoguePlan

    def _content(self) -> tuple[object, ...]:
        return self.kind, self.subject, _spoken(self.turns), self.teaching_mode, self.dialogue_plan


def _as_the_nearest_type(output: object) -> object:
    """So that a mistake is explained once, and not once for each type that it might have been."""
    if not isinstance(output, dict):
        return output if isinstance(output, Strict) else _TEXT.validate_python(output)
    types: tuple[type[Strict], ...] = (TaskAnalysis, LessonDesign, DialoguePlan)
    return max(types, key=lambda kind: len(kind.model_fields.keys() & output)).model_validate(output)


_Output = Annotated[SkillOutput, BeforeValidator(_as_the_nearest_type)]


class Candidate(Strict):
    output: _Output
    author: str | None = None
    """The model or person who wrote it. No model sees this."""

    @field_validator("output")
    @classmethod
    def _holds_no_reasoning(cls, output: SkillOutput, info: ValidationInfo) -> SkillOutput:
        return (as_stored(output, info) or NOTHING_SAID) if isinstance(output, str) else output


class Judgement(Strict):
    """One annotator's view of a ranking. Both lists follow the order of the candidates."""

    annotator: Labeller
    ranks: tuple[PositiveInt, ...] | None = None
    """1 is best. Equal numbers are ties, and numbers may be skipped."""
    ratings: tuple[dict[str, str], ...] | None = None
    """Rubric dimension to level name. Any dimension may be missing."""
    better: _Output | None = None
    """What the annotator wrote in place of the candidates. SFT imitates it."""
    batch: str | None = None
    task_version: str | None = None

    @field_validator("better")
    @classmethod
    def _holds_no_reasoning(cls, better: SkillOutput | None, info: ValidationInfo) -> SkillOutput | None:
        return (as_stored(better, info) or None) if isinstance(better, str) else better


class Ranking(Record):
    """Candidate outputs for one input of a skill, and what annotators made of them."""

    kind: Literal["ranking"] = "ranking"
    input: SkillInput
    candidates: tuple[Candidate, ...] = Field(min_length=1)
    judgements: tuple[Judgement, ...] = ()

    def _content(self) -> tuple[object, ...]:
        subject, turns = self._subject_and_turns()
        return self.kind, subject, _spoken(turns), [candidate.output for candidate in self.candidates]

    def _subject_and_turns(self) -> tuple[str | None, tuple[Turn, ...]]:
        return self.input.subject, self.input.turns if isinstance(self.input, ReplyInput) else ()

    @model_validator(mode="after")
    def _has_one_language(self) -> Self:
        """The input's language chooses the template, so a language given to either holds for both."""
        if "language" in self.model_fields_set and "language" not in self.input.model_fields_set:
            self.__dict__["input"] = self.input.model_copy(update={"language": self.language})
        self.__dict__["language"] = self.input.language
        return self

    @model_validator(mode="after")
    def _lines_up(self) -> Self:
        expected = OUTPUT_TYPES[self.input.skill]
        if not all(isinstance(candidate.output, expected) for candidate in self.candidates):
            raise ValueError(f"every candidate for {self.input.skill} must be a {expected.__name__}")
        for judgement in self.judgements:
            if not isinstance(judgement.better, expected | None):
                raise ValueError(f"a better output for {self.input.skill} must be a {expected.__name__}")
            for name, values in (("ranks", judgement.ranks), ("ratings", judgement.ratings)):
                if values is not None and len(values) != len(self.candidates):
                    raise ValueError(
                        f"{judgement.annotator.name} gives {len(values)} {name} for "
                        f"{len(self.candidates)} candidates; give one for each"
                    )
        return self


class Problem(Exercise, Record):
    kind: Literal["problem"] = "problem"

    def _content(self) -> tuple[object, ...]:
        return self.kind, self.question, self.answer

    def _subject_and_turns(self) -> tuple[str | None, tuple[Turn, ...]]:
        return self.question, ()


AnyRecord = Annotated[Log | MetacognitiveCase | DialogicCase | Ranking | Problem, Field(discriminator="kind")]


def batches_of(record: AnyRecord) -> set[str]:
    """The annotation batches in which teachers made or judged it."""
    answers = (*getattr(record, "judgements", ()), *getattr(record, "ratings", ()))
    return {
        str(batch) for batch in (record.labels.get("batch"), *(answer.batch for answer in answers)) if batch
    }
