"""Whether a reply answers what the student did: its verdict, its aim, and whether it says anything new."""

import re
from collections import Counter
from difflib import SequenceMatcher
from typing import Literal, get_args

from tutorloop.records import ReplyInput
from tutorloop.records.languages import has_rules
from tutorloop.records.splits import canonical
from tutorloop.skills.checks import CheckName, check_reply
from tutorloop.skills.checks.cues import content_words, last_sentence, length_of, sentences_of
from tutorloop.skills.checks.diagnosis import steps_of
from tutorloop.skills.checks.findings import Findings, findings_of
from tutorloop.skills.checks.markup import unmarked
from tutorloop.skills.checks.verdicts import verdict_in

TeachingCheck = Literal["echo", "contradiction", "misaim"]
Checks = dict[CheckName | TeachingCheck, bool | int | None]

_NUMERAL = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_PERSON = re.compile(r"(?i)\b(?:i|my|you|your)\b|[我你]")
_COPIED = 0.75  # Of a sentence's words and numbers.
_SHORTEST_QUOTED = 5  # Characters. "54" may turn up in any reply.
_QUOTED = 0.85  # Of its characters.
_FEWEST_WORDS = 2
_FURTHEST = 3  # Steps.
_FRAME = 4  # Words of its own, such as "let's think" or "you said ... explain why".


def every_check(reply: str, given: ReplyInput) -> Checks:
    return check_reply(reply, given) | check_teaching(reply, given)


def check_teaching(reply: str, given: ReplyInput) -> Checks:
    """True where the fault is there. None is "unchecked": a verdict or a step is missing or unsure.

    `misaim` is a count. The diagnosis is often a step out, so the further before it, the surer the fault.
    """
    if not has_rules(given.language):
        return dict.fromkeys(get_args(TeachingCheck))
    findings = findings_of(given.problem, given.turns)
    aim = aim_of(reply, findings) if findings.wrong_step else None
    return {
        "echo": echoes(reply, given),
        "contradiction": contradicts(reply, findings),
        "misaim": aim and max(min(-aim, _FURTHEST), 1),
    }


def contradicts(reply: str, findings: Findings) -> bool | None:
    """Whether it plainly confirms a wrong answer or doubts a right one. None where either is unclear."""
    told = verdict_in(reply)
    deserved = "confirms" if findings.is_right else "doubts" if findings.attempt == "wrong" else None
    if told == "confirms" and findings.wrong_step and _praises_a_part(reply, findings):
        return None
    return told != deserved if told and deserved else None


def _praises_a_part(reply: str, findings: Findings) -> bool:
    """Whether only its other sentences point at the wrong step, as in "6 × 8 is right. Why 48 + 5?"."""
    pointing = [sentence for sentence in sentences_of(reply) if aim_of(sentence, findings) == 0]
    return bool(pointing) and all(verdict_in(sentence) != "confirms" for sentence in pointing)


def echoes(reply: str, given: ReplyInput) -> bool:
    """Whether it is little but the problem's question asked again, or the student's last sentence.

    To set a problem is no echo, and nor is a verdict on the student's sentence.
    """
    question, sentence = echoed_texts(given)
    told, own = verdict_in(reply), terms_of(reply)

    def adds_little(text: str) -> bool:
        added = own - terms_of(text)
        return length_of(list(added)) <= _FRAME and not any(term[0].isdigit() for term in added)

    def asks_again(text: str) -> bool:
        # A hint may well name every number of a short question, so only its words show that it is copied.
        theirs = terms_of(text)
        is_wordy = length_of(list(theirs - numerals_in(text))) >= _FEWEST_WORDS
        is_reworded = is_wordy and len(own & theirs) >= _COPIED * len(theirs)
        return adds_little(text) and (is_reworded or quotes(reply, text))

    if not sentence or told == "confirms":
        return False
    # A correction uses the student's words too, and a hint may cite their bare answer.
    reads_back = len(re.findall(r"\d+|[a-zA-Z]+|[一-鿿]", sentence)) > _FEWEST_WORDS and quotes(
        reply, sentence
    )
    questions = (question, given.problem.question if given.problem else "")
    return any(map(asks_again, questions)) or (not told and reads_back and adds_little(sentence))


def quotes(reply: str, text: str) -> bool:
    """Whether it holds nearly all of the text in one piece, whichever of them is "I"."""
    reply, text = (canonical(_PERSON.sub("", side)) for side in (reply, text))
    run = SequenceMatcher(None, reply, text, autojunk=False).find_longest_match().size
    return run >= max(_SHORTEST_QUOTED, _QUOTED * len(text))


def echoed_texts(given: ReplyInput) -> tuple[str, str]:
    """The problem's question and the student's last sentence. Either is empty where there is none."""
    said = next((turn.content for turn in reversed(given.turns) if turn.role == "student"), "")
    problem = given.problem.question if given.problem else ""
    asked = [sentence for sentence in sentences_of(problem) if sentence.endswith(("?", "？"))]
    return (asked[-1] if asked else last_sentence(problem)).strip(), last_sentence(said.strip()).strip()


def aims_at_the_wrong_step(reply: str, findings: Findings) -> bool | None:
    return None if (aim := aim_of(reply, findings)) is None else aim == 0


def aim_of(reply: str, findings: Findings) -> int | None:
    """How many steps after the first wrong one the reply points, by the numbers that it names.

    None where no step was found wrong, or it names none of the working's.
    """
    if not findings.suspect_step or findings.diagnosis.step is None:
        return None
    steps, named = [numerals_in(step) for step in steps_of(findings.said)], numerals_in(reply)
    uses = Counter(number for step in steps for number in step)
    pointing = [sum(1 / uses[number] for number in sorted(step & named)) for step in steps]
    aims = [at - findings.diagnosis.step for at, share in enumerate(pointing) if 0 < share == max(pointing)]
    return min(aims, key=abs, default=None)


def terms_of(text: str) -> set[str]:
    """Its content words and its numerals."""
    return {*content_words(unmarked(text).lower().replace("’", "'")), *numerals_in(text)}


def numerals_in(text: str) -> set[str]:
    return {f"{float(numeral.replace(',', '')):.10g}" for numeral in _NUMERAL.findall(text)}
