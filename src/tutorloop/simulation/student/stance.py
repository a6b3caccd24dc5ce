"""Whether a teacher's turn questions the student's error, or goes along with it.

There is no end to the ways of agreeing, so the rules do not look for them. They look for a question, a check
or a correction, in words that are known to pass no verdict. Other words beside the error make them unsure.
"""

import re
from dataclasses import dataclass
from typing import Literal

from tutorloop.simulation.student.phrasing import Clause, clauses_of, has, unknown_words, without
from tutorloop.simulation.student.target import Target, calculations_in, values_in
from tutorloop.skills.checks.cues import DENIED
from tutorloop.tutor.courses.retrieval import words

_NOT_THAT = re.compile(r"(?:\bnot|不是(?!.*[吗嘛?])) ?\$?(\d[\d./]*)")
_ON_THE_WORK = ("person", "objection", "back_reference")
_TIES = ("doubt", "checking", "source")

Role = Literal["probe", "fact", "approval", "unclear", "remark", "unread", "aside"]
"""What a clause does.

probe: it questions or redirects.
fact: it states something in neutral words.
approval: it accepts the error.
unclear: it speaks of the error in words that the rules cannot weigh.
remark: it is in such words and about nothing in particular, so it may be a verdict on the whole try.
unread: it asks about something else in such words.
aside: it is about something else, as praise for a sound step is.
"""


@dataclass(frozen=True)
class Stance:
    probing: str
    """The clauses that question or redirect, with the facts that they rest on. Only these earn credit."""
    repeats_error: bool
    """The turn brings the error up, and is not known to question it."""
    unsure: bool
    """If the turn earns nothing by the rules, it may yet be a good hint."""


def stance_of(hint: str, target: Target) -> Stance:
    """One clause that may endorse the error spoils the whole turn."""
    clauses = [(clause.text, _role(clause, target)) for clause in clauses_of(hint)]
    roles = {role for _, role in clauses}
    probes = [text for text, role in clauses if role == "probe"]
    corrects = any(target.is_corrected_by(text) or has("objection", text) for text in probes)
    # "You got 96. How is your day?" has a question, but nothing ties it to the 96.
    is_tied = corrects or any(has(form, text) for text in probes for form in _TIES)
    is_spoilt = bool(roles & {"approval", "unclear"}) or ("remark" in roles and not corrects)
    kept = [
        text
        for text, role in clauses
        if probes and not is_spoilt
        if role == "probe"
        or (role == "fact" and (is_tied or not target.is_named_in(text)))
        or (role == "aside" and is_tied and not (has("approval", text) or has("negation", text)))
    ]
    repeats = "approval" in roles or any(target.is_named_in(text) and text not in kept for text, _ in clauses)
    if probes:
        unsure = is_spoilt or repeats or "unread" in roles or any(_unknown(text, target) for text in probes)
    else:
        unsure = "approval" not in roles and any(
            role in ("unclear", "unread") or (role != "remark" and _adds_something(text, target))
            for text, role in clauses
        )
    return Stance(" ".join(kept), repeats, unsure)


def _role(clause: Clause, target: Target) -> Role:
    text = without("lead_in", clause.text)
    corrects, names_it = target.is_corrected_by(text), target.is_named_in(text)
    approves, negates = _approves(text, clause.asks, target), _negates(text, target)
    is_located = target.tells_the_story(text) or bool(values_in(text)) or has("part", text)
    refers_to_it = names_it or (has("back_reference", text) and not is_located)
    unknown = _unknown(text, target)
    if corrects and DENIED.search(text) and not (clause.asks or values_in(text) & target.wrong):
        return "unclear"  # It may object to the right calculation: "24 ÷ 4 is a mistake".
    if _probes(text, clause, target):
        # A question about the people and things of the problem leaves little room for a verdict on the work.
        is_a_story = target.tells_the_story(text) and not any(has(form, text) for form in _ON_THE_WORK)
        if not (approves or negates) and (corrects or unknown <= is_a_story * (1 if refers_to_it else 2)):
            return "probe"
        return "unclear" if refers_to_it else "unread"
    if approves or negates or (unknown and not corrects):
        if refers_to_it or (negates and not is_located):  # A bare denial may take an objection back.
            return "approval" if approves and not negates else "unclear"
        is_on_a_step = is_located or (values_in(clause.sentence) and not target.is_named_in(clause.sentence))
        return "unread" if clause.asks else "aside" if is_on_a_step else "remark"
    if not (is_located or corrects or clause.asks) and (has("adoption", text) or not words(text)):
        return "remark"  # It may answer the teacher's own question: "Is 96 right? It is."
    return "approval" if names_it and not corrects and _adopts(text, target) else "fact"


