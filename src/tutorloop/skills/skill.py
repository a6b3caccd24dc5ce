"""The four trained skills, and how one is called."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from tutorloop.records import (
    AnalyseTaskInput,
    DesignDialogueInput,
    DesignLessonInput,
    DialoguePlan,
    LessonDesign,
    ReplyInput,
    SkillInput,
    SkillName,
    TaskAnalysis,
)
from tutorloop.skills.asking import NoAnswerError, answers, only
from tutorloop.skills.client import Client

In = TypeVar("In", bound=SkillInput)
Out = TypeVar("Out")


@dataclass(frozen=True)
class Skill(Generic[In, Out]):
    output_type: type[Out]
    max_tokens: int

    def __call__(
        self, client: Client, given: In, *, temperature: float = 0.7, seed: int | None = None
    ) -> Out:
        return only(self.batch(client, [given], temperature=temperature, seed=seed))

    def batch(
        self, client: Client, inputs: Sequence[In], *, temperature: float = 0.7, seed: int | None = None
    ) -> list[Out | NoAnswerError]:
        """An answer for each input, or the error in its place, so that the caller can count failures."""
        prompts = [client.prompting.fit(given, client.length) for given in inputs]
        return answers(client, prompts, self.output_type, self.max_tokens, temperature, seed)


analyse_task = Skill[AnalyseTaskInput, TaskAnalysis](TaskAnalysis, max_tokens=3072)
design_lesson = Skill[DesignLessonInput, LessonDesign](LessonDesign, max_tokens=2048)
design_dialogue = Skill[DesignDialogueInput, DialoguePlan](DialoguePlan, max_tokens=1024)
reply = Skill[ReplyInput, str](str, max_tokens=512)

SKILLS: dict[SkillName, Skill[Any, Any]] = {
    "analyse_task": analyse_task,
    "design_lesson": design_lesson,
    "design_dialogue": design_dialogue,
    "reply": reply,
}
