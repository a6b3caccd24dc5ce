"""A labeller's moves beside people's."""

from collections.abc import Sequence

from sklearn.metrics import f1_score

from tutorloop.records import Log
from tutorloop.records.moves import MOVES_OF, Move, Speaker, move_of


def macro_f1(lessons: Sequence[Log], found: Sequence[Sequence[Move]]) -> dict[Speaker, float]:
    """For each speaker who has labelled utterances."""
    pairs = [
        (gold, move)
        for lesson, moves in zip(lessons, found, strict=True)
        for gold, move in zip(map(move_of, lesson.turns), moves, strict=True)
        if gold
    ]
    named = {
        speaker: [(gold[1], move[1]) for gold, move in pairs if gold[0] == speaker] for speaker in MOVES_OF
    }
    return {
        speaker: float(f1_score(*zip(*pairs, strict=True), average="macro", zero_division=0))
        for speaker, pairs in named.items()
        if pairs
    }
