"""Text, with the HTML that the page shows for it."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Self

from pydantic import BaseModel, Field

from tutorloop.records.maths import to_html
from tutorloop.tutor.courses.course import Passage
from tutorloop.web.markdown import formatted

_DELIMITER = re.compile(r"(?<!\\)\$|\\[(\[]")
_TEX = re.compile(r"\\[A-Za-z]{2,}|\\[%$]|[_^]\{|\{,\}")
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|[A-Za-z]+|.", re.DOTALL)
_PROSE = re.compile(r"[A-Za-z]{3,}|or|to|of|is|so|at|in|[\u3000-\u9fff，；：\n]")
_NESTING = {"{": 1, r"\left": 1, r"\begin": 1, "}": -1, r"\right": -1, r"\end": -1}
_SOURCE = re.compile(r".*?\.(?:md|markdown|txt|pdf)(?:, (.*))?", re.IGNORECASE | re.DOTALL)


class Rich(BaseModel):
    text: str
    html: str = Field(description="The text, escaped, with TeX as MathML. A learner's has no Markdown.")

    @classmethod
    def of(cls, text: str) -> Self:
        return cls(text=text, html=to_html(text))

    @classmethod
    def of_markdown(cls, text: str) -> Self:
        return cls(text=text, html=formatted(text))

    @classmethod
    def of_key(cls, text: str) -> Self:
        r"""An answer or a step, which is often TeX with no dollars: `\frac{1}{2}`, `The area is 4\pi`."""
        if _DELIMITER.search(text) or not _TEX.search(text):
            return cls.of(text)
        return cls(text=text, html="".join(map(_typeset, _between_words(text))))


class PassageView(BaseModel):
    source: str
    title: Rich | None = Field(description="Its heading or page, without the name of its file.")
    content: Rich

    @classmethod
    def of(cls, source: str, text: str) -> Self:
        place = found[1] if (found := _SOURCE.fullmatch(source)) else None
        return cls(
            source=source,
            title=Rich.of_markdown(place) if place and place != text else None,
            content=Rich.of_markdown(text),
        )


def reading_view(passages: Iterable[Passage]) -> list[PassageView]:
    """One for each section. A long section is stored in passages, which may cut a table or a formula."""
    sections = groupby(passages, lambda passage: passage.source)
    return [PassageView.of(source, _joined(own.text for own in parts)) for source, parts in sections]


def _joined(parts: Iterable[str]) -> str:
    text = ""
    for part in parts:
        last_line = text.rpartition("\n")[2]
        if last_line.startswith("|") and not last_line.endswith("|"):  # A row of a table goes on.
            text += f" {part}"
        elif last_line.startswith("|") and part.startswith("|") and not _begins_a_table(part):
            text += f"\n{part}"
        else:
            text += f"\n\n{part}"
    return text.strip()


def _begins_a_table(text: str) -> bool:
    return bool(re.match(r".*\n\|[ :]*-[-|: ]*$", text, re.MULTILINE))


def _between_words(text: str) -> Iterator[str]:
    """The words of prose, and what stands between them. A word inside a group belongs to its formula."""
    stretch, depth = "", 0
    for token in _TOKEN.findall(text):
        depth += _NESTING.get(token, 0)
        if depth <= 0 and _PROSE.fullmatch(token):
            yield from (stretch, token)
            stretch = ""
        else:
            stretch += token
    yield stretch


def _typeset(stretch: str) -> str:
    """As a formula if it holds TeX that can be read, and otherwise as it was written."""
    if _TEX.search(tex := stretch.strip()) and (formula := to_html(rf"\({tex}\)")).startswith("<math"):
        return stretch.replace(tex, formula)
    return to_html(stretch)
