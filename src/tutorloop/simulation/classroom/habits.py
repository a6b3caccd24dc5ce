"""Talk habits: which move follows which, in each band of grades."""

import random
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat, field_validator

from tutorloop.records import Log, Source, Strict, UserError
from tutorloop.records.moves import MOVES, Move, move_of

Band = Literal["all", "4", "5", "6", "middle", "high"]
Array = NDArray[np.float64]

BY_TEACHER = np.array([speaker == "teacher" for speaker, _ in MOVES])

_WHOLE = Field(min_length=len(MOVES), max_length=len(MOVES))
_PULL_TO_ALL = 2000  # As if each row of a band had this many more moves, drawn from every band.
_GRADES = (
    "一",
    "二",
    "三",
    "四|four",
    "五|five|fifth",
    "六|six",
    "七|seven",
    "八|eight",
    "九|nine|ninth",
    r"十|\bten",
    "十一|eleven",
    "十二|twel",
)


class Habits(Strict):
    schema_version: Literal[1] = 1
    sources: tuple[Source, ...] = ()
    bands: dict[Band, Annotated[list[Annotated[list[NonNegativeFloat], _WHOLE]], _WHOLE]]
    """Weights, with a row and a column for each of MOVES."""

    @field_validator("bands")
    @classmethod
    def _lead_somewhere(cls, bands: dict[Band, list[list[float]]]) -> dict[Band, list[list[float]]]:
        if "all" not in bands or not all(any(row) for rows in bands.values() for row in rows):
            raise ValueError("give the band `all`, and some weight in every row")
        return bands

    def of(self, grade: str | None) -> Array:
        weights = np.array(self.bands.get(band_of(grade), self.bands["all"]))
        return np.asarray(weights / weights.sum(1, keepdims=True))


def band_of(grade: object) -> Band:
    """Of 5th, fifth, 五年级, MS and so on. Where two grades are named, the first counts."""
    text = str(grade or "").casefold()
    if re.search("高[一二三中]", text):
        return "high"
    if re.search(r"\bms\b|middle|junior high|初[一二三中]", text):
        return "middle"
    for number, names in reversed(list(enumerate(_GRADES, 1))):
        text = re.sub(names, str(number), text)
    if not (found := re.search(r"\d{1,2}", text)):
        return "high" if re.search(r"\bhs\b|high", text) else "all"
    bands: dict[int, Band] = {4: "4", 5: "5", 6: "6", 7: "middle", 8: "middle"}
    return "high" if int(found[0]) > 8 else bands.get(int(found[0]), "all")


def transitions(moves: Iterable[Move | None]) -> Array:
    counts = np.zeros((len(MOVES), len(MOVES)))
    for first, second in pairwise(moves):
        if first in MOVES and second in MOVES:  # A hint has no planned move, nor has an opening.
            counts[MOVES.index(first), MOVES.index(second)] += 1
    return counts


def fit_habits(lessons: Sequence[Log]) -> Habits:
    """Test lessons play no part."""
    used = [lesson for lesson in lessons if lesson.split != "test"]
    counts: dict[Band, Array] = {}
    for lesson in used:
        for band in {band_of(lesson.labels.get("grade")), band_of(None)}:
            counts[band] = counts.get(band, 0) + transitions(map(move_of, lesson.turns))
    if not (used and counts["all"].any()):
        raise UserError("no lesson outside the test split has talk moves; give some")
    usual = counts["all"] + counts["all"].sum(0) / counts["all"].sum()  # For a move that was never seen.
    usual *= _PULL_TO_ALL / usual.sum(1, keepdims=True)
    return Habits(
        sources=tuple(dict.fromkeys(lesson.source for lesson in used)),
        bands={band: (counts[band] + usual).round(2).tolist() for band in sorted(counts)},
    )


class Planner:
    """It draws one lesson's moves, and leans to those that have come less often than their chances.

    So a short lesson shows its habits, at the price of lessons that vary less than real ones.
    """

    def __init__(self, habits: Array, chance: random.Random, *, ordered: bool) -> None:
        overall = np.linalg.matrix_power((habits + np.eye(len(MOVES))) / 2, 256)[0]
        self._habits = habits if ordered else np.tile(overall, (len(MOVES), 1))
        self._overall, self._chance = overall + 1e-6, chance
        self._owed = np.zeros(habits.shape)
        # A cycle ends where the teacher follows a student, and then goes on.
        feedback = (overall * ~BY_TEACHER) @ habits * BY_TEACHER
        self.cycle_length = 1 / max(float(feedback @ habits @ BY_TEACHER), 0.01)

    def draw(self, last: Move, leanings: Array) -> Move:
        """`leanings` multiply the chances, and 0 rules a move out."""
        chances = self._habits[MOVES.index(last)] * leanings
        chances = chances if chances.any() else self._overall * leanings
        owed = self._owed[MOVES.index(last)]  # After this move. Its sum over all moves counts too.
        owed += chances / chances.sum()
        weights = chances * np.exp(2 * owed + self._owed.sum(0))
        (index,) = self._chance.choices(range(len(MOVES)), weights.tolist())
        owed[index] -= 1
        return MOVES[index]
