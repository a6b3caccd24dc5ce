"""A team's own dialogues, as OpenAI `messages` or ShareGPT `conversations`."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import AliasChoices, ConfigDict, Field, JsonValue, field_validator, model_validator

from tutorloop.importers import limits
from tutorloop.importers.draft import Draft
from tutorloop.importers.options import Options
from tutorloop.importers.own.vocabulary import folded
from tutorloop.importers.privacy.consent import Senses, is_read_as_consent
from tutorloop.importers.privacy.masking import is_a_learner_id
from tutorloop.importers.privacy.participants import Participant, as_row, participants_in
from tutorloop.importers.privacy.people import is_a_title
from tutorloop.importers.report import Report, quoted
from tutorloop.importers.rows import Row, json_rows
from tutorloop.importers.text import Speaker, spoken
from tutorloop.records import Exercise, Outcome, Turn, UserError
from tutorloop.records.erased import barred_learners
from tutorloop.records.errors import located
from tutorloop.records.reasoning import REASONING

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
_REASONING_KEYS = ("reasoning", "reasoning_content", "reasoning_details", "thinking")
_REASONING_PARTS = ("reasoning", "thinking", "redacted_thinking")


class _Part(Row):
    model_config = ConfigDict(str_strip_whitespace=False)

    text: str | None = None
    type: Any = None


class _Message(Row):
    model_config = ConfigDict(extra="allow")

    role: str = Field(validation_alias=AliasChoices("role", "from"))
    parts: list[_Part] = Field(default=[], validation_alias=AliasChoices("content", "value"))
    calls: Any = Field(default=None, validation_alias=AliasChoices("tool_calls", "function_call"))
    weight: Literal[0, 1] | None = None
    channel: Any = None
    refusal: Any = None
    """A model's, and so no refusal of consent."""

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


def drafts(path: Path, options: Options, report: Report) -> Iterator[Draft]:
    """A row with no turns is a draft too, because it may hold a refusal."""
    senses, barred = options.senses(), barred_learners()
    wanted = {"problemid", *map(folded, options.keep)}
    for where, value in json_rows(path):
        with located(where):
            row = _Dialogue.model_validate(value)
            others = row.model_extra or {}
            _check_labels(others)
            draft = _draft(row, report.left_out)
            draft.participants = _participants(row, senses)
        for key, label in others.items():
            if (
                folded(key) in wanted
                or is_a_learner_id(key, label)
                or (key == "learner" and str(label) in barred)
            ):
                draft.labels[key] = label
            elif not is_read_as_consent(key, senses):
                report.left_out[f"unused key {quoted(key)}"] += 1
        report.rows += 1
        yield draft


def _participants(row: _Dialogue, senses: Senses) -> list[Participant]:
    """A row's own keys are about its student."""
    keys = as_row(row.model_extra or {}, senses)
    if is_a_title(keys.get("name", "")):
        del keys["name"]
    student, *found = participants_in(keys, "", "student", senses)
    found += [student, Participant(None, consent=student.consent, notes=(row.conversation_id or "",))]
    for message in row.messages:
        if message.model_extra and message.role in _SPEAKERS:
            found += participants_in(as_row(message.model_extra, senses), "", _SPEAKERS[message.role], senses)
    return list(dict.fromkeys(found))


def _draft(row: _Dialogue, left_out: Counter[str]) -> Draft:
    left_out["system message"] += bool(row.system)
    turns = [turn for message in row.messages for turn in _turn(message, left_out)]
    limits.check_turn_count(len(turns))
    labels: dict[str, JsonValue] = {"conversation_id": row.conversation_id} if row.conversation_id else {}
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
    parts = [
        part for part in message.parts if part.type not in _REASONING_PARTS and message.channel != "analysis"
    ]
    reasoned = len(parts) < len(message.parts) or any(map((message.model_extra or {}).get, _REASONING_KEYS))
    left_out[REASONING] += reasoned
    if reasoned and not parts and not message.calls:
        return []
    texts = [part.text for part in parts if part.text is not None]
    left_out["content that is not text"] += len(parts) - len(texts)
    text = "\n".join(texts)
    limits.check_turn(text)
    if message.calls:
        left_out["tool call"] += 1
        if not text.strip():
            return []
    speaker = _SPEAKERS[message.role]
    return spoken(speaker, text, left_out, context_only=speaker == "tutor" and message.weight == 0)
