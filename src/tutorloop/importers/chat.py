"""A team's own dialogues, as OpenAI `messages` or ShareGPT `conversations`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import AliasChoices, ConfigDict, Field, field_validator, model_validator

from tutorloop.importers.rows import Row, Rows, json_array
from tutorloop.importers.text import Speaker, spoken
from tutorloop.records import Exercise, Log, Outcome, Source, Turn
from tutorloop.records.files import json_lines, reading
from tutorloop.records.splits import conversation_key

_SOURCE = Source(name="chat")
_SPEAKERS: dict[str, Speaker] = {
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "model", "tutor", "teacher"), "tutor"),
    **dict.fromkeys(("user", "human", "student"), "student"),
}
# A system prompt is not made the task: it is usually shared, and would give every dialogue one problem key.
_UNSPOKEN = {
    **dict.fromkeys(("system", "developer"), "system message"),
    **dict.fromkeys(("tool", "function", "observation"), "tool message"),
    "function_call": "tool call",
}


class _Part(Row):
    model_config = ConfigDict(str_strip_whitespace=False)

    text: str | None = None


class _Message(Row):
    role: str = Field(validation_alias=AliasChoices("role", "from"))
    parts: list[_Part] = Field(default=[], validation_alias=AliasChoices("content", "value"))
    calls: Any = Field(default=None, validation_alias=AliasChoices("tool_calls", "function_call"))
    weight: Literal[0, 1] | None = None

    @field_validator("role")
    @classmethod
    def _is_known(cls, role: str) -> str:
        if role.lower() not in _SPEAKERS | _UNSPOKEN:
            raise ValueError(f"unknown role; use one of {', '.join(_SPEAKERS | _UNSPOKEN)}")
        return role.lower()

    @field_validator("parts", mode="before")
    @classmethod
    def _as_parts(cls, content: Any) -> Any:
        if content is None:
            return []
        parts = content if isinstance(content, list) else [content]
        return [part if isinstance(part, dict) else {"text": part} for part in parts]

    @model_validator(mode="after")
    def _has_content(self) -> Self:
        if "parts" not in self.model_fields_set and not self.calls:
            raise ValueError('the message has no "content" or "value"; add one')
        return self


class _Dialogue(Row):
    model_config = ConfigDict(extra="allow")

    messages: list[_Message] = Field(validation_alias=AliasChoices("messages", "conversations"))
    problem: str | None = None
    answer: str | None = None
    outcome: Outcome | None = None
    conversation_id: str | None = Field(
        default=None, validation_alias=AliasChoices("conversation_id", "session_id", "id")
    )
    system: Any = None
    tools: Any = None


def rows(path: Path) -> Rows:
    """JSON Lines, or one JSON array, which is how ShareGPT exports often come."""
    with reading(path) as file:
        is_array = file.read(1) == "["
    return json_array(path) if is_array else json_lines(path)


def records(value: Any, left_out: Counter[str]) -> Iterator[Log]:
    row = _Dialogue.model_validate(value)
    left_out["system message"] += bool(row.system)
    turns = [turn for message in row.messages for turn in _turn(message, left_out)]
    if not turns:
        left_out["row with no turns"] += 1
        return
    labels = dict(row.model_extra or {})
    problem, key = None, ""
    if row.conversation_id:
        labels["conversation_id"] = row.conversation_id
    if row.problem:
        problem = Exercise(question=row.problem, answer=row.answer or None)
    else:
        left_out["answer with no problem"] += bool(row.answer)
        key = conversation_key(_SOURCE.name, row.conversation_id) if row.conversation_id else ""
    yield Log(
        problem=problem,
        turns=tuple(turns),
        outcome=row.outcome,
        problem_key=key,
        labels=labels,
        source=_SOURCE,
    )


def _turn(message: _Message, left_out: Counter[str]) -> list[Turn]:
    if message.role in _UNSPOKEN:
        left_out[_UNSPOKEN[message.role]] += 1
        return []
    texts = [part.text for part in message.parts if part.text is not None]
    left_out["content that is not text"] += len(message.parts) - len(texts)
    text = "\n".join(texts)
    if message.calls:
        left_out["tool call"] += 1
        if not text.strip():
            return []
    speaker = _SPEAKERS[message.role]
    return spoken(speaker, text, left_out, context_only=speaker == "tutor" and message.weight == 0)