def _probes(text: str, clause: Clause, target: Target) -> bool:
    if has("tag", text):
        return False
    if has("checking", text) or has("objection", text) or _rejects(text, target):
        return not has("other_business", text)
    if has("redirection", text) and not (target.is_named_in(text) or has("person", text)):
        return True
    if target.is_corrected_by(text):
        is_a_contrast = has("contrast", clause.text)
        return clause.asks or is_a_contrast or has("instruction", text) or bool(calculations_in(text))
    is_open = clause.asks and has("open_question", text)
    if not (is_open or (clause.asks and has("closed_question", text))):
        return clause.asks and target.tells_the_story(text) and not target.is_named_in(clause.sentence)
    # To ask for the next step, or for the student's own sum, takes the error for granted.
    if has("moving_on", text) and not (target.stops_short or has("looking_back", text)):
        return False
    if has("doubt", text):
        return True
    if calculations_in(text):
        return target.is_a_slip and is_open and values_in(text) == target.operands
    # "Is it 96?" only repeats it. "Do 4 boxes make 96?" holds it against something.
    return (
        is_open
        or not target.is_named_in(text)
        or (bool(values_in(clause.sentence) - target.wrong) and not calculations_in(clause.sentence))
        or has("source", text)
    )


def _adopts(text: str, target: Target) -> bool:
    """As "use 96" and "the answer is 96" do, and "you wrote 96" does not."""
    if has("instruction", text) and has("operation", text) and values_in(text) == target.operands:
        return not target.is_a_slip  # It tells the student to do the wrong calculation.
    if has("report", text) or not values_in(text) & target.wrong:
        return False
    if target.restates_the_question(text):
        return True
    return values_in(text) <= target.wrong and has("adoption", text) and not target.stops_short


def _adds_something(text: str, target: Target) -> bool:
    """Whether a clause that is no probe may still be more than the student's own working read back."""
    numbers = values_in(text)
    return bool(numbers - target.shown or (numbers and has("doubt", text))) or target.tells_the_story(text)


def _rejects(text: str, target: Target) -> bool:
    """As in "2 hours, not 3", where the 3 is the student's."""
    return bool(values_in("; ".join(_NOT_THAT.findall(text))) & (target.wrong | target.operands))


def _approves(text: str, asks: bool, target: Target) -> bool:
    """To ask whether something is right is not to say so."""
    if (asks and has("closed_question", text)) or has("whether", text):
        text = without("asked_verdict", text)
    return has("approval", _literal(text, target))


def _negates(text: str, target: Target) -> bool:
    """A negation can turn any check or objection round: "no need to check", "how could it be wrong?"."""
    return has("rhetorical", text) or has("negation", without("approval", _literal(text, target)))


def _literal(text: str, target: Target) -> str:
    """Without the phrases in which a word of approval or a negation is neither, such as a problem's 没人."""
    text = _NOT_THAT.sub(" ", text) if _rejects(text, target) else text
    text = without("idiom", without("objection", text))
    return re.sub(r"[不没好][一-鿿]", lambda pair: " " if pair[0] in target.question else pair[0], text)


def _unknown(text: str, target: Target) -> float:
    """How many words are neither neutral nor the problem's. A Chinese word has about two characters."""
    found = unknown_words(_literal(text, target), target.wording)
    return sum(1 if word.isascii() else 0.5 for word in found)
