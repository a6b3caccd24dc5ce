"""A model's four marks for a student, and whether that model is fit to give them."""

import random
from collections.abc import Sequence
from typing import Literal

from scipy.stats import binomtest

from tutorloop.experiments.student.teachers import PACKAGE, Transcript
from tutorloop.records import Log, Strict, Turn, UserError
from tutorloop.skills.client import Client
from tutorloop.skills.untrained import Prompt, Untrained

Mark = Literal[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]

_TRIALS = 20
_FEWEST_TRIALS = 10
_FEWEST_TURNS = 6
_SIGNIFICANCE = 0.05


class Marks(Strict):
    error_plausibility: Mark
    role_fit: Mark
    coherence: Mark
    gradual_learning: Mark


class Fitness(Strict):
    dialogues: int
    real_ahead: int
    shuffled_ahead: int
    """By the mark for coherence. The rest are ties, or had no usable mark."""

    @property
    def fit(self) -> bool:
        """The real one is ahead in most of the dialogues, and by a one-sided sign test."""
        if 2 * self.real_ahead <= self.dialogues:
            return False
        test = binomtest(self.real_ahead, self.real_ahead + self.shuffled_ahead, alternative="greater")
        return bool(test.pvalue < _SIGNIFICANCE)


_judge = Untrained(Prompt[Transcript](PACKAGE, "teacher", "mark_student"), Marks, 128, temperature=0.1)


def marks_of(judge: Client, transcripts: Sequence[Transcript]) -> list[Marks | None]:
    return [marks if isinstance(marks, Marks) else None for marks in _judge.batch(judge, transcripts, seed=0)]


def real_and_shuffled(logs: Sequence[Log]) -> list[Transcript]:
    """Each real dialogue, followed by its shuffled twin."""
    usable = [log for log in logs if len({turn.content for turn in log.turns}) >= _FEWEST_TURNS]
    if len(usable) < _FEWEST_TRIALS:
        raise UserError(
            f"a judge is tried on at least {_FEWEST_TRIALS} real dialogues of {_FEWEST_TURNS} turns or more, "
            f"and there are {len(usable)}; import MathDial for them"
        )
    chance = random.Random(0)
    return [
        Transcript(language=log.language, problem=log.problem, turns=turns)
        for log in chance.sample(usable, min(_TRIALS, len(usable)))
        for turns in (log.turns, _shuffled(log.turns, chance))
    ]


def fitness_of(marks: Sequence[Marks | None]) -> Fitness:
    """`marks` are those of `real_and_shuffled`."""
    pairs = list(zip(marks[::2], marks[1::2], strict=True))
    leads = [real.coherence - shuffled.coherence for real, shuffled in pairs if real and shuffled]
    return Fitness(
        dialogues=len(pairs),
        real_ahead=sum(lead > 0 for lead in leads),
        shuffled_ahead=sum(lead < 0 for lead in leads),
    )


def _shuffled(turns: Sequence[Turn], chance: random.Random) -> list[Turn]:
    """The speakers keep their places, so that only the sense is lost."""
    while True:
        piles = {role: [turn for turn in turns if turn.role == role] for role in ("tutor", "student")}
        for pile in piles.values():
            chance.shuffle(pile)
        if (mixed := [piles[turn.role].pop() for turn in turns]) != list(turns):
            return mixed
