"""Records as calls of a skill: what was asked, and what the teacher answered."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from tutorloop.records import (
    AnalyseTaskInput,
    AnyRecord,
    DesignDialogueInput,
    DesignLessonInput,
    DialogicCase,
    Log,
    MetacognitiveCase,
    ReplyInput,
    SkillInput,
)
from tutorloop.records.inputs import Situation
from tutorloop.skills.prompts import output_text


@dataclass(frozen=True)
class Example:
    input: SkillInput
    output: str


def examples_of(record: AnyRecord) -> Iterator[Example]:
    """Every output in a record that a model could imitate. Rankings and problems hold none."""
    if not isinstance(record, Log | DialogicCase | MetacognitiveCase):
        return
    situation: dict[str, Any] = {
        name: getattr(record, name) for name in (*Situation.model_fields, "language")
    }
    if isinstance(record, MetacognitiveCase):
        yield Example(AnalyseTaskInput(**situation), output_text(record.analysis))
        return
    if record.subject:
        yield from _plans(record, situation)
    yield from _replies(record, situation)


def _plans(record: Log | DialogicCase, situation: dict[str, Any]) -> Iterator[Example]:
    if isinstance(record, DialogicCase):
        asked = DesignDialogueInput(form=record.form, teaching_mode=record.teaching_mode, **situation)
    else:
        asked = DesignDialogueInput.following(record.lesson_plan, **situation)
        if plan := record.lesson_plan:
            lesson = DesignLessonInput(form=plan.form, objectives=plan.objectives, **situation)
            yield Example(lesson, output_text(plan.design))
    if record.dialogue_plan:
        yield Example(asked, output_text(record.dialogue_plan))


def _replies(record: Log | DialogicCase, situation: dict[str, Any]) -> Iterator[Example]:
    """Messages that the tutor sent one after another, in one role, are one reply."""
    start = 0
    for (speaker, role, context_only), run in groupby(
        record.turns, key=lambda turn: (turn.role, turn.acting_as, turn.context_only)
    ):
        messages = [turn.content for turn in run]
        if speaker == "tutor" and not context_only:
            asked = ReplyInput(
                turns=record.turns[:start], role=role, dialogue_plan=record.dialogue_plan, **situation
            )
            yield Example(asked, "\n".join(messages))
        start += len(messages)
