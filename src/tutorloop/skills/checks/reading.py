"""The one reader: a key, a child's answer or a tutor's sentence as statements about typed values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import groupby, pairwise

from tutorloop.skills.checks.exact import Exact, evaluate, letters_in
from tutorloop.skills.checks.spoken import in_symbols
from tutorloop.skills.checks.units import UNIT, Unit, is_about_money, unit_of

_CONTEXT = 160  # Characters kept on each side of a statement.
SENTENCE_END = re.compile(r"[.!?](?![\da-z])|[。\n]")
_CLAUSE_END = re.compile(r"[,;](?!\d)|[—(]| - |\b(?:but|however)\b|但是?|不过")
_NUMERAL = (
    r"(?<![\d^√/.])(?:(?:\d{1,9} )?\d{1,9}/0*[1-9]\d{0,8})(?![\d^]|[.,]\d)"
    r"|(?:\d{1,3}(?:,\d{3}){1,9}(?!\d)|\d{1,3}(?: \d{3}){1,3}(?! ?[-+×÷/\d])|\d{1,30})(?:\.\d{1,30})?|(?<![\w.])\.\d{1,30}"
)
# Each group is a class of token, and `_STATEMENT` is a grammar over their initials.
_TOKEN = re.compile(
    r"(?P<stop>(?:\b(?:step|question|part|page|line) |第)\d+|步骤\d|\d+(?:st|nd|rd|th)\b)|(?P<unread_digits>\d{31,})"
    rf"|(?P<number>(?P<minus>-)?(?P<currency>[$£€¥])?(?P<digits>{_NUMERAL})(?:(?P<percent>%)| ?(?P<meridiem>[ap])\.?m\b| ?(?P<unit>{UNIT}))?)"
    r"|(?P<equals>[=≈<>≤≥]|(?:,? ?\b(?:which|that) |\b)(?:is|gives|makes|leaves)(?: us| you)?\b"
    r"|(?:, ?)?\b(?:(?:would|will) be|comes to|(?:to|you|we)(?: will| should|'ll)? get)\b|(?<!不)就?是|得到?)"
    r"|(?P<operator>[+×÷^⌟]|/(?! ?[a-z]{2}|[一-鿿])|(?<=\d):(?=\d))|(?P<prefix>[√∛])"
    r"|(?P<unread>\b(?:than|by|from|mod|sin|cos|tan|log)\b|[≠±_□|倍]|[加减乘除])"
    r"|(?P<stop_word>\b(?:and|or|but|so|then|if|not|more|less|to|in|for|with|as|that|it|the|this|what|when|because"
    r"|you|we|are|was|something)\b|[不没和与或再就也比多少几余后那这你我还因所])"
    r"|(?P<word>\([a-z][a-z' ]{2,}\)|[a-z]+(?:'[a-z]+)?|[一-鿿π/])|(?P<sign>[^ $])"
)
_ATOM = r"[-(p]{0,40}(?:nw{0,4}|v)\){0,40}"
_SIDE = rf"(?:\({_ATOM}(?:,{_ATOM}){{1,2}}\)|{_ATOM}(?:[-o]{_ATOM})*)"
_STATEMENT = re.compile(rf"{_SIDE}(?:e{_SIDE})*")
ORDERING = re.compile(r"\b(?:order|sort|arrange|list|ascending|descending|respectively)|排|依次")
_ALGEBRA = re.compile(
    r"\b(?:solve|simplify|expand|factori[sz]e|expression|equation)|化简|方程|合并同类项|代数式"
)


@dataclass(frozen=True)
class Quantity:
    """One number, with its unit. 50% has the value 1/2, and 1 m 50 cm has 3/2."""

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
class Value:
    kind: str
    """A number, calculation, expression, ratio, time, remainder or point; or a relation's sign: =, < or ≤."""
    parts: tuple[Exact | None, ...]
    """One, but for a ratio, time, remainder or point. None could not be worked out."""
    symbols: tuple[Symbol, ...]

    @property
    def quantities(self) -> list[Quantity]:
        return [symbol for symbol in self.symbols if isinstance(symbol, Quantity)]

    @property
    def unit(self) -> Unit | None:
        return self.quantities[-1].unit if self.quantities else None

    @property
    def letters(self) -> set[str]:
        return set().union(*map(letters_in, self.parts))

    @cached_property
    def spelling(self) -> list[str]:
        """Its numerals and letters in any order. 6/8 and 3/4 differ in it, and 2x + 2 and 2 + 2x do not."""
        numerals = (q.written if re.search("[/%]", q.written) else str(abs(q.value)) for q in self.quantities)
        letters = (symbol for symbol in self.symbols if isinstance(symbol, str) and symbol.isalpha())
        return sorted([*re.findall(r"[\d.]+|%", " ".join(numerals)), *letters])


