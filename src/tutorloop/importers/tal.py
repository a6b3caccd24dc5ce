"""A row of TAL-SCQ5K, as the fields of a problem bank.

Its text is LaTeX as Pandoc writes it, and `$$` marks maths within a sentence. A page would set each such
formula on a line of its own, so they are rewritten between `\\(` and `\\)`.
"""

import re
from typing import Any

from pydantic import Field

from tutorloop.importers.rows import Row

MARK = "answer_option_list"
"""The key by which its rows are known."""

_FORMULA = re.compile(r"(?<!\\)\$\$((?:\\.|[^$\\])*)\$\$|(?<!\\)\$((?:\\.|[^$\\])+)\$")
_SIGNS = {"less": "<", "greater": ">", "bar": "|", "asciitilde": "～", "quotesingle": "'"}
_SIGN = re.compile(rf"\\text({'|'.join(_SIGNS)})(?:\{{\}}| ?)")
_STYLE = re.compile(r"\\(?:uline|emph|textbf|textsubscript)\{([^{}]*)\}")
_PROSE = [
    (r"\\\\", "  "),
    (r"\\ldots(?:\{\})?", "…"),
    (r"\\([%#&_$])", r"\1"),
    ("``", "“"),
    ("''", "”"),
    # Two spaces are what is left of a line break.
    (" {2,}", "\n"),
    ("~+", " "),
]


class _Option(Row):
    label: str = Field(alias="aoVal")
    content: str


class _Problem(Row):
    problem: str
    answer_option_list: list[list[_Option]]
    answer_analysis: list[str] = Field(default_factory=list)


def as_bank_row(value: dict[str, Any]) -> dict[str, Any]:
    row = _Problem.model_validate(value)
    options = [option for group in row.answer_option_list for option in group]
    return value | {
        "problem": " ".join(_readable(row.problem).split()),
        MARK: {option.label: _readable(option.content) for option in options},
        "answer_analysis": "\n".join(map(_readable, row.answer_analysis)),
    }


def _readable(latex: str) -> str:
    latex = _SIGN.sub(lambda found: _SIGNS[found[1]], latex)
    # A style may run over a formula, and an underlined space is a blank to fill.
    latex = _STYLE.sub(lambda found: found[1] if found[1].strip("~ ") else "____", latex)
    parts, done = [], 0
    for found in _FORMULA.finditer(latex):
        formula = (found[1] or found[2] or "").strip()
        formula += " " * formula.endswith("\\")
        parts += [_prose(latex[done : found.start()]), formula and rf"\({formula}\)"]
        done = found.end()
    return "".join([*parts, _prose(latex[done:])])


def _prose(latex: str) -> str:
    for pattern, plain in _PROSE:
        latex = re.sub(pattern, plain, latex)
    return latex
