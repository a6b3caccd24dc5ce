"""One key per problem, whose hash decides the split in every stage."""

import re
import unicodedata
from typing import Literal

from tutorloop.records.base import digest

Split = Literal["train", "dev", "test"]

# Fixed, not settings: a problem that was held out in one run must stay held out in the next.
TEST_SHARE = 0.1
DEV_SHARE = 0.1


def canonical(text: str) -> str:
    """The text without case, width, spacing or punctuation. Operators and decimal points stay."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return "".join(re.findall(r"[^\W_]|[+*/=<>×÷^%]|[-.](?=\s?\d)", folded))


def problem_key(question: str) -> str:
    """The key of a problem. A translation must be given the key of its original."""
    return digest("problem", canonical(question).replace(".", ""))


def conversation_key(source: str, conversation: str) -> str:
    """The key of material with no stated problem: the conversation that it was cut from."""
    return digest("conversation", source, conversation)


def split_of(key: str) -> Split:
    position = _position(key)
    if position < TEST_SHARE:
        return "test"
    return "dev" if position < TEST_SHARE + DEV_SHARE else "train"


def fold_of(key: str, folds: int) -> int:
    return int(_position(key) * folds)


def _position(key: str) -> float:
    """Uniform in [0, 1)."""
    return int(digest("split", key)[:12], 16) / 16**12