@dataclass(frozen=True)
class Statement:
    """One value, or several that are said to be related, with the rest of their sentence."""

    sides: tuple[Value, ...]
    signs: tuple[str, ...]
    """Between the sides. A word that need not mean equality is "is"."""
    before: str
    after: str
    """Up to and including the mark that ends the sentence."""
    start: int
    end: int
    cut_before: bool
    cut_after: bool
    """Whether it is part of something longer that was not read, as in "times 3"."""

    @property
    def clause(self) -> str:
        """With @ in the statement's place."""
        return f"{_CLAUSE_END.split(self.before)[-1]}@{_CLAUSE_END.split(self.after)[0]}"

    @property
    def is_operand(self) -> bool:
        return self.cut_after or (self.cut_before and not self.signs)

    @cached_property
    def results(self) -> list[Value]:
        """What it puts forward: the 42 of 6 × 7 = 42, the 3 of 3 = x, or each inequality."""
        first, last = self.sides[0], self.sides[-1]
        if set(self.signs) & set("<>≤≥"):
            return [
                _relation(sign, *pair) for sign, pair in zip(self.signs, pairwise(self.sides), strict=True)
            ]
        if self.signs and (last.kind == "calculation" or len(last.symbols) == 1 == len(last.letters)):
            return [first if first.kind == "number" else last]
        solved = (
            not self.signs or not first.letters or len(first.symbols) == 1 or first.letters == last.letters
        )
        return [last if solved else _relation("=", first, last)]


def value_of(symbols: Sequence[Symbol], *, in_base_units: bool = False) -> Exact | None:
    return evaluate(
        [s if isinstance(s, str) else s.in_base_units if in_base_units else s.value for s in symbols]
    )


def numbers_in(text: str) -> list[Quantity]:
    """In order. Their places are in `in_symbols(text)`."""
    return [number for statement in read(text) for side in statement.sides for number in side.quantities]


@lru_cache(maxsize=4096)  # A dialogue's earlier turns are read again for each new one.
def read(text: str, context: str = "") -> tuple[Statement, ...]:
    """The context, such as the question, tells a letter from a unit, and 100,200 from two numbers."""
    text = in_symbols(text)
    tokens = _tokens(text, in_symbols(context))
    classes, statements = "".join(token.kind for token in tokens), []
    for match in _STATEMENT.finditer(classes):
        found = [token for token in tokens[match.start() : match.end()] if token.kind != "w"]
        runs = [list(run) for _, run in groupby(found, lambda token: token.kind == "e")]
        sides = tuple(_value([token.symbol for token in run]) for run in runs[::2])
        signs = tuple(sign if (sign := str(run[0].symbol)) in "=≈<>≤≥" else "is" for run in runs[1::2])
        start, end = found[0].start, max(token.end for token in found if token.kind != "(")
        before = SENTENCE_END.split(text[max(start - _CONTEXT, 0) : start])[-1]
        after = text[end : end + _CONTEXT]
        after = after[: stop.end()] if (stop := SENTENCE_END.search(after)) else after
        cut_before = bool(re.search(r"[-o(up]$", classes[max(match.start() - 1, 0) : match.start()]))
        cut_after = bool(re.match(r" ?(?:[+×÷^_倍]|[加减乘除]|(?:more|less|fewer) than)", after))
        statements.append(Statement(sides, signs, before, after, start, end, cut_before, cut_after))
    return tuple(statements)


@dataclass(frozen=True)
class _Token:
    kind: str
    symbol: Symbol
    start: int
    end: int


def _tokens(text: str, context: str) -> list[_Token]:
    both, tokens, position = f"{context}\n{text}", list[_Token](), 0
    letters, about_money = _letters(both), is_about_money(both)
    while match := _TOKEN.search(text, position):
        (start, position), word, kind = match.span(), match[0], str(match.lastgroup)[0]
        recent = "".join(token.kind for token in tokens[-4:])
        follows_a_value = re.search(r"[nv)]$" if "=" not in text[start:][:30] else r"[nv)]$|nw+$", recent)
        symbols: list[tuple[str, Symbol]] = [(word if match["sign"] and word in "()-," else kind, word)]
        if match["minus"] and (follows_a_value or text[position:].startswith("^")):
            symbols, position = [("-", "-")], start + 1
        elif match["number"]:
            number = _quantity(match, context, letters, about_money)
            symbols, position = [("n", number)], number.end
        elif word == "-" and text[position:].startswith(" ") and not re.search(r"[nv)eo(]$|nw+$", recent):
            symbols = [("u", word)]  # "Take away 5" is no negative number.
        elif _is_algebra(match, letters):
            symbols = [("v", letter) for letter in word]
        for kind, symbol in symbols:
            last, gap = (tokens[-1], text[tokens[-1].end : start]) if tokens else (None, "")
            if (
                last
                and last.kind in "nv)"
                and (kind in "vp" or (not gap and (kind == "(" or last.kind + kind == ")n")))
            ):
                tokens.append(_Token("o", "×", start, start))
            _add(tokens, _Token(kind, symbol, start, position))
    return tokens


