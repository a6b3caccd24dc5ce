"""A problem's worked steps as calculations whose numbers know where they came from.

So a change to one number or sign can be carried through to the answer.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from tutorloop.records import Exercise
from tutorloop.skills.checks.markup import unmarked
from tutorloop.skills.checks.reading import numbers_in, read, value_of
from tutorloop.skills.checks.spoken import in_symbols
from tutorloop.skills.checks.tokens import Quantity, Symbol

_CLAUSE_END = re.compile(r"[.!?,;](?=\s|$)|[。！？；，\n]|\b(?:and|but)\b")
# The error library names a sign as it is typed, and the reader and the student write it as it is printed.
_SIGNS = {"*": "×", "/": "÷"}
_TYPED = {printed: typed for typed, printed in _SIGNS.items()}


@dataclass(frozen=True)
class Given:
    """A number in the question."""

    value: Fraction
    clause: str
    in_digits: bool


@dataclass(frozen=True)
class Operand:
    value: Fraction
    style: str = ""
    """% or /, where it is written as a percentage or a fraction."""
    given: int | None = None
    line: int | None = None
    """Whose result it is. With neither, it is common knowledge, such as the 60 minutes of an hour."""

    def __str__(self) -> str:
        return written(self.value, self.style)


Term = Operand | str


@dataclass(frozen=True)
class Line:
    terms: tuple[Term, ...]
    result: Operand
    step: str
    """The worked step that it was read from."""

    @property
    def operands(self) -> list[Operand]:
        return [term for term in self.terms if isinstance(term, Operand)]

    @property
    def calculation(self) -> str:
        text = " ".join(_SIGNS.get(term, term) if isinstance(term, str) else str(term) for term in self.terms)
        return re.sub(r"\(([\d.%]+)\)", r"\1", text.replace("( ", "(").replace(" )", ")"))

    def __str__(self) -> str:
        return f"{self.calculation} = {self.result}"


@dataclass(frozen=True)
class Working:
    givens: tuple[Given, ...]
    lines: tuple[Line, ...]
    answer: Operand
    """It has no `line` where the last step could not be read, as in algebra."""

    def changed(
        self, lines: Mapping[int, Sequence[Term]] | None = None, results: Mapping[int, Fraction] | None = None
    ) -> "Working | None":
        """With other terms or false results, and all that follows from them. None for a division by zero."""
        done: list[Line] = []

        def carried(term: Operand) -> Operand:
            return term if term.line is None else replace(term, value=done[term.line].result.value)

        for number, line in enumerate(self.lines):
            terms = tuple(
                term if isinstance(term, str) else carried(term)
                for term in (lines or {}).get(number, line.terms)
            )
            if (value := (results or {}).get(number, value_of_terms(terms))) is None:
                return None
            done.append(Line(terms, replace(line.result, value=value), line.step))
        return Working(self.givens, tuple(done), carried(self.answer))

    def with_given(self, given: int, value: Fraction) -> "Working | None":
        def misread(term: Term) -> Term:
            return replace(term, value=value) if isinstance(term, Operand) and term.given == given else term

        return self.changed(
            {number: list(map(misread, line.terms)) for number, line in enumerate(self.lines)}
        )

    def is_plausible(self, beside: "Working") -> bool:
        """A child would notice a negative result or an endless decimal, where the right working has none."""
        allowed = {line.result.value for line in beside.lines}
        results = [*(line.result for line in self.lines), self.answer]
        return all(
            result.value in allowed
            or (
                result.value > 0
                and result.value.denominator <= 100
                and (result.style == "/" or 100 % result.value.denominator == 0)
            )
            for result in results
        )


def written(value: Fraction, style: str = "") -> str:
    if style == "%":
        return f"{written(100 * value)}%"
    if value.denominator != 1 and (style == "/" or 10**6 % value.denominator):
        return str(value)
    return f"{Decimal(value.numerator) / value.denominator:f}"


def value_of_terms(terms: Sequence[Term]) -> Fraction | None:
    value: Fraction | None = value_of(
        [_SIGNS.get(term, term) if isinstance(term, str) else Quantity(term.value, "") for term in terms]
    )
    return value


def answer_of(problem: Exercise) -> Operand | None:
    """None where the key is not one number, such as a word, a time or 2x."""
    values = [side for found in read(problem.answer or "", problem.question) for side in found.results]
    if len(values) != 1 or values[0].kind != "number" or (value := values[0].parts[0]) is None:
        return None
    return Operand(value, _style(values[0].quantities[0].written))


@lru_cache(maxsize=4096)
def working_of(problem: Exercise) -> Working | None:
    """None without worked steps, or without one number as the answer."""
    if not problem.steps or (answer := answer_of(problem)) is None:
        return None
    givens = _givens(problem.question)
    lines: list[Line] = []
    for step in problem.steps:
        for symbols, result in _calculations(step):
            terms = _linked(symbols, lines, givens)
            lines.append(Line(terms, Operand(result.value, _style(result.written), line=len(lines)), step))
    for line in reversed(lines):
        if line.result.value == answer.value or (
            line.result.style == "%" and 100 * line.result.value == answer.value
        ):
            return Working(givens, tuple(lines[: (line.result.line or 0) + 1]), line.result)
    return Working(givens, tuple(lines), answer)


def is_numerical(problem: Exercise) -> bool:
    """Whether it gives numbers to work with. "Why did the two boys run?" does not, unless its key is one."""
    in_digits = any(given.in_digits for given in _givens(problem.question))
    worked_out = numbers_in("; ".join([*problem.steps, problem.answer or ""]))
    return in_digits or bool(worked_out and numbers_in(problem.question))


def is_worked(problem: Exercise) -> bool:
    """Whether its steps can be read all the way to its answer."""
    return (working := working_of(problem)) is not None and working.answer.line is not None


def results_in(text: str) -> list[Fraction | None]:
    """The result of each calculation that a student has written out."""
    return [
        found.sides[-1].parts[0]
        for found in read(text)
        if any(side.kind == "calculation" for side in found.sides[:-1])
    ]


def _givens(question: str) -> tuple[Given, ...]:
    text, digits = in_symbols(question), set(re.findall(r"\d+(?:[.,/]\d+)*", unmarked(question)))
    return tuple(
        Given(
            number.value,
            (
                _CLAUSE_END.split(text[: number.start])[-1] + _CLAUSE_END.split(text[number.start :])[0]
            ).strip(),
            in_digits=number.written.rstrip("%") in digits,
        )
        for number in numbers_in(question)
    )


def _calculations(step: str) -> Iterator[tuple[list[Symbol], Quantity]]:
    """Each true one in plain arithmetic that ends in a single number."""
    # A colon after a number would make a ratio of it and the calculation that follows: 多1：8 + 1 = 9.
    for found in read(step.replace("：", "，")):
        *sides, last = found.sides
        if last.kind != "number" or not set(found.signs) <= {"=", "is"}:
            continue
        result = last.quantities[0]
        for side in sides:
            symbols = list(side.symbols)
            if side.kind == "number" and "/" not in result.written:
                symbols = _as_division(side.quantities[0])  # In 12/60 = 0.2 the stroke divides.
            signs = {symbol for symbol in symbols if isinstance(symbol, str)}
            if len(symbols) > 2 and signs <= set("+-×÷/()") and value_of(symbols) == result.value:
                yield symbols, result
                break


def _as_division(fraction: Quantity) -> list[Symbol]:
    if not (parts := re.fullmatch(r"(\d+)/(\d+)", fraction.written)):
        return []
    return [Quantity(Fraction(parts[1]), parts[1]), "÷", Quantity(Fraction(parts[2]), parts[2])]


def _linked(symbols: Sequence[Symbol], lines: Sequence[Line], givens: Sequence[Given]) -> tuple[Term, ...]:
    """A number is an unused result first, then an unused given, and then one of either that is used again."""
    used = [operand for line in lines for operand in line.operands]
    terms: list[Term] = []
    for symbol in symbols:
        if isinstance(symbol, str):
            terms.append(_TYPED.get(symbol, symbol))
            continue
        plain = Operand(symbol.value, _style(symbol.written))
        sources = [
            replace(plain, line=n)
            for n in reversed(range(len(lines)))
            if lines[n].result.value == plain.value
        ]
        sources += [replace(plain, given=n) for n, given in enumerate(givens) if given.value == plain.value]
        taken = {(operand.line, operand.given) for operand in used}
        terms.append(
            operand := min(sources, key=lambda operand: (operand.line, operand.given) in taken, default=plain)
        )
        used.append(operand)
    return tuple(terms)


def _style(text: str) -> str:
    return "%" if "%" in text else "/" if "/" in text else ""
