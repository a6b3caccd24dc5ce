"""The Markdown that models and course files use, as HTML.

This is not CommonMark, which would drop the signs of `2*3*4` and `> 5`, renumber steps, and leave the
asterisks of `**很好！**我们` in view. Lists read well as they are written, and links and images stay text.
"""

import re
from functools import lru_cache

from tutorloop.web.maths import to_html

_TABLE = re.compile(r"^(\|.*\|) *\n\|[-:| ]+\| *((?:\n\|.*\| *$)+)\n?", re.MULTILINE)
_CODE = re.compile(r"`([^`*<\n]{1,500})`")
# Asterisks that touch an operand on both sides are a product or a power.
_ITALIC = re.compile(r"(?<![^\s(“])\*(?=[^\W\d])([^*<\n]{1,500})(?<!\s)\*(?![\w*(])")
_BOLD = re.compile(r"(?<![0-9A-Za-z)*])(\*{2,3})(?!\s)([^*\n]{1,500})(?<!\s)\1(?![0-9A-Za-z(*])")
_HEADING = re.compile(r"^#{1,6} +(?! |of )(.+)", re.MULTILINE)  # "# of pens" is a count.


@lru_cache(maxsize=20_000)
def formatted(text: str) -> str:
    """As `to_html`, with bold, italics, code, headings and tables."""
    pieces = _TABLE.split(to_html(text))
    tables = [_table(head, body) for head, body in zip(pieces[1::3], pieces[2::3], strict=True)]
    prose = [_HEADING.sub(r"<strong>\1</strong>", _inline(piece)) for piece in pieces[::3]]
    return "".join(before + table for before, table in zip(prose, [*tables, ""], strict=True))


def _inline(markup: str) -> str:
    markup = _ITALIC.sub(r"<em>\1</em>", _CODE.sub(r"<code>\1</code>", markup))
    return _BOLD.sub(r"<strong>\2</strong>", markup)


def _table(head: str, body: str) -> str:
    rows = [_row(head, "th"), *(_row(line, "td") for line in body.strip().split("\n"))]
    return f"<table>{''.join(rows)}</table>"


def _row(line: str, tag: str) -> str:
    cells = line.strip()[1:-1].split("|")
    return f"<tr>{''.join(f'<{tag}>{_inline(cell.strip())}</{tag}>' for cell in cells)}</tr>"
