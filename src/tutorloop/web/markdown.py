"""The Markdown that models and course files use, as HTML. Links, images and HTML stay text.

It is CommonMark with tables, except where that would change a sum: `2*3*4` keeps its signs, a line such as
`- 3` is no list, and steps keep their numbers. `**很好！**我们` is bold, although no space follows it.
A table ends before a line that does not fit it, where CommonMark would drop cells or make a sentence a row.
"""

import html
import re
from functools import lru_cache
from itertools import takewhile

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.rules_inline.state_inline import Delimiter

from tutorloop.records.maths import split_formulas

# What Markdown must not read is set aside, and its number stands between two characters of private use.
_OPEN, _CLOSE = "\ue000", "\ue001"
_SET_ASIDE = re.compile(f"{_OPEN}([0-9]+){_CLOSE}")
_NO_MARKS = dict.fromkeys(map(ord, _OPEN + _CLOSE), "\ufffd")
# A sign that begins a line of a sum, a count such as "# of pens", or a blank to fill in.
_SIGN = re.compile(
    r"^( *)([-*>](?= *[0-9][0-9., ]*$)|\+(?= *[0-9])|>(?==)|#(?= of )|_(?=[_ ]+$))", re.MULTILINE
)
_DASHED_LINE = re.compile(r"^ *- ", re.MULTILINE)
# As the only such line, `- 3 + 5 = 2` is a sum. As an item, it would lose its sign.
_MINUS = re.compile(r"^-(?= (?:[-+×÷*/=<>^²³()0-9., ]|[A-Za-z](?![A-Za-z]))+$)", re.MULTILINE)
# Chinese has no spaces, so a model may leave out the one after a heading's marks.
_TIGHT_HEADING = re.compile(r"^(#{2,6})(?=[^\s#])", re.MULTILINE)
# Short rows are filled up with cells, so a table of many columns costs far more than its text.
_TOO_WIDE = re.compile(r"^(?:[^|\n]*\|){32}.*", re.MULTILINE)
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_LANGUAGE_NAME = re.compile(r"[A-Za-z][\w+#-]*|", re.ASCII)
_RUN = re.compile(r"\*+|_+")
_OPERAND_ENDS = re.compile(rf"[0-9A-Za-z)）\]%²³{_CLOSE}]")
_OPERAND_BEGINS = re.compile(rf"-?[0-9]|[A-Za-z(（\[{_OPEN}]")


@lru_cache(maxsize=20_000)
def formatted(text: str) -> str:
    """As `to_html`, with emphasis, code, headings, lists, quotations and tables."""
    kept: list[str] = []

    def set_aside(markup: str) -> str:
        kept.append(markup)
        return f"{_OPEN}{len(kept) - 1}{_CLOSE}"

    pieces = split_formulas(text.translate(_NO_MARKS))
    source = "".join(prose + (formula and set_aside(formula)) for prose, formula in pieces)
    source = _SIGN.sub(lambda found: found[1] + set_aside(html.escape(found[2])), source)
    if len(_DASHED_LINE.findall(source)) == 1:
        source = _MINUS.sub(set_aside("-"), source)
    source = _TOO_WIDE.sub(lambda found: found[0].replace("|", set_aside("|")), source)
    source = _TIGHT_HEADING.sub(r"\1 ", source)
    return _SET_ASIDE.sub(lambda found: kept[int(found[1])], _MARKDOWN.render(source)).strip()


def _emphasis(state: StateInline, silent: bool) -> bool:
    """Finds the marks of emphasis. The library pairs them."""
    if silent or not (run := _RUN.match(state.src, state.pos, state.posMax)):
        return False
    marks, before = run[0], state.src[: run.start()][-1:] or " "
    after = state.src[run.end() : run.end() + 2] or " "
    opens, closes = not after[0].isspace(), not before.isspace()
    if marks == "*":  # Beside an operand, it multiplies.
        opens &= not (before.isalnum() or _OPERAND_ENDS.match(before))
        closes &= not (after[0].isalnum() or _OPERAND_BEGINS.match(after))
    elif marks[0] == "*":
        closes |= state.src.endswith((": ", "： "), 0, run.start())  # Models write `**Step 1: **Add`.
        if _OPERAND_ENDS.match(before) and _OPERAND_BEGINS.match(after):  # It raises to a power.
            opens = closes = False
    else:  # Underscores are more often a blank or an index.
        opens &= len(marks) <= 2 and not before.isalnum() and after[0].isascii() and after[0].isalpha()
        closes &= len(marks) <= 2 and not after[0].isalnum()
    for mark in marks:
        state.push("text", "", 0).content = mark
        state.delimiters.append(Delimiter(ord(mark), len(marks), len(state.tokens) - 1, -1, opens, closes))
    state.pos = run.end()
    return True


def _ends_table(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """True for a line that is no row, or that has more cells than the table has headings."""
    if state.parentType != "table":
        return False
    table = takewhile(lambda token: token.type != "table_open", reversed(state.tokens))
    row = state.src[state.bMarks[line] : state.eMarks[line]].strip()
    cells = _CELL_BORDER.split(row.removeprefix("|").rstrip("| "))
    return "|" not in row or len(cells) > sum(token.type == "th_open" for token in table)


def _fit_the_page(state: StateCore) -> None:
    for token in state.tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = "h3"  # Below the page's own headings.
        elif token.type == "list_item_open" and token.info:
            token.attrSet("value", int(token.info))
        elif token.type == "fence":
            if not _LANGUAGE_NAME.fullmatch(token.info.strip()):  # The code begins on the fence's own line.
                token.content = f"{token.info}\n{token.content}"
            token.info = ""
        elif style := token.attrs.pop("style", None):  # The page's security policy allows no styles.
            token.attrSet("class", str(style).removeprefix("text-align:"))


_MARKDOWN = MarkdownIt("zero", {"breaks": True, "xhtmlOut": True})
_MARKDOWN.enable(["heading", "list", "blockquote", "table", "fence", "hr"])
_MARKDOWN.enable(["newline", "escape", "backticks", "emphasis"])
_MARKDOWN.block.ruler.after(
    "table", "ends_table", _ends_table, {"alt": ["blockquote"]}
)  # A table asks these.
_MARKDOWN.inline.ruler.at("emphasis", _emphasis)
_MARKDOWN.core.ruler.push("fit_the_page", _fit_the_page)
