"""A text in symbols, cut into quantities, letters, signs and words."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

from tutorloop.skills.checks import cues
from tutorloop.skills.checks.units import UNIT, Unit, is_about_money, unit_of

_CLOCK = r"(?<![\d:])(?:[01]?\d|2[0-4]):[0-5]\d(?![\d:]|\.\d)"
_FRACTION = r"(?<![\d^√/.])(?:\d{1,9} )?\d{1,9}/0?[1-9]\d{0,8}(?![\d^]|[.,]\d)"
_GROUPED = r"\d{1,3}(?:,\d{3}){1,9}(?!\d)|\d{1,3}(?: \d{3}){1,3}(?! ?[-+×÷/\d])"
_NUMERAL = rf"{_CLOCK}|{_FRACTION}|(?:{_GROUPED}|\d{{1,30}})(?:\.\d{{1,30}})?|(?<![\w.])\.\d{{1,30}}"
# A token's kind is its group's initial. Brackets, commas and the minus sign are their own kinds.
_TOKEN = re.compile(
    r"(?P<skipped>(?:\b(?:step|question|part|page|line|hint|method) |第|步骤|提示|方法)\d+"
    r"|\d+(?:st|nd|rd|th)\b|\([a-h]\))"
    rf"|(?P<number>(?P<minus>-)?(?P<currency>[$£€¥])?(?P<digits>{_NUMERAL})"
    rf"(?:(?P<suffix>%| ?[ap]\.?m\b)| ?(?P<unit>{UNIT}))?)"
    rf"|(?P<equals>[=≈<>≤≥]|{cues.EQUALS})|(?P<prefix>[√∛])"
    r"|(?P<operator>[+×÷^⌟⊘∆⊓⊔≐]|/(?! ?[a-z]{2}|[一-鿿])|(?<=\d):(?=\d))"
    rf"|(?P<unread>{cues.UNREAD})|(?P<stop>{cues.STOP_WORD})"
    rf"|(?P<word>\([a-z][a-z' ]{{2,}}\)|[a-z]+(?:'[a-z]+)?|[一-鿿/])|(?P<pi>π(?: ?{UNIT})?)"
    r"|(?P<sign>[^ $])"
)
# Each finds letters that stand for unknowns: 3ab, a lone x, a + 1, and the m of 2m + 3 = 11.
_UNKNOWNS = [
    rf"\d(?!{UNIT}|[ap]m|st|[nr]d|th)(?P<letters>[a-z]{{1,3}})(?![a-z])",
    rf"\d (?!{UNIT})(?P<letters>[b-hj-z])(?![a-z'])",
    r"(?<![a-z'\d./(])(?<!\d )(?P<letters>[b-hj-z])(?![a-z'.)])",
    r"(?<![a-z\d])(?<!\d )(?P<letters>[a-z])(?= ?[-+×÷⊖=<>≤≥^] ?[-\d(a-z])(?!-[a-z]{2})",
    r"(?:[-+×÷⊖=^] ?|[\d)]/)(?P<letters>[a-z])(?![a-z']| [a-z\d])",
    r"\d ?(?P<letters>[a-z]) ?[-+⊖] ?\d+ ?[=)]",
    r"\d ?[-+] ?\d+(?P<letters>[a-z]) ?[=)]",
]


@dataclass(frozen=True)
class Quantity:
    """One number, with its unit. 50% is 1/2, 1 m 50 cm is 3/2, and a time of day is in minutes."""

    value: Fraction
    written: str
    unit: Unit | None = None
    start: int = 0
    end: int = 0

    @property
    def in_base_units(self) -> Fraction:
        return self.value * (self.unit.size if self.unit else 1)


Symbol = Quantity | str


@dataclass(frozen=True)
class Token:
    kind: str
    symbol: Symbol
    start: int
    end: int


def tokens_of(text: str, context: str) -> list[Token]:
    both, tokens, position = f"{context}\n{text}", list[Token](), 0
    patterns = [*_UNKNOWNS, r"\d(?P<letters>[a-z])(?![a-z])"] if cues.ALGEBRA.search(both) else _UNKNOWNS
    letters = {letter for p in patterns for found in re.finditer(p, both) for letter in found["letters"]}
    letters -= {"p"} if "£" in both else set()
    of_ratios = bool(cues.RATIO.search(both) or re.search(r"\d:\d", re.sub(_CLOCK, "", both)))
    about_money = is_about_money(both)
    while match := _TOKEN.search(text, position):
        (start, position), word = match.span(), match[0]
        recent = "".join(token.kind for token in tokens[-4:])
        # In "10 apples -3 = 7" the sign subtracts, and in "you land on -3" it does not.
        subtracts = re.search(r"[nv)]$|nw+$" if "=" in text[start : start + 30] else "[nv)]$", recent)
        if match["minus"] and (subtracts or text[position : position + 1] == "^"):
            _add(tokens, Token("-", "-", start, position := start + 1))
        elif match["number"]:
            number = _quantity(match, context, letters, of_ratios, about_money)
            _add(tokens, Token("n", number, start, position := number.end))
        elif word == "⊖":
            _add(tokens, Token("o", "-", start, position))  # "Take away 5" is no negative number.
        elif text[start : start + 2] == "- " and not re.search(r"[nv)eo(]$|nw+$", recent):
            _add(tokens, Token("s", word, start, position))  # It is a dash.
        elif match["pi"] or _is_algebra(match, letters):
            for letter in "π" if match["pi"] else word:
                _add(tokens, Token("v", letter, start, position))
        else:
            _add(
                tokens,
                Token(word if word in list("()-,") else str(match.lastgroup)[0], word, start, position),
            )
    return tokens


def _is_algebra(word: re.Match[str], letters: set[str]) -> bool:
    if not word["word"] or len(word[0]) > 3 or not set(word[0]) <= letters:
        return False
    around = f"{word.string[max(word.start() - 2, 0) : word.start()]}@{word.string[word.end() :][:2]}"
    return bool(re.fullmatch("[^ai]", word[0]) or re.search(r"\d@|[-+×÷=<>^/(] ?@|@ ?[-+×÷=<>^/]", around))


def _quantity(match: re.Match[str], context: str, letters: set[str], ratios: bool, money: bool) -> Quantity:
    digits, unit, end = match["digits"], match["unit"] or match["currency"], match.end()
    groups, suffix = re.findall(r"\d+", digits), re.sub("[ .]", "", match["suffix"] or "")
    if ":" in digits:
        value, unit, apart = Fraction(60 * int(groups[0]) + int(groups[1])), "minute", ratios
    elif "/" in digits:
        whole, top, bottom = map(int, ["0", *groups][-3:])
        # 72/8 is a division still to be done, and does not say 9.
        value, apart = whole + Fraction(top, bottom), top > bottom and bool(whole or not top % bottom)
    else:
        listed = cues.ORDERING.search(context) and set(groups) <= set(re.findall(r"\d+", context))
        carried_on = re.match(r"(\d+),\1 ?[-+×÷]", match.string[match.start() :][:12])  # 360÷3=120,120×2=240
        value, apart = (
            Fraction(re.sub("[, ]", "", digits)),
            bool(carried_on or (listed and not re.fullmatch(r"[\d.]+", digits))),
        )
    if apart:
        digits, value, unit, suffix = groups[0], Fraction(groups[0]), None, ""
        end = match.start("digits") + len(digits)
    elif match["unit"] and re.match("[a-z](?![a-z])", unit) and unit[0] in letters:
        unit, end = None, match.end("digits")
    value *= Fraction(-1 if match["minus"] else 1, 100 if suffix == "%" else 1)
    return Quantity(value, digits + suffix, unit_of(unit, money) if unit else None, match.start(), end)


def _add(tokens: list[Token], token: Token) -> None:
    """2x is a product, and 1 hour and 30 minutes is one quantity."""
    back = 2 if tokens[1:] and tokens[-1].symbol == "and" else 1
    larger, smaller = tokens[-back].symbol if tokens else "", token.symbol
    if isinstance(larger, Quantity) and isinstance(smaller, Quantity) and larger.unit and smaller.unit:
        fits = 0 <= smaller.in_base_units < larger.unit.size > smaller.unit.size
        if fits and larger.unit.dimension == smaller.unit.dimension:
            whole = replace(larger, value=larger.value + smaller.in_base_units / larger.unit.size)
            tokens[-back:] = [Token("n", replace(whole, end=token.end), larger.start, token.end)]
            return
    if tokens and tokens[-1].kind in "nv)" and not getattr(tokens[-1].symbol, "unit", None):
        touches = tokens[-1].end == token.start and (
            token.kind == "(" or tokens[-1].kind + token.kind == ")n"
        )
        if touches or token.kind in "vp":
            tokens.append(Token("o", "×", token.start, token.start))
    tokens.append(token)
