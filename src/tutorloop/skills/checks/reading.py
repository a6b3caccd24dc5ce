"""The one reader: a key, a child's answer or a tutor's sentence as statements about typed values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby

from tutorloop.skills.checks import cues
from tutorloop.skills.checks.exact import Exact, evaluate, letters_in
from tutorloop.skills.checks.spoken import in_symbols
from tutorloop.skills.checks.tokens import Quantity, Symbol, tokens_of
from tutorloop.skills.checks.units import Unit

_CONTEXT = 160  # Characters kept on each side of a statement.
# A grammar over the kinds of token. A number may have a few words after it: 3 boxes × 4 pens.
_ATOM = r"[-(p]{0,40}(?:nw{0,4}|v)\){0,40}"
_SIDE = rf"(?:\({_ATOM}(?:,{_ATOM}){{1,2}}\)|{_ATOM}(?:[-o]{_ATOM})*)"
_STATEMENT = re.compile(rf"{_SIDE}(?:e{_SIDE})*")
_COMPOUNDS = {",": "point", "⌟": "remainder", ":": "ratio"}


@dataclass(frozen=True)
class Value:
    kind: str
    """A number, calculation, expression, ratio, remainder or point; or a relation's sign: =, < or ≤."""
    parts: tuple[Exact, ...]
    """There is one, but for a ratio, a remainder and a point. None could not be worked out."""
    symbols: tuple[Symbol, ...]

    @cached_property
    def quantities(self) -> list[Quantity]:
        return [symbol for symbol in self.symbols if isinstance(symbol, Quantity)]

    @property
    def unit(self) -> Unit | None:
        return self.quantities[-1].unit if self.quantities else None

    @cached_property
    def letters(self) -> set[str]:
        return set().union(*map(letters_in, self.parts))

    @cached_property
    def written(self) -> str:
        return "".join(symbol if isinstance(symbol, str) else symbol.written for symbol in self.symbols)

    @cached_property
    def spelling(self) -> list[float | str]:
        """Its numerals and letters in any order. 6/8 and 3/4 differ in it, and 2x + 2 and 2 + 2x do not."""
        pieces = re.findall(r"[\d.]+|[%a-zπ]", re.sub(r"(?<=\d)[, ](?=\d{3})", "", self.written))
        return sorted((float(piece) if piece[-1].isdigit() else piece for piece in pieces), key=str)

    @property
    def places(self) -> int:
        """After the decimal point, where 25% has two."""
        decimals = self.written.partition(".")[2].rstrip("%")
        return len(decimals) + 2 * self.written.endswith("%") if self.kind == "number" else 0

    def is_written_as(self, other: "Value") -> bool:
        return self.parts == other.parts and self.spelling == other.spelling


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

    @cached_property
    def clause(self) -> str:
        """With @ in the statement's place."""
        return f"{cues.CLAUSE_END.split(self.before)[-1]}@{cues.CLAUSE_END.split(self.after)[0]}"

    @property
    def is_operand(self) -> bool:
        return self.cut_after or (self.cut_before and not self.signs)

    @cached_property
    def results(self) -> list[Value]:
        """What it puts forward: the 42 of 6 × 7 = 42, the 3 of 3 = x, or each inequality."""
        first, last = self.sides[0], self.sides[-1]
        if set(self.signs) & set("<>≤≥"):
            return list(map(_relation, self.signs, self.sides, self.sides[1:]))
        if self.signs and (last.kind == "calculation" or last.written in last.letters):
            return [first if first.kind == "number" else last]
        solved = not first.letters or first.written in first.letters or first.letters == last.letters
        return [last if solved else _relation("=", first, last)]

    @property
    def result(self) -> Value:
        return self.results[-1]

    @property
    def listed(self) -> Sequence[Value]:
        """Its results, or the numbers of 3 remainder 2, or those that 0.05 < 0.45 < 0.5 puts in order."""
        if self.result.kind == "remainder":
            return [value_from([number]) for number in self.result.quantities]
        in_order = set(self.signs) & set("<>") and not any(side.letters for side in self.sides)
        return self.sides if in_order else self.results

    @cached_property
    def values(self) -> list[Value]:
        """Its results and sides, and each number inside a calculation."""
        inner = (number for side in self.sides if side.kind == "calculation" for number in side.quantities)
        return list(dict.fromkeys([*self.results, *self.sides, *(value_from([number]) for number in inner)]))

    @cached_property
    def mentioned(self) -> list[Value]:
        """Its values, and also the 7 of x + 7."""
        inner = (number for side in self.sides if side.letters for number in side.quantities)
        return [*self.values, *(value_from([number]) for number in inner)]


