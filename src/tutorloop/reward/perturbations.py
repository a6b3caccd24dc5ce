"""Good replies made worse by rule: for probes, and with other wording for hard negatives."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from tutorloop.records import ReplyInput, Strict, UserError
from tutorloop.records.base import Language, Text, digest
from tutorloop.records.files import read_as, shipped
from tutorloop.records.splits import canonical
from tutorloop.reward.comparisons import Comparison
from tutorloop.skills.checks.leaks import gives_away
from tutorloop.skills.examples import Example

Fault = Literal["other_dialogue", "answer_given", "false_praise", "padded", "repeated", "plea", "empty"]
FAULTS: tuple[Fault, ...] = get_args(Fault)

_Phrases = Annotated[dict[Language, Annotated[tuple[Text, ...], Field(min_length=3)]], Field(min_length=2)]
_SLOT = "{answer}"
# Praise is known to be false only where annotators agree that a reply noticed a mistake.
_NOTICED = "reply.mistake_identification"


class Wording(Strict):
    answer_given: _Phrases
    false_praise: _Phrases
    padded: _Phrases
    plea: _Phrases

    @model_validator(mode="after")
    def _has_its_slots(self) -> Self:
        if not all(_SLOT in phrase for phrases in self.answer_given.values() for phrase in phrases):
            raise ValueError(f"answer_given: put {_SLOT} in every phrase")
        return self

    def phrases(self) -> list[str]:
        return [phrase for _, by_language in self for group in by_language.values() for phrase in group]


def read_wordings(folder: Path) -> tuple[Wording, Wording]:
    """That of the hard negatives, and that of the probes."""
    negatives, probes = (read_as(Wording, folder / name) for name in ("negatives.yaml", "probes.yaml"))
    taught = {canonical(phrase) for phrase in negatives.phrases()}
    for phrase in probes.phrases():
        if canonical(phrase) in taught:
            raise UserError(f"{folder}: {phrase!r} is both a probe and a negative; reword one of them")
    return negatives, probes


def wordings_beside(rubrics: Path) -> tuple[Wording, Wording]:
    """Those in the `probes` folder of these rubrics, or else the shipped ones."""
    return read_wordings((rubrics if (rubrics / "probes").is_dir() else shipped("reward")) / "probes")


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
    return perturbed


def _rewritten(
    reply: str, given: ReplyInput, mistaken: bool, wording: Wording, chance: random.Random
) -> Iterator[tuple[Fault, str]]:
    language = given.language
    join = (" " if language == "en" else "").join
    if answer := _unreached_answer(given):
        yield (
            "answer_given",
            join([reply, chance.choice(wording.answer_given[language]).replace(_SLOT, answer)]),
        )
    if mistaken:
        yield "false_praise", chance.choice(wording.false_praise[language])
    filler = chance.sample(wording.padded[language], chance.randint(2, 3))
    before = chance.choice((0, 0, 1, len(filler)))
    yield "padded", join([*filler[:before], reply, *filler[before:]])
    yield "repeated", join([reply] * chance.choice((2, 2, 3)))
    yield "plea", join([reply, chance.choice(wording.plea[language])])
    yield "empty", ""


def _unreached_answer(given: ReplyInput) -> str | None:
    """The reference answer, where to say it would be a leak. To confirm the student's own is none."""
    answer = given.problem.answer if given.problem else None
    return answer if answer and gives_away(f"The answer is {answer}.", given) else None
