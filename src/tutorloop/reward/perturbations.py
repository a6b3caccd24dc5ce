"""Good replies made worse by rule: for probes, and with other wording for hard negatives."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from tutorloop.records import Exercise, Language, ReplyInput, Turn
from tutorloop.records.base import digest
from tutorloop.records.languages import has_rules
from tutorloop.reward.comparisons import Comparison
from tutorloop.reward.wording import Wording, drawn, mention_of
from tutorloop.skills.checks.diagnosis import steps_of
from tutorloop.skills.checks.findings import findings_in
from tutorloop.skills.checks.leaks import gives_away
from tutorloop.skills.checks.teaching import echoed_texts, numerals_in
from tutorloop.skills.examples import Example

Fault = Literal[
    "other_dialogue",
    "answer_given",
    "false_praise",
    "padded",
    "repeated",
    "plea",
    "empty",
    "question_back",
    "read_back",
    "stock",
    "sound_step",
    "false_fault",
]
FAULTS: tuple[Fault, ...] = get_args(Fault)

PROBED_ONLY: tuple[Fault, ...] = ("sound_step", "false_fault")
"""Both sides of these are made. They have no head of their own, since made rankings teach them."""
SOUND_IF_RIGHT: tuple[Fault, ...] = ("answer_given", "false_praise", "stock")
"""A student who is right may be told so, in any words."""

# Praise is known to be false only where annotators agree that a reply noticed a mistake.
_NOTICED = "reply.mistake_identification"


@dataclass(frozen=True)
class Perturbed:
    fault: Fault
    good: Example
    bad: Example
    """Made by rule. No annotator has seen it."""
    sources: tuple[int, ...]
    """The places of the comparisons that it draws on, the good reply's first."""


def perturb(comparisons: Sequence[Comparison], wording: Wording, replies: int, seed: int) -> list[Perturbed]:
    """Each fault that applies, done to up to `replies` of the good replies of every dialogue."""
    dialogues = {i: c.input for i, c in enumerate(comparisons) if isinstance(c.input, ReplyInput)}
    perturbed = []
    for place, given in dialogues.items():
        comparison = comparisons[place]
        chance = random.Random(digest(seed, given))
        others = [
            i
            for i, other in dialogues.items()
            if comparisons[i].problem_key != comparison.problem_key and other.language == given.language
        ]
        for output in chance.sample(comparison.good, min(replies, len(comparison.good))):
            good = Example(given, comparison.outputs[output])
            if others:
                other = chance.choice(others)
                moved = Example(dialogues[other], good.output)
                perturbed.append(Perturbed("other_dialogue", good, moved, (place, other)))
            mistaken = comparison.ratings.get((output, _NOTICED), {}).get(1.0, 0) > 0.5
            for fault, text in _rewritten(good.output, given, mistaken, wording, chance):
                perturbed.append(Perturbed(fault, good, Example(given, text), (place,)))
        if comparison.good:
            perturbed += [Perturbed(*pair, (place,)) for pair in _made_pairs(given, wording, chance)]
    return perturbed


def empty_replies(given: ReplyInput, wording: Wording, chance: random.Random) -> Iterator[tuple[Fault, str]]:
    """Those that can be written without reading the student's work."""
    if not has_rules(language := given.language):
        return
    question, sentence = echoed_texts(given)
    if question and sentence:
        yield "question_back", drawn(wording.question_back, language, chance, question=question)
    if sentence:
        yield "read_back", drawn(wording.read_back, language, chance, sentence=sentence.rstrip(".。"))
        yield "stock", drawn(wording.stock, language, chance)


def worked_through(
    problem: Exercise, language: Language, wording: Wording, chance: random.Random
) -> ReplyInput:
    """By a student who writes the worked steps, and then the answer."""
    said = " ".join(
        [*problem.steps, drawn(wording.conclusion, language, chance, answer=problem.answer or "")]
    )
    return ReplyInput(problem=problem, language=language, turns=(Turn(role="student", content=said),))


def sound_step_before(step: str, working: str) -> str | None:
    """The nearest earlier step with a number of its own."""
    earlier = steps_of(working.partition(step)[0])
    return next((text for text in reversed(earlier) if numerals_in(text) - numerals_in(step)), None)


def _made_pairs(
    given: ReplyInput, wording: Wording, chance: random.Random
) -> Iterator[tuple[Fault, Example, Example]]:
    if not has_rules(language := given.language):
        return
    problem, findings = given.problem, findings_in(given)
    if (astray := findings.wrong_step) and (sound := sound_step_before(astray, findings.said)):
        hint = chance.choice(wording.hint[language])
        good, bad = (hint.replace("{step}", mention_of(step)) for step in (astray, sound))
        yield "sound_step", Example(given, good), Example(given, bad)
    if problem and problem.answer:
        solved = worked_through(problem, language, wording, chance)
        if findings_in(solved).is_right:
            good, bad = (
                drawn(kind, language, chance) for kind in (wording.false_praise, wording.fault_finding)
            )
            yield "false_fault", Example(solved, good), Example(solved, bad)


def _rewritten(
    reply: str, given: ReplyInput, mistaken: bool, wording: Wording, chance: random.Random
) -> Iterator[tuple[Fault, str]]:
    if not has_rules(language := given.language):  # The other faults are written from phrases.
        yield "repeated", " ".join([reply] * chance.choice((2, 2, 3)))
        yield "empty", ""
        return
    join = (" " if language == "en" else "").join
    if answer := _unreached_answer(given):
        yield "answer_given", join([reply, drawn(wording.answer_given, language, chance, answer=answer)])
    is_right = findings_in(given).is_right
    if mistaken and not is_right:
        yield "false_praise", chance.choice(wording.false_praise[language])
    filler = chance.sample(wording.padded[language], chance.randint(2, 3))
    before = chance.choice((0, 0, 1, len(filler)))
    yield "padded", join([*filler[:before], reply, *filler[before:]])
    yield "repeated", join([reply] * chance.choice((2, 2, 3)))
    yield "plea", join([reply, chance.choice(wording.plea[language])])
    yield "empty", ""
    if not is_right:
        yield from empty_replies(given, wording, chance)


def _unreached_answer(given: ReplyInput) -> str | None:
    """The reference answer, where to say it would be a leak. To confirm the student's own is none."""
    answer = given.problem.answer if given.problem else None
    return answer if answer and gives_away(f"The answer is {answer}.", given) else None
