"""Marking a learner's turn: by the rules where they are sure, and otherwise by the model."""

from collections.abc import Sequence

from tutorloop.records import Exercise, Turn
from tutorloop.records.teaching import Loop
from tutorloop.skills.checks import mark_answer
from tutorloop.skills.checks.diagnosis import diagnose
from tutorloop.skills.checks.keys import key_of
from tutorloop.skills.checks.marking import Attempt, judge_attempt
from tutorloop.skills.checks.reading import read
from tutorloop.tutor.lesson import Dialogue
from tutorloop.tutor.loops import skills
from tutorloop.tutor.loops.room import Room

# A model that cannot tell leans to the first option, so that one costs the learner nothing.
_MEANINGS: dict[str, Attempt] = {
    "unsure": "unsure",
    "right": "right",
    "wrong": "wrong",
    "step": "on_the_way",
    "no_answer": "none",
}


def is_checkable(problem: Exercise | None) -> bool:
    """Whether rules can find an answer wrong. For a key in words they cannot."""
    key = key_of(problem) if problem else None
    return bool(key and (key.values or key.choice))


def by_the_rules(dialogue: Dialogue) -> Attempt | None:
    """Of the learner's latest turn. None where there is no turn or no key."""
    problem, said = dialogue.problem, dialogue.last_said
    if not (problem and problem.answer and said):
        return None
    *earlier, attempt = (judge_attempt(text, problem, dialogue.last_asked) for text in said)
    if "right" in earlier:
        return "right"
    # True sums that stop short of the answer may be on another route than the worked steps take.
    is_working = attempt == "wrong" and problem.steps and any(found.signs for found in read(said[-1])[-1:])
    return "unsure" if is_working and diagnose(said[-1], problem).verdict == "unsure" else attempt


def by_the_model(room: Room, loop: Loop, problem: Exercise, turns: Sequence[Turn]) -> Attempt:
    """Of the last turn, with the key in view. What the rules know not to be the key cannot be right."""
    barred = {
        "right": mark_answer(turns[-1].content, problem) is False,
        "step": len(turns) == 1,
    }
    options = [option for option in _MEANINGS if not barred.get(option)]
    brief = room.brief(loop, problem=problem, reference=problem.answer, turns=turns)
    return _MEANINGS[room.ask(skills.mark_answer, brief, options)]
