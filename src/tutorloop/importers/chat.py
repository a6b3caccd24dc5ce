"""A team's own dialogues, as OpenAI `messages` or ShareGPT `conversations`."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import AliasChoices, ConfigDict, Field, field_validator, model_validator

from tutorloop.importers import limits
from tutorloop.importers.draft import Draft
from tutorloop.importers.report import Report
from tutorloop.importers.rows import Row, json_rows
from tutorloop.importers.text import Speaker, spoken
from tutorloop.records import Exercise, Outcome, Turn, UserError
from tutorloop.records.errors import located

_SURROGATE = re.compile(r"[\ud800-\udfff]")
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


def drafts(path: Path, report: Report) -> Iterator[Draft]:
    for where, value in json_rows(path):
        with located(where):
            draft = _draft(_Dialogue.model_validate(value), report.left_out)
        report.rows += 1
        if draft.turns:
            yield draft
        else:
            report.left_out["row with no turns"] += 1


def _draft(row: _Dialogue, left_out: Counter[str]) -> Draft:
    left_out["system message"] += bool(row.system)
    turns = [turn for message in row.messages for turn in _turn(message, left_out)]
    limits.check_turn_count(len(turns))
    labels = dict(row.model_extra or {})
    _check_labels(labels)
    if row.conversation_id:
        labels["conversation_id"] = row.conversation_id
    problem = Exercise(question=row.problem, answer=row.answer or None) if row.problem else None
    left_out["answer with no problem"] += bool(row.answer and turns and not problem)
    return Draft("chat", turns, problem, row.outcome, labels=labels)


def _check_labels(value: Any, depth: int = 1) -> None:
    if depth > limits.JSON_DEPTH:
        raise UserError(f"a label is nested over the limit of {limits.JSON_DEPTH} levels; flatten it")
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_labels(item, depth + isinstance(item, dict | list))
    elif isinstance(value, str) and _SURROGATE.search(value):
        raise UserError(r"a label holds half of a character, such as \ud83d alone; remove it")
    elif isinstance(value, float) and not math.isfinite(value):
        raise UserError("a label is NaN or infinite; write null")


def _turn(message: _Message, left_out: Counter[str]) -> list[Turn]:
    if message.role in _UNSPOKEN:
        left_out[_UNSPOKEN[message.role]] += 1
        return []
    texts = [part.text for part in message.parts if part.text is not None]
    left_out["content that is not text"] += len(message.parts) - len(texts)
    text = "\n".join(texts)
    limits.check_turn(text)
    if message.calls:
        left_out["tool call"] += 1
        if not text.strip():
            return []
    speaker = _SPEAKERS[message.role]
    return spoken(speaker, text, left_out, context_only=speaker == "tutor" and message.weight == 0)