def _letters(text: str) -> set[str]:
    """Those that stand for unknowns. The m of 2m does in 2m + 3 = 11, and does not in "2m of rope"."""
    glued = re.findall(rf"\d(?!{UNIT}|[ap]m|st|[nr]d|th)([a-z]{{1,3}})(?![a-z])", text)
    lone = re.findall(
        r"(?<![a-z'\d./])(?<!\d )(?:[b-hj-z](?![a-z'.])|[ai](?= ?[-+×÷=<>^]))|(?<=[+×÷=] )[ai](?![a-z']| [a-z\d])",
        text,
    )
    mixed = re.findall(r"\d([a-z]) ?[-+] ?\d+ ?[=)]|(?<![a-z$£])\d ?[-+] ?\d+([a-z]) ?[=)]", text)
    every = re.findall(r"\d([a-z])(?![a-z])", text) if _ALGEBRA.search(text) else []
    return set("".join([*(found[-1] for found in glued), *lone, *map("".join, mixed), *every]))


def _is_algebra(word: re.Match[str], letters: set[str]) -> bool:
    if not word["word"] or len(word[0]) > 3 or not set(word[0]) <= letters | {"π"}:
        return False
    around = f"{word.string[max(word.start() - 2, 0) : word.start()]}@{word.string[word.end() :][:2]}"
    return (len(word[0]) == 1 and word[0] not in "ai") or bool(
        re.search(r"\d@|[-+×÷=<>^/(] ?@|@ ?[-+×÷=<>^/]", around)
    )


def _quantity(match: re.Match[str], context: str, letters: set[str], about_money: bool) -> Quantity:
    digits, unit, end = match["digits"], match["unit"] or match["currency"], match.end()
    groups, sign = re.findall(r"\d+", digits), -1 if match["minus"] else 1
    is_a_list = re.fullmatch(r"\d+([, ]\d+)+", digits) and ORDERING.search(context)
    if "/" in digits:
        whole, top, bottom = map(int, ["0", *groups][-3:])
        value = whole + Fraction(top, bottom)
        # 72/8 is a division still to be done, and does not say 9.
        apart = top >= bottom if whole else top > bottom and not top % bottom
    else:
        value = Fraction(re.sub("[, ]", "", digits))
        apart = bool(is_a_list) and set(groups) <= set(re.findall(r"\d+", context))
    if apart:
        digits, value, unit, end = (
            groups[0],
            Fraction(groups[0]),
            None,
            match.start("digits") + len(groups[0]),
        )
    elif match["percent"] or match["meridiem"]:
        digits, value = (
            digits + (match["percent"] or f"{match['meridiem']}m"),
            value / (100 if match["percent"] else 1),
        )
    elif match["unit"] and re.match("[a-z](?![a-z])", unit) and unit[0] in letters:
        unit, end = None, match.end("digits")
    return Quantity(sign * value, digits, unit_of(unit, about_money) if unit else None, match.start(), end)


def _add(tokens: list[_Token], token: _Token) -> None:
    """1 hour and 30 minutes is one quantity."""
    back = -2 if tokens[-1:] and tokens[-1].symbol == "and" else -1
    larger, smaller = tokens[back].symbol if len(tokens) >= -back else "", token.symbol
    if isinstance(larger, Quantity) and isinstance(smaller, Quantity) and larger.unit and smaller.unit:
        if (
            larger.unit.dimension == smaller.unit.dimension
            and 0 <= smaller.in_base_units < larger.unit.size > smaller.unit.size
        ):
            value = larger.value + smaller.in_base_units / larger.unit.size
            token = _Token("n", replace(larger, value=value, end=smaller.end), larger.start, smaller.end)
            del tokens[back:]
    tokens.append(token)


def _value(symbols: list[Symbol]) -> Value:
    text = "".join(symbol if isinstance(symbol, str) else "n" for symbol in symbols)
    excess = text.count("(") - text.count(")")  # Of brackets around the whole statement.
    symbols = symbols[max(excess, 0) if text.startswith("(" * excess) else 0 : len(symbols) + min(excess, 0)]
    if separator := next((sign for sign in ",⌟:" if sign in symbols), None):
        inner = symbols[1:-1] if separator == "," else symbols
        parts = [value_of(list(run)) for apart, run in groupby(inner, lambda s: s == separator) if not apart]
        clock = re.fullmatch(
            r"([01]?\d|2[0-4]):[0-5]\d([ap]m)?", "".join(getattr(s, "written", s) for s in symbols)
        )
        kind = {",": "point", "⌟": "remainder", ":": "time" if clock else "ratio"}[separator]
        return Value(kind, tuple(parts), tuple(symbols))
    exact = value_of(symbols)
    if re.search("[a-mo-zπ√∛]", text) or "n" in symbols:
        kind = "expression"
    else:
        kind = "number" if re.fullmatch(r"[-(]*n\)*", text) else "calculation"
    return Value(kind, (exact,), tuple(symbols))


def _relation(sign: str, left: Value, right: Value) -> Value:
    small, large = (right, left) if sign in ">≥" else (left, right)
    difference = value_of(["(", *large.symbols, ")", "-", "(", *small.symbols, ")"])
    return Value({">": "<", "≥": "≤"}.get(sign, sign), (difference,), (*left.symbols, sign, *right.symbols))
