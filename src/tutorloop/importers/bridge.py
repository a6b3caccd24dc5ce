"""Bridge: excerpts of real tutoring, each with the novice tutor's reply and an expert's."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic import Field, JsonValue

from tutorloop.importers.public_sets import BRIDGE
from tutorloop.importers.rows import Row
from tutorloop.importers.text import Speaker, spoken, tidy
from tutorloop.records import Candidate, Judgement, Log, Ranking, ReplyInput, Task, Turn
from tutorloop.records.base import Text
from tutorloop.records.splits import conversation_key


class _Message(Row):
    user: Speaker
    text: str


class _Excerpt(Row):
    c_id: Text
    history: list[_Message] = Field(alias="c_h")
    novice: list[_Message] = Field(alias="c_r")
    expert: list[_Message] = Field(alias="c_r_")
    lesson_topic: str | None = None
    e: str | None = None
    z_what: str | None = None
    z_why: str | None = None
    c_revision: list[_Message] | None = None
    """How the expert imagined the dialogue going on. No student said these turns, so it stays a label."""


def records(value: Any, left_out: Counter[str]) -> Iterator[Log | Ranking]:
    row = _Excerpt.model_validate(value)
    history = _turns(row.history, left_out, context_only=True)
    novice, expert = _turns(row.novice, left_out), _turns(row.expert, left_out)
    if not expert:
        left_out["row with no expert's reply"] += 1
        return
    task = Task(description=row.lesson_topic) if row.lesson_topic else None
    key = conversation_key(BRIDGE.name, row.c_id.partition("_")[0])
    labels: dict[str, JsonValue] = row.model_dump(include={"c_id", "e", "z_what", "z_why"}, exclude_none=True)
    revision = row.model_dump(include={"c_revision"}, exclude_none=True)
    yield Log(
        task=task, turns=history + expert, problem_key=key, labels=labels | revision, **BRIDGE.provenance
    )
    if not novice:
        left_out["ranking with no novice's reply"] += 1
        return
    yield Ranking(
        input=ReplyInput(task=task, turns=history),
        candidates=(_candidate(expert, "Expert"), _candidate(novice, "Novice")),
        judgements=(Judgement(annotator=BRIDGE.labeller, ranks=(1, 2)),),
        problem_key=key,
        labels=labels,
        **BRIDGE.provenance,
    )


def _turns(messages: list[_Message], left_out: Counter[str], context_only: bool = False) -> tuple[Turn, ...]:
    turns = []
    for message in messages:
        unimitated = context_only and message.user == "tutor"
        turns += spoken(message.user, tidy(message.text), left_out, context_only=unimitated)
    return tuple(turns)


def _candidate(reply: tuple[Turn, ...], author: str) -> Candidate:
    return Candidate(output="\n".join(turn.content for turn in reply), author=author)
