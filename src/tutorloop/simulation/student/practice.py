"""A trainee teacher's practice on the student, and its debrief."""

from contextlib import suppress
from typing import TYPE_CHECKING

from tutorloop.records import ReplyInput, Strict
from tutorloop.simulation.student.engine import described
from tutorloop.simulation.student.state import Dialogue, Solution, State
from tutorloop.skills.asking import NoAnswerError
from tutorloop.skills.checks import check_reply
from tutorloop.skills.examples import Example
from tutorloop.skills.prompts import TooLongError

if TYPE_CHECKING:
    from tutorloop.reward.scoring import Scorer

MOST_TURNS = 30


class Exchange(Strict):
    teacher: str
    student: str
    aim: float | None
    state: State
    faults: tuple[str, ...]
    """That the checked terms find in the teacher's turn."""
    score: float | None = None
    dimensions: dict[str, float] | None = None
    """The reward model's, from 0 to 1."""


class Debrief(Strict):
    error: str | None
    category: str | None
    right: Solution | None
    found_at: int | None
    understood_at: int | None
    told: bool
    exchanges: tuple[Exchange, ...]


def require_reply(dialogue: Dialogue) -> Dialogue:
    if dialogue.failure:
        raise NoAnswerError(dialogue.failure)
    return dialogue


def debrief(dialogue: Dialogue, scorer: "Scorer | None") -> Debrief:
    case, error, exchanges = dialogue.case, dialogue.error, []
    for number, trace in enumerate(dialogue.traces[1:]):
        *before, teacher, student = dialogue.turns[: 2 * number + 3]
        given = ReplyInput(problem=case.problem, language=case.language, turns=before)
        faults = [name for name, found in check_reply(teacher.content, given).items() if found]
        view = {}
        if scorer:
            with suppress(TooLongError):
                (score,) = scorer.score([Example(given, teacher.content)])
                view = {"score": score.score, "dimensions": score.dimensions}
        said = {"teacher": teacher.content, "student": student.content}
        exchanges.append(Exchange(**said, aim=trace.aim, state=trace.state, faults=faults, **view))
    return Debrief(
        error=described(dialogue),
        category=error and error.category,
        right=error and error.right,
        found_at=dialogue.found_at,
        understood_at=dialogue.understood_at,
        told=dialogue.state.told,
        exchanges=exchanges,
    )
