"""One key per problem, whose hash decides the split in every stage."""

import re
import unicodedata
from typing import Literal, get_args

from tutorloop.records.base import digest

Split = Literal["train", "dev", "test"]
SPLITS: tuple[Split, ...] = get_args(Split)
"""Each is held out more strictly than the one before it."""

# Fixed, not settings: a problem that was held out in one run must stay held out in the next.
TEST_SHARE = 0.1
DEV_SHARE = 0.1

_FIXED = "#fixed-to-"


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


def fixed_key(key: str, split: Split) -> str:
    """The key of the same problem, in `split`. Where the hash gives another, the key itself says so."""
    plain = plain_key(key)
    return plain if split_of(plain) == split else f"{plain}{_FIXED}{split}"


def plain_key(key: str) -> str:
    return key.partition(_FIXED)[0]


def split_of(key: str) -> Split:
    for split in SPLITS:
        if key.endswith(f"{_FIXED}{split}"):
            return split
    position = _position(key)
    if position < TEST_SHARE:
        return "test"
    return "dev" if position < TEST_SHARE + DEV_SHARE else "train"


def fold_of(key: str, folds: int) -> int:
    return int(_position(key) * folds)


def _position(key: str) -> float:
    """Uniform in [0, 1)."""
    return int(digest("split", plain_key(key))[:12], 16) / 16**12
