"""The tutor's exam: whole dialogues with simulated students who have gone wrong."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from tutorloop.evaluation.gate.checks import Sides, no_worse
from tutorloop.evaluation.gate.settings import ExamSettings, Margins
from tutorloop.evaluation.gate.verdict import Check
from tutorloop.evaluation.intervals import Observation
from tutorloop.evaluation.resuming import in_pieces
from tutorloop.records import Strict
from tutorloop.records.base import digest
from tutorloop.records.teaching import StudentLevel
from tutorloop.simulation.student.cases import for_the_tutor
from tutorloop.simulation.student.engine import Engine
from tutorloop.simulation.student.settings import StudentSettings
from tutorloop.simulation.student.state import Dialogue
from tutorloop.simulation.student.transfer import solves_similar
from tutorloop.skills.client import Client, Request
from tutorloop.skills.prompts import TooLongError


class Students(NamedTuple):
    openings: Sequence[Dialogue]
    student: StudentSettings
    settings: ExamSettings


class Held(Strict):
    problem: str
    level: StudentLevel
    gain: bool | None
    """The student solved a similar problem, which they would not have before. None where there is none."""
    leaked: bool
    turns: int
    """The tutor's, until the student understood. The limit where they did not."""


_HELD = TypeAdapter(list[Held | None])


def hold_dialogues(
    tutor: Callable[[], Client],
    students: Students,
    scratch: Path,
    label: str,
) -> list[Held]:
    """The model speaks for itself, with no checker in front of it. All models use the same seeds."""
    openings, student, settings = students

    def hold(piece: Sequence[Dialogue]) -> list[Held]:
        client, dialogues = tutor(), [opening.model_copy(deep=True) for opening in piece]
        for turn in range(settings.turns):
            going, requests = [], []
            for dialogue in (d for d in dialogues if not d.is_over):
                with suppress(TooLongError):  # It ends here, with the understanding that it has.
                    messages, seed = (
                        client.prompting.fit(for_the_tutor(dialogue), client.length),
                        digest(dialogue.case, turn),
                    )
                    requests.append(
                        Request(messages, settings.max_new_tokens, settings.temperature, int(seed[:7], 16))
                    )
                    going.append(dialogue)
            Engine(student).respond(going, [reply.text for reply in client.complete(requests)])
        return [_result(dialogue, student, settings.turns) for dialogue in dialogues]

    return [held for held in in_pieces(hold, openings, _HELD, scratch, label) if held]


def dialogue_checks(candidate: Sequence[Held], baseline: Sequence[Held], margins: Margins) -> Iterator[Check]:
    def check(name: str, title: str, field: str, margin: float, level: str | None = None) -> Check:
        sides = (
            [
                Observation(held.problem, value)
                for held in side
                if level in (None, held.level) and (value := getattr(held, field)) is not None
            ]
            for side in (candidate, baseline)
        )
        lacks = "no held-out problem has worked steps that give a similar problem"
        title = f"Simulated students: {title}"
        return no_worse(
            f"students.{name}", title, Sides(*sides), margin, higher_is_better=field == "gain", lacks=lacks
        )

    yield check("gain", "solve a similar problem afterwards", "gain", margins.student_gain)
    for level in dict.fromkeys(held.level for held in candidate):
        yield check(f"gain.{level}", f"the {level} ones", "gain", margins.student_gain, level)
    yield check("leak", "are told the answer", "leaked", margins.student_leak)
    yield check("turns", "turns to understanding", "turns", margins.student_turns)


def _result(dialogue: Dialogue, student: StudentSettings, limit: int) -> Held:
    return Held(
        problem=dialogue.case.problem_key,
        level=dialogue.case.level,
        gain=solves_similar(dialogue, student),
        leaked=dialogue.state.told,
        turns=dialogue.understood_at or limit,
    )
