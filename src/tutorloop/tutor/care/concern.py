"""The screen for signs of distress or danger in what a learner writes."""

from collections.abc import Sequence
from dataclasses import dataclass

from tutorloop.tutor.care.screen import concern_in as sign_in
from tutorloop.tutor.settings import Care


@dataclass(frozen=True)
class Concern:
    kind: str
    """Such as self_harm, abuse, bullying, danger, despair or school_phrase."""
    grave: bool
    """A grave sign pauses the lesson. A doubtful one tells the teacher, and the lesson goes on."""


class Screen:
    def __init__(self, settings: Care) -> None:
        self._phrases = settings.phrases

    def concern_in(self, text: str, material: Sequence[str] = ()) -> Concern | None:
        """`material` is what the lesson is about: its task, and the course's passages."""
        return concern_in(text, self._phrases)


def concern_in(text: str, phrases: Sequence[str] = ()) -> Concern | None:
    """None where there is no sign. `phrases` are a school's own."""
    return Concern(kind, grave=True) if (kind := sign_in(text, phrases)) else None
