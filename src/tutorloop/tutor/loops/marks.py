"""Marking a learner's turn: by the model, where the rules are unsure."""

from collections.abc import Sequence

from tutorloop.records import Exercise, Turn
from tutorloop.records.teaching import Loop
from tutorloop.skills.checks import mark_answer
from tutorloop.skills.checks.keys import key_of
from tutorloop.skills.checks.marking import Attempt, may_hold_an_answer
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
    key = key_of(problem) if problem else None
    return bool(key and key.is_checkable)


def by_the_model(room: Room, loop: Loop, problem: Exercise, turns: Sequence[Turn]) -> Attempt:
    """Of the last turn, with the key in view. What the rules know not to be the key cannot be right.

    Small models call chatter right or wrong, so neither stands for a turn with no sign of an answer.
    """
    said = turns[-1].content
    barred = {
        "right": mark_answer(said, problem) is False,
        "step": len(turns) == 1,
    }
    options = [option for option in _MEANINGS if not barred.get(option)]
    brief = room.brief(loop, problem=problem, reference=problem.answer, turns=turns)
    attempt = _MEANINGS[room.ask(skills.mark_answer, brief, options)]
    return "unsure" if attempt in ("right", "wrong") and not may_hold_an_answer(said, problem) else attempt
