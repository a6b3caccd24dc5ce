"""What a step has to work with, and what it tells the model."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from tutorloop.records import Exercise, Language, Monitoring, SelfEvaluation
from tutorloop.records.base import with_texts
from tutorloop.records.files import read_yaml
from tutorloop.records.inputs import Situation
from tutorloop.records.teaching import Loop
from tutorloop.skills.client import Client
from tutorloop.skills.prompts import Message, TooLongError
from tutorloop.skills.untrained import Untrained
from tutorloop.tutor.courses.course import Passage
from tutorloop.tutor.courses.retrieval import Library
from tutorloop.tutor.lesson import Lesson, Study
from tutorloop.tutor.loops.guard import holds_the_answer
from tutorloop.tutor.loops.skills import Brief, Reflection
from tutorloop.tutor.settings import TutorSettings

_In = TypeVar("_In", bound=Situation)
_Out = TypeVar("_Out")

_SHORTER = (400, 150, 60, 20)  # Characters.


@dataclass(frozen=True)
class Room:
    lesson: Lesson
    library: Library
    settings: TutorSettings
    client: Client
    version: str
    studies: dict[str, Study] = field(default_factory=dict)
    """This version's analyses of tasks, which are the same for every learner."""
    report: Callable[[str], None] = lambda part: None
    """Says which part of a long step has begun."""

    def ask(self, skill: Callable[..., _Out], given: _In, *options: Any) -> _Out:
        return shortening(skill, self.client, given, *options)

    def situation(self, **changes: Any) -> dict[str, Any]:
        """The fields that every skill's input has."""
        lesson = self.lesson
        return {
            "language": lesson.language,
            "task": lesson.task.as_task() if lesson.task else None,
            "problem": lesson.task.problem if lesson.task else None,
            "profile": lesson.shown_profile,
        } | changes

    def brief(self, loop: Loop, **fields: Any) -> Brief:
        fields = (
            self.situation(advice=[evaluation.advice for evaluation in self.lesson.recent(loop)]) | fields
        )
        if problem := fields["problem"]:
            fields["problem"] = Exercise(question=problem.question)
        return Brief(**fields)

    def monitoring(self, advice: Loop | None = None) -> Monitoring | None:
        """The last finished round. A trained skill gets its loop's advice here, having no other place."""
        lesson, lines, measures = self.lesson, [], {}
        for round_ in [round_ for round_ in lesson.rounds if round_.dialogue and round_.dialogue.outcome][
            -1:
        ]:
            assert round_.dialogue
            lines += [self.note(str(round_.dialogue.outcome)), round_.dialogue.summary]
            lines += [self.note("missed", q.problem.question) for q in round_.questions if q.right is False]
            measures = round_.measures
        lines += [
            self.note("advice", evaluation.advice) for evaluation in (lesson.recent(advice) if advice else ())
        ]
        return Monitoring(summary=" ".join(filter(None, lines)), measures=measures) if lines else None

    def note(self, name: str, *values: object) -> str:
        return _notes()[name][self.lesson.language].format(*values)

    def passages(self, query: str, problem: Exercise | None) -> list[Passage]:
        """Within a third of the prompt. The learner sees them, so none may hold a numerical answer."""
        count, room = self.settings.teaching.passages, self.client.prompting.max_tokens // 3
        chosen: list[Passage] = []
        for passage in self.library.search(query, 3 * count):
            if len(chosen) < count and not holds_the_answer(passage.text, problem):
                size = self.client.length([Message(role="user", content=passage.text)])
                if size <= room:
                    chosen.append(passage)
                    room -= size
        return chosen

    def evaluate(self, loop: Loop, skill: Untrained[Brief, Reflection], **fields: Any) -> SelfEvaluation:
        return SelfEvaluation(loop=loop, **dict(self.ask(skill, self.brief(loop, **fields))))


def shortening(skill: Callable[..., _Out], client: Client, given: _In, *options: Any) -> _Out:
    """Where the prompt is too long even without its old turns, all but the task and problem is cut."""
    with suppress(TooLongError):
        return skill(client, given, *options)
    for most in _SHORTER[:-1]:
        with suppress(TooLongError):
            return skill(client, _shortened(given, most), *options)
    return skill(client, _shortened(given, _SHORTER[-1]), *options)


def _shortened(given: _In, most: int) -> _In:
    cut = with_texts(
        given, lambda text: text if len(text) <= most else f"{text[: most // 2]}…{text[-most // 2 :]}"
    )
    return cut.model_copy(update={"task": given.task, "problem": given.problem})


@cache
def _notes() -> dict[str, dict[Language, str]]:
    notes: dict[str, dict[Language, str]] = read_yaml(Path(__file__).with_name("notes.yaml"))
    return notes
