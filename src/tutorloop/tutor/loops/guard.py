"""The faults in a text that a learner would see."""

from dataclasses import replace
from typing import Literal

from tutorloop.records import Exercise, ReplyInput
from tutorloop.skills.checks import CheckName, check_reply, mark_answer
from tutorloop.skills.checks.findings import findings_in
from tutorloop.skills.checks.keys import key_of
from tutorloop.skills.checks.leaks import gives_away
from tutorloop.skills.checks.marking import Attempt
from tutorloop.skills.checks.teaching import contradicts, echoed_texts, quotes

Fault = CheckName | Literal["contradiction", "echo"]

NEVER_SHOWN: frozenset[Fault] = frozenset({"leak", "false_arithmetic", "contradiction"})


def faults_of(text: str, given: ReplyInput) -> set[Fault]:
    return {name for name, found in check_reply(text, given).items() if found}


def misjudges(text: str, given: ReplyInput, attempt: Attempt | None) -> bool:
    """Whether a reply's verdict goes against the mark. `attempt` is the model's where the rules are unsure.

    A value that is not the key may be confirmed only as a sound step, even if the model saw no answer in it.
    """
    findings = findings_in(given)
    if given.problem and findings.attempt == "unsure":
        is_unmarked = attempt in ("none", "unsure") and mark_answer(findings.said, given.problem) is False
        findings = replace(findings, attempt="wrong" if is_unmarked else attempt)
    return bool(contradicts(text, findings))


def parrots(text: str, given: ReplyInput) -> bool:
    """Whether it is the question or the learner's last sentence, almost word for word.

    The reward's check for an echo is looser, and would withhold a hint that narrows the question.
    """
    question, sentence = echoed_texts(given)
    return bool(sentence) and any(quotes(text, said) and quotes(said, text) for said in (question, sentence))


def holds_the_answer(text: str, problem: Exercise | None) -> bool:
    """One that is a value. A reading task's material holds its answer by design."""
    key = key_of(problem) if problem else None
    return bool(key and key.values and gives_away(text, ReplyInput(problem=problem)))
