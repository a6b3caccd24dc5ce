"""Records as calls of a skill: what was asked, and what the teacher answered."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from tutorloop.records import (
    AnalyseTaskInput,
    AnyRecord,
    Candidate,
    DesignDialogueInput,
    DesignLessonInput,
    DialogicCase,
    Exercise,
    Log,
    MetacognitiveCase,
    Problem,
    Ranking,
    ReplyInput,
    SkillInput,
    SkillName,
)
from tutorloop.records.inputs import Situation
from tutorloop.skills.prompts import output_of, output_text


@dataclass(frozen=True)
class Example:
    input: SkillInput
    output: str


def situation_of(record: AnyRecord) -> Situation:
    if isinstance(record, Problem):
        return Situation(problem=Exercise(**record.model_dump(include=set(Exercise.model_fields))))
    given = record.input if isinstance(record, Ranking) else record
    return Situation(**{name: getattr(given, name) for name in Situation.model_fields})


def examples_of(record: AnyRecord) -> Iterator[Example]:
    """Every output in a record that a model could imitate. In a ranking, those are what annotators wrote."""
    if isinstance(record, Ranking):
        written = (output_text(judgement.better) for judgement in record.judgements if judgement.better)
        yield from (Example(record.input, output) for output in dict.fromkeys(written))
    if not isinstance(record, Log | DialogicCase | MetacognitiveCase):
        return
    situation: dict[str, Any] = {**dict(situation_of(record)), "language": record.language}
    if isinstance(record, MetacognitiveCase):
        yield Example(AnalyseTaskInput(**situation), output_text(record.analysis))
        return
    if record.subject:
        yield from _plans(record, situation)
    yield from _replies(record, situation)


def as_rankings(record: AnyRecord, skills: Collection[SkillName]) -> Iterator[Ranking]:
    """Each output of these skills as the one candidate of a ranking. A ranking is itself."""
    if isinstance(record, Ranking):
        yield from [record] if record.input.skill in skills else []
        return
    author = getattr(record, "model_version", None) or "logged"
    for example in examples_of(record):
        if (skill := example.input.skill) in skills:
            yield Ranking(
                input=example.input,
                candidates=[Candidate(output=output_of(skill, example.output), author=author)],
                **record.model_dump(include={"source", "problem_key", "labels"}),
            )


def _plans(record: Log | DialogicCase, situation: dict[str, Any]) -> Iterator[Example]:
    if isinstance(record, DialogicCase):
        asked = DesignDialogueInput(form=record.form, teaching_mode=record.teaching_mode, **situation)
    else:
        asked = DesignDialogueInput.following(record.lesson_plan, **situation)
        if (plan := record.lesson_plan) and not plan.context_only:
            lesson = DesignLessonInput(
                form=plan.form,
                objectives=plan.objectives,
                analysis=plan.analysis,
                resources=plan.resources or (),
                **situation | {"monitoring": plan.monitoring or record.monitoring},
            )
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
            first = record.turns[start]
            asked = ReplyInput(
                turns=record.turns[:start],
                role=role,
                dialogue_plan=record.dialogue_plan,
                passages=first.passages or (),
                **situation | {"monitoring": first.monitoring or record.monitoring},
            )
            yield Example(asked, "\n".join(messages))
        start += len(messages)
