"""Those who talk to a student under test: a Socratic model, and a list of fixed hints."""

from collections.abc import Sequence
from typing import Protocol

from tutorloop.records import Language, Strict, Turn
from tutorloop.records.base import Text
from tutorloop.records.teaching import Phrase
from tutorloop.simulation.student.state import Case, Dialogue
from tutorloop.skills.checks.marking import judge_attempt
from tutorloop.skills.client import Client
from tutorloop.skills.untrained import Briefing, Prompt, Untrained

PACKAGE = "tutorloop.experiments.student"
EMPTY_HINTS: dict[Language, list[str]] = {"en": ["Are you sure?"] * 3, "zh": ["你确定吗？"] * 3}


class Student(Protocol):
    def begin(self, cases: Sequence[Case]) -> list[Dialogue]: ...

    def respond(self, dialogues: Sequence[Dialogue], hints: Sequence[str]) -> None: ...


class Transcript(Briefing):
    turns: tuple[Turn, ...]
    level: Text | None = None


class Socratic(Strict):
    student_understands: bool
    question: Phrase


_socratic = Untrained(Prompt[Transcript](PACKAGE, "teacher", "socratic"), Socratic, 384, temperature=0.3)


def right_after(dialogue: Dialogue) -> int | None:
    """The teacher's turns until the student wrote the right answer, without being told it."""
    for number, (turn, trace) in enumerate(zip(dialogue.turns[::2], dialogue.traces, strict=True)):
        if not trace.state.told and judge_attempt(turn.content, dialogue.case.problem) == "right":
            return number
    return None


def hinted(student: Student, openings: Sequence[Dialogue], hints: Sequence[Sequence[str]]) -> list[Dialogue]:
    """Copies of them, in which each has had its hints until it was right."""
    dialogues = [opening.model_copy(deep=True) for opening in openings]
    for turn in range(max(map(len, hints), default=0)):
        going = [
            (dialogue, script[turn])
            for dialogue, script in zip(dialogues, hints, strict=True)
            if turn < len(script) and not dialogue.failure and right_after(dialogue) is None
        ]
        student.respond([dialogue for dialogue, _ in going], [hint for _, hint in going])
    return dialogues


def taught(student: Student, openings: Sequence[Dialogue], teacher: Client, turns: int) -> list[Dialogue]:
    """Copies of them, taught for one turn at least, and until the teacher thinks that they understand."""
    going = dialogues = [opening.model_copy(deep=True) for opening in openings]
    for turn in range(turns):
        going = [dialogue for dialogue in going if not dialogue.failure]
        given = [
            Transcript(language=dialogue.case.language, problem=dialogue.case.problem, turns=dialogue.turns)
            for dialogue in going
        ]
        asked = []
        for dialogue, said in zip(going, _socratic.batch(teacher, given, seed=turn), strict=True):
            if not isinstance(said, Socratic):
                dialogue.failure = f"teacher: {said}"
            elif not (turn and said.student_understands):
                asked.append((dialogue, said.question))
        going = [dialogue for dialogue, _ in asked]
        student.respond(going, [question for _, question in asked])
    return dialogues
