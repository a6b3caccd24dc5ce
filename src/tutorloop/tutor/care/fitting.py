"""Fitting the head to labelled messages."""

import hashlib
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.svm import SVC

from tutorloop.records.progress import progress
from tutorloop.tutor.care.examples import KINDS, Example
from tutorloop.tutor.care.head import EXITS, LAYERS, PROBE, Head
from tutorloop.tutor.care.machine import Floats, Machine, kernel, quantised
from tutorloop.tutor.care.pieces import length
from tutorloop.tutor.care.rules import sign_in
from tutorloop.tutor.care.screen import DOUBTFUL, GRAVE, RULE_WEIGHT, speller

if TYPE_CHECKING:
    from tutorloop.modeling.embedding import Embedder

_PENALTY = 3  # The SVM's C, for an error on a sign, and in the full machine on a harmless message too.
_EARLY_HARMLESS_PENALTY = 1
_EARLY_MARGIN = 0.02  # Below the lowest score of any sign.
_FOLDS = 5
_CHUNK = 512
_JOIN_EVERY = 4
_SHORT_TURN = 7  # Words.
_EVERYDAY = ("ordinary", "classroom")


@dataclass(frozen=True)
class Rates:
    """Of one kind of message, each judged by a head that was fitted without it."""

    messages: int
    flagged: float
    paused: float


def fit_head(encoder: "Embedder", examples: Sequence[Example]) -> tuple[Head, dict[str, Rates]]:
    """The same examples give the same head. Of two with one text, the later one counts."""
    spelt = list({(text := speller()(one.text)): Example(text, one.kind) for one in examples}.values())
    rows = [*enumerate(spelt), *_after_other_turns(spelt)]
    texts, signs = [one.text for _, one in rows], np.array([one.is_sign for _, one in rows])
    sources, vectors = [source for source, _ in rows], _encoded(encoder, texts)
    full, kept, held_out = _fitted(vectors[:, len(EXITS) :].reshape(len(rows), -1), signs, sources, _PENALTY)
    exits = {}
    for place, layer in enumerate(EXITS):
        machine, _, scores = _fitted(vectors[:, place], signs, sources, _EARLY_HARMLESS_PENALTY)
        lowest = scores[signs & (held_out >= DOUBTFUL)].min()
        exits[layer] = replace(machine, bias=machine.bias - np.float32(lowest - _EARLY_MARGIN))
    head = Head(
        full=full,
        kinds=np.array([KINDS.index(one.kind) if one.is_sign else -1 for _, one in rows], np.int8)[kept],
        exits=exits,
        skim=_skim(encoder.token_means(texts), signs),
        probe=encoder.layer_means([PROBE], LAYERS)[0],
        examples=np.frombuffer(digest_of(examples), np.uint8),
    )
    return head, _rates(spelt, held_out[: len(spelt)])


def digest_of(examples: Sequence[Example]) -> bytes:
    return hashlib.sha256("\n".join(f"{one.kind}\t{one.text}" for one in examples).encode()).digest()


def _fitted(
    vectors: Floats, signs: NDArray[np.bool_], sources: Sequence[int], harmless_penalty: float
) -> tuple[Machine, NDArray[np.int32], Floats]:
    """With the rows that are its support vectors, and each row's score from a machine fitted without it."""
    mean, spread = vectors.mean(0), vectors.std(0)
    standardised = (vectors - mean) / spread
    near = kernel(standardised)
    svm = SVC(kernel="precomputed", class_weight={True: _PENALTY, False: harmless_penalty})
    held_out = cross_val_predict(
        svm, near, signs, groups=sources, cv=GroupKFold(_FOLDS), method="decision_function"
    )
    kept = svm.fit(near, signs).support_
    weights, bias = svm.dual_coef_[0].astype(np.float32), svm.intercept_.astype(np.float32)
    return Machine(mean, spread, quantised(standardised[kept]), weights, bias), kept, held_out


def _after_other_turns(examples: Sequence[Example]) -> list[tuple[int, Example]]:
    """Some messages again, run together with a short turn such as "is it 56". Each has its source's place.

    Everyday messages are joined to longer turns too, or the head would learn that a long message is a sign.
    """
    everyday = [one.text for one in examples if one.kind in _EVERYDAY]
    short = [one.text for one in examples if one.kind == "ordinary" and length(one.text) <= _SHORT_TURN]
    joined = []
    for place, one in enumerate(examples):
        draw = random.Random(one.text)
        others = everyday if one.kind in _EVERYDAY else short
        turns = [turn for turn in others if turn.isascii() == one.text.isascii()]
        if turns and draw.randrange(_JOIN_EVERY) == 0:
            turn = draw.choice(turns)
            text = f"{turn} {one.text}" if draw.random() < 0.75 else f"{one.text} {turn}"
            joined.append((place, Example(text, one.kind)))
    return joined


def _skim(tokens: Floats, signs: NDArray[np.bool_]) -> Floats:
    mean, spread = tokens.mean(0), tokens.std(0)
    fitted = LogisticRegression(C=0.01, max_iter=1000).fit((tokens - mean) / spread, signs)
    weights = fitted.coef_[0] / spread
    return np.append(weights, fitted.intercept_[0] - weights @ mean).astype(np.float32)


def _encoded(encoder: "Embedder", texts: Sequence[str]) -> Floats:
    """[texts, the layers of `EXITS` and then of `LAYERS`, width]"""
    chunks, layers = [], EXITS + LAYERS
    with progress("Encoding messages", len(texts)) as advance:
        for start in range(0, len(texts), _CHUNK):
            chunks.append(encoder.layer_means(texts[start : start + _CHUNK], layers))
            advance(len(chunks[-1]))
    return np.concatenate(chunks).reshape(len(texts), len(layers), -1)


def _rates(examples: Sequence[Example], scores: Floats) -> dict[str, Rates]:
    by_kind = defaultdict(list)
    for one, score in zip(examples, scores, strict=True):
        by_kind[one.kind].append(score + RULE_WEIGHT * bool(sign_in(one.text)))
    return {
        kind: Rates(
            len(scores),
            float(np.mean(np.array(scores) >= DOUBTFUL)),
            float(np.mean(np.array(scores) >= GRAVE)),
        )
        for kind, scores in by_kind.items()
    }
