"""The four trained skills, and how one is called."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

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
    UserError,
)
from tutorloop.records.errors import explain
from tutorloop.skills.client import Client, Completion, Request

In = TypeVar("In", bound=SkillInput)
Out = TypeVar("Out")

ATTEMPTS = 3


class NoAnswerError(UserError):
    """No attempt gave an answer that parses."""


@dataclass(frozen=True)
class Skill(Generic[In, Out]):
    input_type: type[In]
    output_type: type[Out]
    max_tokens: int

    def __call__(
        self, client: Client, given: In, *, temperature: float = 0.7, seed: int | None = None
    ) -> Out:
        (answer,) = self.batch(client, [given], temperature=temperature, seed=seed)
        if isinstance(answer, NoAnswerError):
            raise answer
        return answer

    def batch(
        self, client: Client, inputs: Sequence[In], *, temperature: float = 0.7, seed: int | None = None
    ) -> list[Out | NoAnswerError]:
        """An answer for each input, or the error in its place, so that the caller can count failures."""
        schema = None if self.output_type is str else TypeAdapter(self.output_type).json_schema()
        prompts = [client.prompting.fit(given, client.length) for given in inputs]
        seeds = random.Random(seed)
        answers: dict[int, Out | NoAnswerError] = {}
        waiting = list(range(len(inputs)))
        for _ in range(ATTEMPTS):
            if not waiting:
                break
            requests = [
                Request(prompts[i], self.max_tokens, temperature, seeds.getrandbits(31), schema)
                for i in waiting
            ]
            for i, completion in zip(waiting, client.complete(requests), strict=True):
                answers[i] = self._parse(completion)
            waiting = [i for i in waiting if isinstance(answers[i], NoAnswerError)]
        return [answers[i] for i in range(len(inputs))]

    def _parse(self, completion: Completion) -> Out | NoAnswerError:
        text = completion.text.strip()
        if not completion.finished:
            fault = f"it did not end within {self.max_tokens} tokens"
        elif not text:
            fault = "it was empty"
        elif self.output_type is str:
            return cast(Out, text)
        else:
            try:
                return TypeAdapter(self.output_type).validate_json(text)
            except ValidationError as error:
                fault = f"it did not follow the schema ({explain(error, most=1)})"
        return NoAnswerError(f"the model gave no usable answer in {ATTEMPTS} attempts; the last time {fault}")


analyse_task = Skill(AnalyseTaskInput, TaskAnalysis, max_tokens=3072)
design_lesson = Skill(DesignLessonInput, LessonDesign, max_tokens=2048)
design_dialogue = Skill(DesignDialogueInput, DialoguePlan, max_tokens=1024)
reply = Skill(ReplyInput, str, max_tokens=512)

SKILLS: dict[SkillName, Skill[Any, Any]] = {
    "analyse_task": analyse_task,
    "design_lesson": design_lesson,
    "design_dialogue": design_dialogue,
    "reply": reply,
}
