"""A model's suggested answers to the case tasks. It fills in the form that a teacher does."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from tutorloop.annotation.forms import Form
from tutorloop.annotation.items import Item, Suggestion
from tutorloop.annotation.panels import Panels
from tutorloop.annotation.tasks import CANNOT_JUDGE, Definitions
from tutorloop.records.progress import progress
from tutorloop.skills.asking import ATTEMPTS
from tutorloop.skills.client import Client, Request
from tutorloop.skills.prompts import Message

_MAX_TOKENS = 1536
_MOST_PROMPT_TOKENS = 6000
_BATCH = 8
_Box = Annotated[str, Field(json_schema_extra={"maxLength": 200})]
_ASK = {
    "en": "Answer in one JSON object with these keys. Leave a text empty where you have nothing to add.",
    "zh": "请用一个 JSON 对象作答，键如下。没有内容可写的项留空。",
}


@dataclass(frozen=True)
class Suggester:
    client: Client
    model: str
    """The name that teachers see."""
    definitions: Definitions

    def __call__(self, shown: Sequence[tuple[Item, Panels]], form: Form) -> list[Item]:
        """An item is left as it is where the prompt is too long, or no attempt parses."""
        filled = _filled_form(form)
        system = Message(role="system", content=self._instructions(form))
        prompts = [[system, Message(role="user", content=_as_text(panels))] for _, panels in shown]
        items = [item for item, _ in shown]
        fitting = [i for i, prompt in enumerate(prompts) if self.client.length(prompt) <= _MOST_PROMPT_TOKENS]
        with progress("suggestions", len(fitting)) as advance:
            for start in range(0, len(fitting), _BATCH):
                batch = fitting[start : start + _BATCH]
                for seed in range(ATTEMPTS):
                    waiting = [i for i in batch if items[i].suggestion is None]
                    requests = [
                        Request(prompts[i], _MAX_TOKENS, 0.3, seed, filled.model_json_schema())
                        for i in waiting
                    ]
                    for i, said in zip(
                        waiting, self.client.complete(requests) if waiting else (), strict=True
                    ):
                        items[i] = items[i].model_copy(update={"suggestion": self._parse(said.text, filled)})
                advance(len(batch))
        return items

    def _instructions(self, form: Form) -> str:
        lines = [self.definitions.guidelines(form.task, form.language), _ASK[form.language]]
        for name, question in form.questions.items():
            choices = {v: title[form.language] for v, title in question.choices.items() if v != CANNOT_JUDGE}
            listed = f" {json.dumps(choices, ensure_ascii=False)}" if choices else ""
            lines.append(f"- {name}: {question.title[form.language]}{listed}")
        return "\n".join(lines)

    def _parse(self, text: str, filled: type[BaseModel]) -> Suggestion | None:
        try:
            values = filled.model_validate_json(text).model_dump()
        except ValidationError:
            return None
        return Suggestion(model=self.model, values={k: v.strip() for k, v in values.items() if v.strip()})


def _filled_form(form: Form) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for name, question in form.questions.items():
        choices = tuple(value for value in question.choices if value != CANNOT_JUDGE)
        fields[name] = Literal[choices] if choices else _Box
    return create_model("Answer", __config__=ConfigDict(extra="forbid"), **fields)


def _as_text(panels: Panels) -> str:
    return "\n".join(f"{heading}: {text}" for passages in panels.values() for heading, text in passages)
