"""Text as HTML in which TeX is MathML, and all else stays text."""

import html
import re
from functools import lru_cache
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

# As in Pandoc, "$5 and $6" is no formula: a closing dollar follows no space, and no digit follows it.
_FORMULA = re.compile(
    r"\$\$(.{1,500}?)\$\$|\\\[(.{1,500}?)\\\]|\\\((.{1,500}?)\\\)|\$(?!\s)([^$\n]{1,500}?)(?<![\s\\])\$(?!\d)",
    re.DOTALL,
)
# Two prices in Chinese, which has no spaces.
_PRICE = re.compile(r"[\d.,]+[\u4e00-\u9fff，、。].*")
_MACRO = re.compile(r"\\(?:def|(?:re)?new|Declare)")  # One can expand without end.
_MARKS = {ord(mark): f"&#{ord(mark)};" for mark in "*`|\n"}  # In a formula these are no Markdown.
_ATTRIBUTES = frozenset(
    [
        "display",
        "displaystyle",
        "stretchy",
        "fence",
        "form",
        "accent",
        "linethickness",
        "mathvariant",
        "columnalign",
    ]
)


@lru_cache(maxsize=20_000)
def to_html(text: str) -> str:
    parts, done = [], 0
    for found in _FORMULA.finditer(text):
        group = found.lastindex or 0
        is_a_price = group == 4 and _PRICE.fullmatch(found[group])
        if not is_a_price and (mathml := _mathml(found[group], block=group <= 2)):
            parts += [html.escape(text[done : found.start()]), mathml]
            done = found.end()
    return "".join([*parts, html.escape(text[done:])])


def _mathml(tex: str, block: bool) -> str | None:
    if _MACRO.search(tex):
        return None
    try:
        formula = convert_to_element(re.sub(r"(?<!\\)%", r"\\%", tex), display="block" if block else "inline")
    except Exception:  # Its errors have no base in common. The TeX is then shown as it was written.
        return None
    _make_inert(formula)
    return tostring(formula, encoding="unicode", short_empty_elements=False).translate(_MARKS)


def _make_inert(formula: Element) -> None:
    """The library writes entities as text, and would pass on links and styles."""
    for element in formula.iter():
        element.text = element.text and html.unescape(element.text)
        element.attrib = {name: value for name, value in element.attrib.items() if name in _ATTRIBUTES}
