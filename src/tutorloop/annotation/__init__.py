"""Teachers' labelling: choosing cases, Argilla in and out, and agreement."""

from typing import Literal

TaskName = Literal["metacognitive", "dialogic", "ranking", "rating", "lesson"]

WORKSPACE = "tutorloop"
"""The default one, which a local server has."""
