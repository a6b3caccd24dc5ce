"""Whether a reply repeats itself, or one of the tutor's earlier turns."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from tutorloop.records import ReplyInput
from tutorloop.skills.checks.markup import unmarked
from tutorloop.skills.checks.reading import numbers_in

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[\u4e00-\u9fff]|[^\W\d_\u4e00-\u9fff]+(?:['’][a-z]+)?|[+×÷=/]")
_SENTENCE_END = re.compile(r"[.!?](?!\d)|[。！？\n]")
_CALCULATION = re.compile(r"\d|[+×÷=/加减乘除]|\b(?:plus|minus|times|x)\b")
_LONGEST_LOOP = 30  # Tokens. Bounded, so that the search is linear in the reply's length.
_NEAR_COPY = 0.8  # The share of pairs of neighbouring tokens that two turns have in common.


def repeats(reply: str, given: ReplyInput) -> bool:
    earlier = [turn.content for turn in given.turns if turn.role == "tutor"]
    return _said_twice(reply) or _repeats_a_sentence(reply) or _loops(reply) or _copies(reply, earlier)


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(unmarked(text).lower())


def _words(tokens: Sequence[str]) -> float:
    """A length that is fair to both languages: a Chinese word has about two characters."""
    return sum(0.6 if "\u4e00" <= token <= "\u9fff" else 1 for token in tokens)


def _said_twice(reply: str) -> bool:
    # 1212, 5 * 5, 谢谢 and "haha" are each said once.
    if re.fullmatch(r"\W*(?:\d+(?:(?:[.,:]| ?[-*] ?)\d+)*|\w{1,4})\W*", reply):
        return False
    text = "".join(_tokens(reply)) or "".join(reply.split()).strip(".…?!？！。_-")
    return len(text) > 1 and text in (text + text)[1:-1]


def _repeats_a_sentence(reply: str) -> bool:
    parts = _SENTENCE_END.split(unmarked(reply).lower())
    # The minus and times signs of plain text tell 8 - 2 from 8 * 2.
    sentences = [(tuple(tokens), "-" in part) for part in parts if (tokens := _tokens(part))]
    if any(one == other and _words(one[0]) > 1 for one, other in pairwise(sentences)):
        return True
    # A short refrain ("Write it down.") may follow each of two steps.
    return any(
        count > 1 and _words(tokens) >= (4 if count == 2 else 2)
        for (tokens, _), count in Counter(sentences).items()
    )


def _loops(reply: str) -> bool:
    tokens = _tokens(reply)
    for period in range(1, min(_LONGEST_LOOP, len(tokens) // 2) + 1):
        matched = 0
        for end in range(period, len(tokens)):
            matched = matched + 1 if tokens[end] == tokens[end - period] else 0
            if matched and matched % period == 0:
                phrase = tokens[end + 1 - period : end + 1]
                if matched // period + 1 >= _times_that_make_a_loop(phrase):
                    return True
    return False


def _times_that_make_a_loop(phrase: Sequence[str]) -> int:
    words = _words([token for token in phrase if not _CALCULATION.match(token)])
    if words >= 6:
        return 2
    if words < 3 and _CALCULATION.search(" ".join(phrase)):
        return 13  # 6 apples + 6 apples + 6 apples is repeated addition, up to the twelve times table.
    return 3 if words >= 1.5 else 5


def _copies(reply: str, earlier: Sequence[str]) -> bool:
    tokens = _tokens(reply)
    if _words(tokens) < 3:
        # "Well done" may come back later in a dialogue, but not as the whole of two turns running.
        return bool(tokens and earlier) and tokens == _tokens(earlier[-1])
    pairs = Counter(pairwise(tokens))
    for turn in earlier:
        others = Counter(pairwise(_tokens(turn)))
        similar = 2 * (pairs & others).total() >= _NEAR_COPY * (pairs.total() + others.total())
        # The same words about another number are the next step.
        if similar and {n.value for n in numbers_in(reply)} <= {n.value for n in numbers_in(turn)}:
            return True
    return False
