"""Whether a reply answers what the student did: its verdict, its aim, and whether it says anything new."""

import re
from collections import Counter
from typing import Literal

from tutorloop.records import ReplyInput
from tutorloop.records.splits import canonical
from tutorloop.skills.checks.cues import content_words, last_sentence, length_of, sentences_of
from tutorloop.skills.checks.diagnosis import steps_of
from tutorloop.skills.checks.findings import Findings, findings_of
from tutorloop.skills.checks.markup import unmarked
from tutorloop.skills.checks.verdicts import verdict_in

TeachingCheck = Literal["echo", "contradiction", "misaim"]

_NUMERAL = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_COPIED = 0.75  # Of a sentence's words and numbers.
_SHORTEST_QUOTED = 5  # Characters. "54" may turn up in any reply.
_FRAME = 4  # Words of its own, such as "let's think" or "you said ... explain why".


def check_teaching(reply: str, given: ReplyInput) -> dict[TeachingCheck, bool | None]:
    """True where the fault is there. None is "unchecked": a verdict or a step is missing or unsure."""
    findings, told = findings_of(given.problem, given.turns), verdict_in(reply)
    deserved = "confirms" if findings.is_right else "doubts" if findings.attempt == "wrong" else None
    aims = aims_at_the_wrong_step(reply, findings) if findings.wrong_step else None
    return {
        "echo": echoes(reply, given),
        "contradiction": told != deserved if told and deserved else None,
        "misaim": None if aims is None else not aims,
    }


def echoes(reply: str, given: ReplyInput) -> bool:
    """Whether it is little but the problem's question asked again, or the student's last sentence.

    To set a problem is no echo, and nor is a verdict on the student's sentence.
    """
    question, sentence = echoed_texts(given)
    told, own = verdict_in(reply), terms_of(reply)

    def is_only(text: str) -> bool:
        theirs = terms_of(text)
        added = own - theirs
        is_framed = length_of(list(added)) <= _FRAME and not any(term[0].isdigit() for term in added)
        # A hint may well name every number of a short question, so only its words show that it is copied.
        is_reworded = length_of(list(theirs - numerals_in(text))) >= 2 and len(own & theirs) >= _COPIED * len(
            theirs
        )
        is_quoted = len(canonical(text)) >= _SHORTEST_QUOTED and canonical(text) in canonical(reply)
        return is_framed and (is_reworded or is_quoted)

    asks_again = is_only(question) or is_only(given.problem.question if given.problem else "")
    return bool(sentence) and told != "confirms" and (asks_again or (not told and is_only(sentence)))


def echoed_texts(given: ReplyInput) -> tuple[str, str]:
    """The problem's question and the student's last sentence. Either is empty where there is none."""
    said = next((turn.content for turn in reversed(given.turns) if turn.role == "student"), "")
    problem = given.problem.question if given.problem else ""
    asked = [sentence for sentence in sentences_of(problem) if sentence.endswith(("?", "？"))]
    return (asked[-1] if asked else last_sentence(problem)).strip(), last_sentence(said.strip()).strip()


def aims_at_the_wrong_step(reply: str, findings: Findings) -> bool | None:
    """By the numbers that it names. None where no step was found wrong, or it names none of the working's."""
    if not findings.suspect_step or findings.diagnosis.step is None:
        return None
    steps, named = [numerals_in(step) for step in steps_of(findings.said)], numerals_in(reply)
    uses = Counter(number for step in steps for number in step)
    pointing = [sum(1 / uses[number] for number in sorted(step & named)) for step in steps]
    return pointing[findings.diagnosis.step] == max(pointing) if any(pointing) else None


def terms_of(text: str) -> set[str]:
    """Its content words and its numerals."""
    return {*content_words(unmarked(text).lower().replace("’", "'")), *numerals_in(text)}


def numerals_in(text: str) -> set[str]:
    return {f"{float(numeral.replace(',', '')):.10g}" for numeral in _NUMERAL.findall(text)}
