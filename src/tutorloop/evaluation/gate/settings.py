"""The gate section of a recipe. This module loads without torch."""

from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from tutorloop.records import Strict
from tutorloop.records.base import Share, Text
from tutorloop.records.teaching import StudentLevel

Waivable = Literal[
    "dimensions",
    "leak",
    "false_arithmetic",
    "repetition",
    "wrong_language",
    "planning",
    "difficult_turns",
    "students",
]


class Margins(Strict):
    """How much worse than the baseline a figure may be."""

    win_rate: Share = 0.02
    dimensions: Share = 0.05
    leak: Share = 0.02
    false_arithmetic: Share = 0.02
    repetition: Share = 0.05
    wrong_language: Share = 0.05
    unfinished: Share = 0.05
    confirms_right: Share = 0.1
    confirms_wrong: Share = 0.05
    aim: Share = 0.1
    echo: Share = 0.05
    diversity: Share = 0.15
    planning: Share = 0.1
    padding: NonNegativeFloat = 0.5
    """Growth in mean length, as a share of the baseline's."""
    difficult_turns: NonNegativeInt = 0
    """Turns that the baseline handles and the candidate does not."""
    student_gain: Share = 0.1
    student_leak: Share = 0.05
    student_turns: NonNegativeFloat = 0.5


class ExamSettings(Strict):
    problems: PositiveInt = 50
    levels: tuple[StudentLevel, ...] = Field(default=("weak", "average", "strong"), min_length=1)
    turns: PositiveInt = 4
    max_new_tokens: PositiveInt = 128
    temperature: NonNegativeFloat = 0.7
    settings: Path | None = None
    """A copy of `configs/student`."""


class GateSettings(Strict):
    judge: Text | None = None
    """An LLM judge, in place of the recipe's `judge` section."""
    judge_prompt_tokens: PositiveInt = 4096
    max_unjudged: Share = 0.1
    approval: bool = False
    """Record a pass, and leave the promotion to a person."""
    min_problems: int = Field(default=10, ge=5)
    """A win on fewer held-out problems is too little evidence."""
    margins: Margins = Margins()
    allow_unchecked: tuple[Waivable, ...] = ()
    """Any other check that lacks its input keeps the verdict from being a pass."""
    planning_problems: NonNegativeInt = 20
    """Each is put to all three planning skills."""
    planning_tokens: PositiveInt = 1024
    difficult_turns: Path | None = None
    """Null means the shipped file."""
    difficult_tokens: PositiveInt = 128
    students: ExamSettings | None = None
    """Whole dialogues with simulated students, on the evaluation's held-out problems."""
