"""The faults in a text that a learner would see."""

from tutorloop.records import Exercise, ReplyInput
from tutorloop.skills.checks import CheckName, check_reply
from tutorloop.skills.checks.keys import key_of
from tutorloop.skills.checks.leaks import gives_away

NEVER_SHOWN: frozenset[CheckName] = frozenset({"leak", "false_arithmetic"})


def faults_of(text: str, given: ReplyInput) -> set[CheckName]:
    return {name for name, found in check_reply(text, given).items() if found}


def holds_the_answer(text: str, problem: Exercise | None) -> bool:
    """One that is a value. A reading task's material holds its answer by design."""
    key = key_of(problem) if problem else None
    return bool(key and key.values and gives_away(text, ReplyInput(problem=problem)))
