"""Sentence BLEU, with the settings that the benchmark uses: sacreBLEU's defaults."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

_LONGEST_NGRAM = 4
# A token is a word or one sign. A number keeps its separators, and a word its hyphens and apostrophes.
_TOKEN = re.compile(r"(?:[^\s!-&(-/:-@\[-`{-~]|(?<=\d)[.,](?=\d)|(?<!\d)-)+|\S")


def sentence_bleu(text: str, references: Sequence[str]) -> float:
    """From 0 to 1. The k-th order of n-grams that has no match counts as 1 / 2**k of a match."""
    tokens, others = _TOKEN.findall(text), [_TOKEN.findall(reference) for reference in references]
    log_precisions, smoothed = [], 1.0
    for order in range(1, min(_LONGEST_NGRAM, len(tokens)) + 1):
        written, allowed = _ngrams(tokens, order), Counter[tuple[str, ...]]()
        for other in others:
            allowed |= _ngrams(other, order)
        if not (matches := (written & allowed).total()):
            if order == 1:
                break
            smoothed /= 2
        log_precisions.append(math.log((matches or smoothed) / written.total()))
    if not log_precisions:
        return 0.0
    nearest = min(map(len, others), key=lambda length: (abs(length - len(tokens)), length))
    return math.exp(min(0, 1 - nearest / len(tokens)) + fmean(log_precisions))


def _ngrams(tokens: Sequence[str], order: int) -> Counter[tuple[str, ...]]:
    return Counter(tuple(tokens[start : start + order]) for start in range(len(tokens) - order + 1))
