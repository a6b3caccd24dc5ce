"""A teacher's turn as clauses, and the forms and neutral words of `phrasing.yaml` in them."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from tutorloop.records.files import read_yaml
from tutorloop.skills.checks.cues import sentences_of
from tutorloop.skills.checks.markup import unmarked
from tutorloop.skills.checks.spoken import in_symbols
from tutorloop.tutor.courses.retrieval import words

_CLAUSE_BREAK = re.compile(r"(?<=[,;:])(?!\d)(?! (?:or|not)\b| ?还是| ?而?不是)|[—–]|(?<=[a-z]) - (?=[a-z])")
_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?|[^\x00-\x7f×÷⊖。、“”‘…£€¥]")


@dataclass(frozen=True)
class Clause:
    text: str
    sentence: str

    @property
    def asks(self) -> bool:
        return bool(re.search(r"\?|[吗呢]\W*$", self.sentence))


def clauses_of(hint: str) -> list[Clause]:
    """In lower case, without markup and without courtesies such as "good try"."""
    return [
        Clause(text.strip(), sentence)
        for sentence in sentences_of(without("courtesy", unmarked(hint).lower()))
        for text in _CLAUSE_BREAK.split(sentence)
        if _WORD.search(text) or re.search(r"\d", text)
    ]


def has(form: str, text: str) -> bool:
    return bool(_pattern(form).search(text))


def without(form: str, text: str) -> str:
    return _pattern(form).sub(" ", text).strip()


def unknown_words(text: str, problem_wording: str) -> set[str]:
    for form in ("checking", "doubt", "asked_verdict"):
        text = without(form, text)
    return _vocabulary(in_symbols(text)) - _neutral() - _vocabulary(problem_wording)


def _vocabulary(text: str) -> set[str]:
    """English stems, Chinese characters, and whatever else could carry a meaning, such as an emoji."""
    pieces = _WORD.findall(re.sub(r"(?:'|(?<=\d))s\b", "", text.lower()))
    return {next(iter(words(piece)), piece) if piece.isascii() else piece for piece in pieces}


@cache
def _pattern(form: str) -> re.Pattern[str]:
    return re.compile(_lexicon()["forms"][form])


@cache
def _neutral() -> set[str]:
    return _vocabulary(_lexicon()["neutral"])


@cache
def _lexicon() -> dict[str, Any]:
    lexicon: dict[str, Any] = read_yaml(Path(__file__).with_name("phrasing.yaml"))
    return lexicon
