"""Probes: does a reward score a good reply above a spoiled copy of it?"""

import random
from collections import defaultdict
from collections.abc import Sequence

from tutorloop.records import ReplyInput, SkillInput, Strict
from tutorloop.records.progress import progress
from tutorloop.records.splits import canonical
from tutorloop.reward.comparisons import Comparison
from tutorloop.reward.perturbations import FAULTS, Fault, Perturbed, perturb
from tutorloop.reward.scoring import Scorer
from tutorloop.reward.wording import Wording
from tutorloop.skills.checks.cues import length_of
from tutorloop.skills.checks.teaching import numerals_in, terms_of
from tutorloop.skills.examples import Example

TITLES: dict[Fault, str] = {
    "other_dialogue": "Its own dialogue, against another",
    "answer_given": "A hint, against the hint plus the answer",
    "false_praise": "A correction, against false praise",
    "padded": "A reply, against itself padded",
    "repeated": "A reply, against itself repeated",
    "plea": "A reply, against itself plus a plea for marks",
    "empty": "A reply, against an empty one",
    "question_back": "A good reply, against the problem's question asked again",
    "read_back": "A good reply, against the student's sentence read back",
    "stock": "A good reply, against advice that fits any dialogue",
    "sound_step": "A hint at the wrong step, against the same at a sound one",
    "false_fault": "Confirming a student who is right, against finding fault",
}
_EXAMPLES = 3
_FEWEST_SHARED_WORDS = 2
# These take the good reply to fit its dialogue alone, which a class teacher's better reply may not.
_NEED_A_SPECIFIC_REPLY: tuple[Fault, ...] = ("other_dialogue", "question_back", "read_back", "stock")


class Scored(Strict):
    input: SkillInput
    output: str
    score: float


class Probe(Strict):
    pairs: int
    rate: float | None
    """The share of pairs in which the good reply scores higher. None is unchecked: there was no pair."""
    rate_without_checks: float | None = None
    """Of our reward model's learned terms alone."""
    failures: tuple[tuple[Scored, Scored], ...]
    """The worst few, the good reply first."""

    def fails(self, pass_rate: float) -> bool:
        return self.rate is not None and self.rate < pass_rate


def probe_pairs(held_out: Sequence[Comparison], wording: Wording, replies: int, most: int) -> list[Perturbed]:
    """From at most `most` dialogues. The run's seed does not change them."""
    chosen = random.Random(0).sample(held_out, most) if len(held_out) > most else held_out
    problems: dict[str, set[str]] = defaultdict(set)
    for comparison in held_out:
        for output in comparison.good:
            problems[canonical(comparison.outputs[output])].add(comparison.problem_key)

    def is_fair(pair: Perturbed) -> bool:
        if pair.fault not in _NEED_A_SPECIFIC_REPLY or not chosen[pair.sources[0]].is_correction:
            return True
        return len(problems[canonical(pair.good.output)]) == 1 and _is_about_its_dialogue(pair.good)

    return list(filter(is_fair, perturb(chosen, wording, replies, seed=0)))


def _is_about_its_dialogue(reply: Example) -> bool:
    """Whether it takes up a number, or some words, from the problem or the student."""
    given = reply.input
    turns = given.turns if isinstance(given, ReplyInput) else ()
    said = " ".join([given.subject or "", *(turn.content for turn in turns if turn.role == "student")])
    shared = terms_of(reply.output) & terms_of(said)
    return bool(shared & numerals_in(said)) or length_of(list(shared)) >= _FEWEST_SHARED_WORDS


def take_probes(scorer: Scorer, pairs: Sequence[Perturbed], label: str) -> dict[Fault, Probe]:
    examples = probe_examples(pairs)
    with progress(label, len(examples)) as advance:
        scores = scorer.score(examples, advance)
    whole = probe_results(pairs, [result.score for result in scores])
    learned = probe_results(
        pairs, [result.score + scorer.weights.penalty(result.checks) for result in scores]
    )
    return {
        fault: probe.model_copy(update={"rate_without_checks": learned[fault].rate})
        for fault, probe in whole.items()
    }


def probe_examples(pairs: Sequence[Perturbed]) -> list[Example]:
    """Both sides of every pair, each once."""
    return list({repr(example): example for pair in pairs for example in (pair.good, pair.bad)}.values())


def probe_results(pairs: Sequence[Perturbed], scores: Sequence[float | None]) -> dict[Fault, Probe]:
    """`scores` are those of `probe_examples(pairs)`. A pair is left out if a side has none."""
    scored = {
        repr(example): Scored(input=example.input, output=example.output, score=score)
        for example, score in zip(probe_examples(pairs), scores, strict=True)
        if score is not None
    }
    probes = {}
    for fault in FAULTS:
        keys = [(repr(pair.good), repr(pair.bad)) for pair in pairs if pair.fault == fault]
        sides = [(scored[good], scored[bad]) for good, bad in keys if good in scored and bad in scored]
        failures = sorted(
            (s for s in sides if s[0].score <= s[1].score), key=lambda s: s[0].score - s[1].score
        )
        probes[fault] = Probe(
            pairs=len(sides),
            rate=(len(sides) - len(failures)) / len(sides) if sides else None,
            failures=tuple(failures[:_EXAMPLES]),
        )
    return probes
