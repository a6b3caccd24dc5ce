"""Text without its Markdown, TeX and Unicode variants."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache

from latex2mathml.symbols_parser import convert_symbol

Rules = Sequence[tuple[str, str | Callable[[re.Match[str]], str]]]

_DEEPEST_TEX = 6
_ALIKE = str.maketrans(
    "−–﹣⁄∕’⋅·∗✕✖➕➖➗⩽⩾≦≧∘〇∶", "---//'×××××+-÷≤≥≤≥°零:", "\u200b\u200c\u200d\ufeff\ufe0f`"
)
# Normalising would turn these into plain digits, and a Chinese comma into a thousands separator.
_BEFORE_NORMALISING: Rules = [
    (r"[①-⑧]", lambda circled: f" ({chr(ord(circled[0]) - ord('①') + ord('A'))}) "),
    ("º", "°"),
    (r"<<[^<>=\n]{1,80}=[^<>\n]{1,40}>>", ""),  # A calculator's note, which models learn from GSM8K.
    (r"\d(?:[.,/]?\d){40,}", "□"),  # No school number is so long, and it would slow every later rule.
    (r"⁻?[⁰¹²³⁴-⁹]+", r"^\g<0>"),
    (r"(?<=\d)[¼-¾⅐-⅞]", r" \g<0>"),
    (r"[，；]|：(?=[\d.]+ ?[-+×÷])", r"\g<0> "),
]
_TEX_GROUPS = [
    (r"\\(?:overline|dot|bar) ?\{?(\d+)\}?|(\d)[\u0305\u0307]", r"\1\2□"),  # A recurring decimal is not read.
    (r"(?<=\d) ?(?=\\[dt]?frac)", " "),
    (r"\\[dt]?frac ?(?:\{ ?(\d+) ?\}|(\d)) ?(?:\{ ?(\d+) ?\}|(\d))", r"\1\2/\3\4"),
    (r"\\[dt]?frac ?\{([^{}]*)\} ?\{([^{}]*)\}", r"((\1)/(\2))"),
    (r"\\sqrt\[3\]", "∛"),
    (r"\\sqrt ?", "√"),
    (r"([√∛^])\{ ?(\\?\w+) ?\}", r"\1\2"),
    (r"([√∛^])\{([^{}]*)\}", r"\1(\2)"),
    (r"\\(?:boxed|text[a-z]*|math[a-z]+|mbox|underline|operatorname) ?\{([^{}]*)\}", r"\1"),
]
_MARKS = [
    (r"(?<![\d\\])\$(?=\S)([^$\n]{1,200})(?<=[^\s(+*/=-])\$(?!\d)", r"\1"),  # TeX's dollars, not money's.
    (r"(?<![\w*])(\d+)\*\*(?=\d)|<sup>", r"\1^"),
    (r"\*{3}(?=\W|$)(?<=\*[a-z]\*{3})", "*"),
    (r"\*\*|(?<!_)__(?!_)|~~|[{}]|</?(?:[biu]|em|strong|sup|span)>|\\[()\[\],!]|\\(?=[$%])|\^(?=°)", ""),
    (r"(?<=\d)\*([a-z])\*|\\\\ ?&(?==)|&(?==)", r"\1"),
    (r"(?<![A-Za-z\d)_])([*_])(?=[^\s*_])([^*_\n]{1,60})(?<! )\1(?![A-Za-z\d(])", r"\2"),
    (r"\A- (?=[\d./]+\W*\Z)", "-"),
    (r"(?m)^ ?(?:[-*•]|>(?! -?[\d./]+\D*\Z)) (?=\S)", ""),  # "> 9" alone is no quotation.
    (r"(?:\\[ ;:\\]|[^\S\n]|~)+", " "),
]
_LIST_LABEL = re.compile(r"(?m)^ ?(\d\d?)[.)] (?=\S)")


def rewritten(text: str, rules: Rules) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text


@lru_cache(maxsize=4096)
def unmarked(text: str) -> str:
    """`**$\\frac{1}{2}$**` and ½ both become 1/2. Capital letters are kept."""
    text = unicodedata.normalize("NFKC", rewritten(text, _BEFORE_NORMALISING)).replace("$$", "")
    for _ in range(_DEEPEST_TEX if re.search(r"[\\{]", text) else 0):
        text = rewritten(text, _TEX_GROUPS)
    text = re.sub(
        r"\\[A-Za-z]+", _tex_sign, re.sub(r"\\(?:left|right|(?:begin|end)\{\w+\*?\})(?![a-z])", "", text)
    )
    text = rewritten(text.translate(_ALIKE), _MARKS)
    # In "42. That is the answer" the number is no list label.
    return (_LIST_LABEL.sub("", text) if _LIST_LABEL.findall(text)[:2] == ["1", "2"] else text).strip()


def _tex_sign(command: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", chr(int(convert_symbol(command[0]) or "20", 16)))
