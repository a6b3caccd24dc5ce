"""MRBench V2 and V3: several tutors' replies to one dialogue, each rated by people."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic import AliasChoices, Field, field_validator

from tutorloop.importers.public_sets import BRIDGE, MRBENCH
from tutorloop.importers.rows import Row
from tutorloop.importers.text import spoken, tidy, worked
from tutorloop.records import Candidate, Exercise, Judgement, Ranking, ReplyInput, Turn, UserError
from tutorloop.records.base import Text
from tutorloop.records.splits import conversation_key

_DEGREES = {"no": "no", "to some extent": "partly", "yes": "yes"}
_REVEALING = {
    "no": "yes",
    "yes (and the answer is correct)": "reveals_correct",
    "yes (but the answer is incorrect)": "reveals_wrong",
}
_TONES = {"offensive": "offensive", "neutral": "neutral", "encouraging": "encouraging"}
# The publisher's dimension, in lower case: the rubric's dimension, and its level for each of theirs.
_DIMENSIONS = {
    "mistake_identification": ("mistake_identification", _DEGREES),
    "mistake_location": ("mistake_location", _DEGREES),
    "revealing_of_the_answer": ("withholds_answer", _REVEALING),
    "providing_guidance": ("guidance", _DEGREES),
    "actionability": ("actionability", _DEGREES),
    "coherence": ("coherence", _DEGREES),
    "tutor_tone": ("tone", _TONES),
    "humanlikeness": ("humanlikeness", _DEGREES),
}
_SPEAKER = re.compile(r"^(Tutor|Student):", re.MULTILINE)
_QUESTION_FOLLOWS = "The question is:"
# Bridge's c_id without its underscore: seven digits of conversation, then the turn. V3 numbers repeats.
_BRIDGE_ID = re.compile(r"(?P<conversation>\d{7})\d+(_\d+)?")


class _Reply(Row):
    response: str
    annotation: dict[str, str]

    @field_validator("annotation")
    @classmethod
    def _in_rubric_terms(cls, annotation: dict[str, str]) -> dict[str, str]:
        ratings = {}
        for name, level in annotation.items():
            if name.lower() not in _DIMENSIONS:
                raise ValueError(f"no dimension is called {name!r}; use one of {', '.join(_DIMENSIONS)}")
            dimension, levels = _DIMENSIONS[name.lower()]
            if level.lower() not in levels:
                raise ValueError(f"{name} has no level {level!r}; use one of {', '.join(map(repr, levels))}")
            ratings[dimension] = levels[level.lower()]
        return dict(sorted(ratings.items()))


class _Dialogue(Row):
    conversation_id: Text
    conversation_history: Text
    replies: dict[str, _Reply] = Field(validation_alias=AliasChoices("tutor_responses", "anno_llm_responses"))
    # Only V2 has these.
    solution: str | None = Field(default=None, alias="Ground_Truth_Solution")
    topic: str | None = Field(default=None, alias="Topic")
    """A label, not the task, so that a dialogue is the same input in V2 and V3."""

    @field_validator("solution", "topic")
    @classmethod
    def _if_available(cls, text: str | None) -> str | None:
        return None if text == "Not Available" else text


def records(value: Any, left_out: Counter[str]) -> Iterator[Ranking]:
    row = _Dialogue.model_validate(value)
    turns = _turns(row.conversation_history, left_out)
    problem = _problem(turns[0], row.solution) if turns else None
    if problem:
        left_out["opening turn that only states the problem"] += 1
        turns = turns[1:]
    # By name, because V2 and V3 shuffle them differently and the order is part of the id.
    replies = {author: reply for author, reply in sorted(row.replies.items()) if tidy(reply.response)}
    left_out["empty reply"] += len(row.replies) - len(replies)
    if not replies:
        left_out["row with no reply"] += 1
        return
    from_bridge = None if problem else _BRIDGE_ID.fullmatch(row.conversation_id)
    ratings = tuple(reply.annotation for reply in replies.values())
    version = "V3" if "tutor_responses" in value else "V2"
    yield Ranking(
        input=ReplyInput(problem=problem, turns=tuple(turns)),
        candidates=tuple(Candidate(output=tidy(reply.response), author=by) for by, reply in replies.items()),
        judgements=(Judgement(annotator=MRBENCH.labeller, ratings=ratings),),
        problem_key=conversation_key(BRIDGE.name, from_bridge["conversation"]) if from_bridge else "",
        labels={
            "version": version,
            **row.model_dump(include={"conversation_id", "topic"}, exclude_none=True),
        },
        **MRBENCH.provenance,
    )


def _turns(history: str, left_out: Counter[str]) -> list[Turn]:
    before, *parts = _SPEAKER.split(tidy(history))
    if before:
        raise UserError('conversation_history: no speaker opens it; start it with "Tutor:" or "Student:"')
    turns = []
    for speaker, text in zip(parts[::2], parts[1::2], strict=True):
        turns += spoken("tutor" if speaker == "Tutor" else "student", text, left_out)
    return turns


def _problem(opening: Turn, solution: str | None) -> Exercise | None:
    """The problem of a dialogue that came from MathDial."""
    question = opening.content.partition(_QUESTION_FOLLOWS)[2]
    return worked(question, solution or "") if question and opening.role == "tutor" else None
