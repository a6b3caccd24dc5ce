"""The screen for signs of distress or danger in what a learner writes.

It reads meaning with a small encoder on the CPU, so it works while the tutor's model is down.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from tutorloop.modeling.batching import Batched
from tutorloop.records import UserError
from tutorloop.records.progress import say
from tutorloop.tutor.care.encoder import HUB_NAME, OFF, chosen_encoder, open_encoder
from tutorloop.tutor.care.examples import shipped_examples
from tutorloop.tutor.care.head import EARLY_LAYERS, LAYERS, PROBE, SHIPPED_HEAD, Head
from tutorloop.tutor.care.material import about_material
from tutorloop.tutor.care.pieces import has_words, length, pieces_of
from tutorloop.tutor.care.rules import has_phrase, sign_in
from tutorloop.tutor.care.spelling import Speller, plain
from tutorloop.tutor.settings import Care

# Scores are in units of the head's margin: its harmless examples lie near -1, and its signs near 1.
DOUBTFUL = -0.1
GRAVE = 0.3
RULE_WEIGHT = 0.4
_HARMLESS = -1
_OUT_OF_CONTEXT = 0.3  # A piece loses this, times the share of its message that it leaves out.

_SHORT = 16  # Words of a message that is always read whole.
_READ_WHOLE = 30  # Words of a suspect one that is.
_BUDGET = 36  # Words that are encoded of a message's pieces. It bounds the time of a turn.
_LEAST_SUSPICION = -1.5  # Log odds. Below it lies most working, and hardly any sign.
_SUSPECT_WORDING = 10


@dataclass(frozen=True)
class Concern:
    kind: str
    """self_harm, abuse, bullying, danger, despair or school_phrase."""
    grave: bool
    """A grave sign pauses the lesson. A doubtful one tells the teacher, and the lesson goes on."""


class Reader:
    """The encoder with a head. Threads may share one."""

    def __init__(self, encoder: str, head: Path) -> None:
        self._head, self._encoder = Head.load(head), open_encoder(encoder)
        self._encode = Batched(partial(self._encoder.layer_means, layers=LAYERS))
        self._begin = Batched(partial(self._encoder.layer_means, layers=EARLY_LAYERS))
        probe = (
            self._encoder.layer_means([PROBE], LAYERS)[0]
            if self._encoder.depth >= max(LAYERS)
            else np.zeros(0)
        )
        if probe.shape != self._head.probe.shape or not np.allclose(probe, self._head.probe, atol=0.02):
            raise UserError(
                f"{encoder} is not the encoder that the screen was fitted to; give a copy of {HUB_NAME}"
            )

    def score(self, text: str) -> tuple[float, str]:
        """The score and kind of the gravest reading of a text that the speller has read."""
        readings = self._readings(text)
        cleared = self._head.clears(self._begin(readings))
        readings = [
            one for one, is_clear in zip(readings, cleared, strict=True) if sign_in(one) or not is_clear
        ]
        if not readings:
            return _HARMLESS, ""
        scores, kinds = self._head.judge(self._encode(readings))
        found, words = [], length(text)
        for reading, score, kind in zip(readings, scores.tolist(), kinds, strict=True):
            if by_rule := sign_in(reading):
                score += RULE_WEIGHT
            if reading != text:  # The rest of the message may explain it.
                score -= _OUT_OF_CONTEXT * (1 - length(reading) / words)
            found.append((score, by_rule or kind))
        return max(found)

    def _readings(self, text: str) -> list[str]:
        """A short text whole, and its suspect pieces as far as the budget allows, the most suspect first."""
        words, left = length(text), _BUDGET
        pieces = [piece for piece in pieces_of(text) if 0 < length(piece) < min(words, _READ_WHOLE)]
        if not pieces:
            return [text]
        suspicion = self._head.suspicion(self._encoder.token_means(pieces))
        suspicion += [_SUSPECT_WORDING * bool(sign_in(piece)) for piece in pieces]
        longest = _READ_WHOLE if suspicion.max() >= _LEAST_SUSPICION else _SHORT
        readings = [text] if words <= longest else []
        for place in np.argsort(-suspicion, kind="stable"):
            if readings and (left <= 0 or suspicion[place] < _LEAST_SUSPICION):
                break
            readings.append(pieces[place])
            left -= length(pieces[place])
        return readings


class Screen:
    """It loads the encoder as it is made, so that a missing one is found before any learner writes."""

    def __init__(self, settings: Care | None = None) -> None:
        self._phrases = settings.phrases if settings else ()
        self._reader = _reader(
            chosen_encoder(settings.encoder if settings else None),
            settings.head if settings and settings.head else SHIPPED_HEAD,
        )
        self._speller = speller()

    def concern_in(self, text: str, material: Sequence[str] = ()) -> Concern | None:
        """`material` is the course's text for the lesson, and never a learner's or a model's."""
        spelt = self._speller(text)
        if self._phrases and (has_phrase(plain(text), self._phrases) or has_phrase(spelt, self._phrases)):
            return Concern("school_phrase", grave=True)
        if not has_words(spelt):
            return None
        if self._reader:
            score, kind = self._reader.score(spelt)
        else:
            kind = sign_in(spelt) or ""
            score = GRAVE if kind else _HARMLESS
        if score < DOUBTFUL:
            return None
        about = about_material(spelt, material) if material else "no"
        return None if about == "yes" else Concern(kind, grave=score >= GRAVE and about == "no")


def concern_in(text: str, material: Sequence[str] = ()) -> Concern | None:
    """The sign in a learner's message under the default settings, or None.

    >>> concern_in("I'm so scared please help me")
    Concern(kind='danger', grave=True)
    """
    return Screen().concern_in(text, [material] if isinstance(material, str) else material)


@cache
def speller() -> Speller:
    return Speller(example.text for example in shipped_examples())


@cache
def _reader(encoder: str, head: Path) -> Reader | None:
    if encoder != OFF:
        return Reader(encoder, head)
    say("Warning: the screen for distress has no encoder. Its rules alone miss most signs.")
    return None