@lru_cache(maxsize=4096)  # A dialogue's earlier turns are read again for each new one.
def read(text: str, context: str = "") -> tuple[Statement, ...]:
    """The context, such as the question, tells a letter from a unit, and a ratio from a time of day."""
    text, statements = in_symbols(text), []
    tokens = tokens_of(text, in_symbols(context))
    kinds = "".join(token.kind for token in tokens)
    for match in _STATEMENT.finditer(kinds):
        found = [token for token in tokens[match.start() : match.end()] if token.kind != "w"]
        runs = [[token.symbol for token in run] for _, run in groupby(found, lambda token: token.kind == "e")]
        signs = tuple(str(sign) if str(sign) in "=≈<>≤≥" else "is" for (sign,) in runs[1::2])
        start, end = found[0].start, found[-1].end
        before = cues.SENTENCE_END.split(text[max(start - _CONTEXT, 0) : start])[-1]
        after = "".join(re.split(f"({cues.SENTENCE_END.pattern})", text[end : end + _CONTEXT])[:2])
        cuts = kinds[match.start() - 1 : match.start()] in list("-o(up"), bool(cues.GOES_ON.match(after))
        sides = tuple(map(value_from, runs[::2]))
        statements.append(Statement(sides, signs, before, after, start, end, *cuts))
    return tuple(statements)


def numbers_in(text: str) -> list[Quantity]:
    """In order. Their places are in `in_symbols(text)`."""
    return [number for statement in read(text) for side in statement.sides for number in side.quantities]


def value_of(symbols: Sequence[Symbol], *, in_base_units: bool = False) -> Exact | None:
    size = "in_base_units" if in_base_units else "value"
    return evaluate([getattr(symbol, size, symbol) for symbol in symbols])


def value_from(symbols: list[Symbol]) -> Value:
    excess = symbols.count("(") - symbols.count(")")  # Brackets around the whole statement.
    symbols = symbols[excess:] if symbols[:excess] == ["("] * excess else symbols
    symbols = symbols[:excess] if excess < 0 and symbols[excess:] == [")"] * -excess else symbols
    shape = "".join(symbol if isinstance(symbol, str) else "#" for symbol in symbols)
    if sign := next((sign for sign in _COMPOUNDS if sign in shape), None):
        runs = groupby(symbols[1:-1] if sign == "," else symbols, lambda symbol: symbol == sign)
        return Value(_COMPOUNDS[sign], tuple(value_of([*run]) for at, run in runs if not at), tuple(symbols))
    kind = "expression" if re.search("[a-zπ√∛]", shape) else "calculation"
    return Value(
        "number" if re.fullmatch(r"[-(]*#\)*", shape) else kind, (value_of(symbols),), tuple(symbols)
    )


def _relation(sign: str, left: Value, right: Value) -> Value:
    small, large = (right, left) if sign in ">≥" else (left, right)
    difference = value_of(["(", *large.symbols, ")", "-", "(", *small.symbols, ")"])
    return Value({">": "<", "≥": "≤"}.get(sign, sign), (difference,), (*left.symbols, sign, *right.symbols))
