"""Care of learners: the screen for distress, and telling the school."""

from tutorloop.tutor.care.screen import Concern, Screen, concern_in

__all__ = ["Concern", "Screen", "concern_in"]
