"""Wording that is often a sign. It adds to the head's score, and stands alone where there is no encoder."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from tutorloop.records.files import read_yaml
from tutorloop.tutor.care.spelling import HAN, plain

_CLAUSE_END = re.compile(r"[.!?;,\n。]+")


def sign_in(text: str) -> str | None:
    """The kind of sign, such as self_harm, in a text that the speller has read."""
    harmless, signs = _patterns()
    wording = harmless.sub(" ~ ", _bare(text))
    return next((kind for kind, pattern in signs.items() if pattern.search(wording)), None)


def has_phrase(text: str, phrases: Sequence[str]) -> bool:
    """Whether one of a school's own phrases is in the text, as whole words."""
    bare_phrases = filter(None, (_bare(plain(phrase)) for phrase in phrases))
    return any(re.search(rf"(?<![a-z]){re.escape(bare)}(?![a-z])", _bare(text)) for bare in bare_phrases)


def _bare(text: str) -> str:
    """With no apostrophes, a full stop for every pause, and no spaces within Chinese."""
    text = _CLAUSE_END.sub(".", re.sub("['‘`\"“”*]", "", text))
    text = re.sub(r"([a-z])\1{2,}", r"\1", " ".join(re.sub(r"[-_]", " ", text).split()))
    return re.sub(f"(?<=[{HAN}]) | (?=[{HAN}])", "", text)


@cache
def _patterns() -> tuple[re.Pattern[str], dict[str, re.Pattern[str]]]:
    content = read_yaml(Path(__file__).with_name("signs.yaml"))
    parts = content.pop("parts")

    def compiled(languages: dict[str, list[str]]) -> re.Pattern[str]:
        either = f"(?<![a-z])(?:{'|'.join(languages['en'])})(?![a-z])|{'|'.join(languages['zh'])}"
        return re.compile(re.sub(r"<(\w+)>", lambda found: f"(?:{parts[found[1]]})", either))

    return compiled(content.pop("harmless")), {kind: compiled(patterns) for kind, patterns in content.items()}
