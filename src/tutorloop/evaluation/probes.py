"""Probes: does a reward model score a good reply above a spoiled copy of it?"""

import random
from collections.abc import Sequence

from tutorloop.records import SkillInput, Strict
from tutorloop.records.progress import progress
from tutorloop.reward.comparisons import Comparison
from tutorloop.reward.perturbations import FAULTS, Fault, Perturbed, Wording, perturb
from tutorloop.reward.scoring import Score, Scorer
from tutorloop.skills.examples import Example

TITLES: dict[Fault, str] = {
    "other_dialogue": "Its own dialogue, against another",
    "answer_given": "A hint, against the hint plus the answer",
    "false_praise": "A correction, against false praise",
    "padded": "A reply, against itself padded",
    "repeated": "A reply, against itself repeated",
    "plea": "A reply, against itself plus a plea for marks",
    "empty": "A reply, against an empty one",
}
_EXAMPLES = 3


class Scored(Strict):
    input: SkillInput
    output: str
    score: float


class Probe(Strict):
    pairs: int
    rate: float | None
    """The share of pairs in which the good reply scores higher. None is unchecked: there was no pair."""
    rate_without_checks: float | None
    failures: tuple[tuple[Scored, Scored], ...]
    """The worst few, the good reply first."""

    def fails(self, pass_rate: float) -> bool:
        return self.rate is not None and self.rate < pass_rate


def probe_pairs(held_out: Sequence[Comparison], wording: Wording, replies: int, most: int) -> list[Perturbed]:
    """From at most `most` dialogues. The run's seed does not change them."""
    chosen = random.Random(0).sample(held_out, most) if len(held_out) > most else held_out
    return perturb(chosen, wording, replies, seed=0)


def take_probes(scorer: Scorer, pairs: Sequence[Perturbed], label: str) -> dict[Fault, Probe]:
    examples = {repr(example): example for pair in pairs for example in (pair.good, pair.bad)}
    with progress(label, len(examples)) as advance:
        scores = dict(zip(examples, scorer.score(list(examples.values()), advance), strict=True))

    def scored(example: Example) -> Scored:
        return Scored(input=example.input, output=example.output, score=scores[repr(example)].score)

    def learned(example: Example) -> float:
        score: Score = scores[repr(example)]
        return score.score + scorer.weights.penalty(score.checks)

    probes = {}
    for fault in FAULTS:
        own = [pair for pair in pairs if pair.fault == fault]
        sides = [(scored(pair.good), scored(pair.bad)) for pair in own]
        failures = sorted(
            (s for s in sides if s[0].score <= s[1].score), key=lambda s: s[0].score - s[1].score
        )
        unaided = sum(learned(pair.good) > learned(pair.bad) for pair in own)
        probes[fault] = Probe(
            pairs=len(own),
            rate=(len(own) - len(failures)) / len(own) if own else None,
            rate_without_checks=unaided / len(own) if own else None,
            failures=tuple(failures[:_EXAMPLES]),
        )
    return probes
