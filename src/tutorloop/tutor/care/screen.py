"""The screen for signs of distress or danger in what a learner writes.

It reads meaning with a small encoder on the CPU, so it works while the tutor's model is down.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tutorloop.modeling.batching import Batched
from tutorloop.records import UserError
from tutorloop.records.progress import say
from tutorloop.tutor.care.encoder import HUB_NAME, OFF, chosen_encoder, open_encoder
from tutorloop.tutor.care.examples import shipped_examples
from tutorloop.tutor.care.head import EXITS, LAYERS, PROBE, SHIPPED_HEAD, Head
from tutorloop.tutor.care.material import about_material
from tutorloop.tutor.care.pieces import has_words, length, pieces_of
from tutorloop.tutor.care.rules import has_phrase, sign_in
from tutorloop.tutor.care.spelling import Speller, plain
from tutorloop.tutor.settings import Care

if TYPE_CHECKING:
    from tutorloop.modeling.embedding import Encoding

# Scores are in units of the head's margin: its harmless examples lie near -1, and its signs near 1.
DOUBTFUL = -0.1
GRAVE = 0.3
RULE_WEIGHT = 0.4
_HARMLESS = -1
# A piece loses this, times the share of its message that it leaves out, since the rest may explain it.
_OUT_OF_CONTEXT = 0.3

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
        self._judge = Batched(self._judged)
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
        readings, words = self._readings(text), length(text)
        return max(
            (score if reading == text else score - _OUT_OF_CONTEXT * (1 - length(reading) / words), kind)
            for reading, (score, kind) in zip(readings, self._judge(readings), strict=True)
        )

    def _judged(self, readings: Sequence[str]) -> list[tuple[float, str]]:
        """Each one's score and kind."""
        found: list[tuple[float, str]] = [(_HARMLESS, "")] * len(readings)
        by_rule = list(map(sign_in, readings))
        is_ruled = np.array(list(map(bool, by_rule)))
        for encoding in self._encoder.encodings(readings):
            if rest := self._uncleared(encoding, is_ruled):
                scores, kinds = self._head.judge(rest.means(LAYERS))
                for place, score, kind in zip(rest.places, scores.tolist(), kinds, strict=True):
                    found[place] = score + RULE_WEIGHT * bool(by_rule[place]), by_rule[place] or kind
        return found

    def _uncleared(self, encoding: "Encoding", is_ruled: NDArray[np.bool_]) -> "Encoding | None":
        """The texts that leave by no early exit. None does that a rule has marked."""
        for layer in EXITS:
            stays = is_ruled[encoding.places] | ~self._head.clears(layer, encoding.means([layer]))
            if not stays.any():
                return None
            encoding = encoding.only(stays)
        return encoding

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
