"""A screen for signs of distress or danger in what a learner writes.

It matches wording, so it needs no model and works while one is down. It prefers a needless pause to a miss.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from tutorloop.records.files import read_yaml

_CLAUSE_END = re.compile(r"[.!?;,\n。]+")


def concern_in(text: str, phrases: Sequence[str] = ()) -> str | None:
    """The kind of sign, such as self_harm. `phrases` are a school's own."""
    plain = _plain(text)
    if any(
        re.search(rf"(?<![a-z]){re.escape(_plain(own))}(?![a-z])", plain) for own in phrases if _plain(own)
    ):
        return "school_phrase"
    harmless, signs = _patterns()
    # "killll" may be "kill", and "diiie" may be "die".
    readings = [harmless.sub(" ~ ", own) for own in {plain, _plain(text, letters=2)}]
    return next((kind for kind, pattern in signs.items() if any(map(pattern.search, readings))), None)


def _plain(text: str, letters: int = 1) -> str:
    """Lower case, with no apostrophes, a full stop for every pause, and no spaces within Chinese.

    A letter that is typed three times or more is cut to `letters`.
    """
    text = "".join(
        c for c in unicodedata.normalize("NFKC", text).casefold() if unicodedata.category(c) != "Cf"
    )
    text = _CLAUSE_END.sub(".", re.sub("['’‘`\"“”*]", "", text))
    text = " ".join(re.sub(r"[-_]", " ", text).split())
    return re.sub(
        r"(?<=[\u4e00-\u9fff]) | (?=[\u4e00-\u9fff])", "", re.sub(r"([a-z])\1{2,}", r"\1" * letters, text)
    )


@cache
def _patterns() -> tuple[re.Pattern[str], dict[str, re.Pattern[str]]]:
    content = read_yaml(Path(__file__).with_name("signs.yaml"))
    parts = content.pop("parts")

    def compiled(languages: dict[str, list[str]]) -> re.Pattern[str]:
        either = f"(?<![a-z])(?:{'|'.join(languages['en'])})(?![a-z])|{'|'.join(languages['zh'])}"
        return re.compile(re.sub(r"<(\w+)>", lambda found: f"(?:{parts[found[1]]})", either))

    return compiled(content.pop("harmless")), {kind: compiled(own) for kind, own in content.items()}
