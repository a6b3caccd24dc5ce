"""The logic component: what rules can say of a learner's answer, and of text that a learner would see."""

import re

from tutorloop.records import Exercise, ReplyInput
from tutorloop.records.splits import canonical
from tutorloop.skills.checks import CheckName, check_reply
from tutorloop.skills.maths import gives_away, judge_attempt
from tutorloop.skills.numerals import plain

NEVER_SHOWN: frozenset[CheckName] = frozenset({"leak", "false_arithmetic"})

_TELLING = (
    r"(?:(?:answer|option|choice|one)(?: is| would be|:)|choose|pick"
    r"|答案(?:就|应该)?[是为:]|选择?)\W*(?:the )?"
)
_GIVING_UP = re.compile(
    "(?:sorry)?(?:i?do(?:nt|not)know|idk|i?dunno|(?:ihave)?noidea|(?:im)?notsure|icant|igiveup)"
    "|(?:老师)?(?:这道?题)?(?:我不会做?|不会做|我?不(?:知道|懂|清楚))[啊呀]?"
)


def faults_of(text: str, given: ReplyInput) -> set[CheckName]:
    checks = check_reply(text, given)
    if checks["leak"] is None and given.problem:
        checks["leak"] = _quotes_the_answer(text, given.problem, given)
    return {name for name, found in checks.items() if found}


def holds_the_answer(text: str, problem: Exercise | None) -> bool:
    """A numerical one. A reading task's material holds its answer by design."""
    return bool(problem and gives_away(text, ReplyInput(problem=problem)))


def is_checkable(problem: Exercise | None) -> bool:
    return problem is not None and judge_attempt("", problem) is not None


def mark(said: str, problem: Exercise) -> bool | None:
    """None where only a reader can tell."""
    if (attempt := judge_attempt(said, problem)) is not None:
        return attempt == "right"
    if canonical(said) and canonical(said) == canonical(problem.answer or ""):
        return True
    return False if _GIVING_UP.fullmatch(re.sub(r"[\W_]", "", said.casefold())) else None


def _quotes_the_answer(text: str, problem: Exercise, given: ReplyInput) -> bool:
    """An answer in words is caught only word for word.

    One that is short, or is among the words already spoken, is caught only where it is named as the answer.
    """
    pieces = re.findall(r"[a-z]+|[^\s.,;:!?。，；：！？、'\"“”‘’]", plain(problem.answer or ""))
    said = [turn.content for turn in given.turns if turn.role == "student"]
    if not pieces or any(mark(own, problem) for own in said):
        return False
    answer = r"(?<![a-z\d])" + r"[\s,，、;；:：'’]*".join(map(re.escape, pieces)) + r"(?![a-z\d])"
    common = len("".join(pieces)) < 2 or "".join(pieces) in ("yes", "no", "true", "false")
    if common or any(re.search(answer, plain(own)) for own in (problem.question, *said)):
        answer = _TELLING + answer
    return bool(re.search(answer, plain(text)))
