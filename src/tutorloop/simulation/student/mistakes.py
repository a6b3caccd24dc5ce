"""The changes that an error can make to a working. The library says which error makes which."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import zip_longest

from tutorloop.simulation.student.working import Line, Operand, Term, Working, value_of_terms

Pairs = Mapping[str, str]


@dataclass(frozen=True)
class Mistake:
    line: int
    """The first that is wrong or missing. One past the last stands for the answer."""
    wrong: Working | None
    about: tuple[Operand, ...] = ()
    """The numbers that it turns on."""


def misread(right: Working, _: Pairs) -> Iterator[Mistake]:
    uses, seen = Counter(operand.given for _, _, operand in _operands(right)), set()
    for number, _place, used in _operands(right):
        if used.given is not None and used.given not in seen and right.givens[used.given].in_digits:
            seen.add(used.given)
            if uses[used.given] > 1 and used.value <= 4:  # Another 2 may be "there and back".
                continue
            for value in _lookalikes(used):
                yield Mistake(number, right.with_given(used.given, value), (used, Operand(value, used.style)))


def leave_out(right: Working, _: Pairs) -> Iterator[Mistake]:
    for number, place, operand in _operands(right):
        if operand.given is not None and (rest := _without(right.lines[number].terms, place)):
            yield Mistake(number, right.changed({number: rest}), (operand,))


def other_given(right: Working, _: Pairs) -> Iterator[Mistake]:
    for number, place, operand in _operands(right):
        for index, given in enumerate(
            right.givens if operand.given is not None and not operand.style else ()
        ):
            other = Operand(given.value, given=index)
            if given.value.denominator == 1 and other not in right.lines[number].operands:
                yield _swapped(right, number, place, other)


def stop_early(right: Working, _: Pairs) -> Iterator[Mistake]:
    if (kept := len(right.lines) - (right.answer.line is not None)) > 0:
        yield _stopped(right, kept)


def stop_far_short(right: Working, _: Pairs) -> Iterator[Mistake]:
    yield from (_stopped(right, kept) for kept in range(1, len(right.lines) - 1))


def other_sign(right: Working, pairs: Pairs) -> Iterator[Mistake]:
    for number, line in enumerate(right.lines):
        for place, term in enumerate(line.terms):
            if isinstance(term, str) and term in pairs:
                terms = (*line.terms[:place], pairs[term], *line.terms[place + 1 :])
                yield Mistake(number, right.changed({number: terms}), _beside(line, place))


def reverse(right: Working, _: Pairs) -> Iterator[Mistake]:
    for number, line in enumerate(right.lines):
        if len(line.terms) == 3 and line.terms[1] == "/":
            yield Mistake(number, right.changed({number: line.terms[::-1]}), tuple(line.operands))


def earlier_amount(right: Working, _: Pairs) -> Iterator[Mistake]:
    for number, place, operand in _operands(right):
        if operand.line is not None:
            yield _swapped(right, number, place, right.lines[operand.line].operands[0])


def skip_part(right: Working, _: Pairs) -> Iterator[Mistake]:
    for number, place, operand in _operands(right):
        terms = right.lines[number].terms
        if operand.given is None and len(terms) > 3 and (rest := _without(terms, place)):
            yield Mistake(number, right.changed({number: rest}), (operand,))


def count_twice(right: Working, _: Pairs) -> Iterator[Mistake]:
    for number, line in enumerate(right.lines):
        if line.terms[-2] in ("+", "-", "*") and isinstance(last := line.terms[-1], Operand):
            yield Mistake(number, right.changed({number: (*line.terms, *line.terms[-2:])}), (last,))


def other_constant(right: Working, pairs: Pairs) -> Iterator[Mistake]:
    values = {Fraction(known): Fraction(believed) for known, believed in pairs.items()}
    for number, place, operand in _operands(right):
        if operand.given is None and operand.line is None and operand.value in values:
            yield _swapped(right, number, place, Operand(values[operand.value]))


def whole_percent(right: Working, _: Pairs) -> Iterator[Mistake]:
    for number, place, operand in _operands(right):
        if (
            operand.given is not None
            and operand.value < 1
            and (100 * operand.value).denominator == 1
            and operand.style != "/"
        ):
            yield _swapped(right, number, place, Operand(100 * operand.value))


def other_part(right: Working, _: Pairs) -> Iterator[Mistake]:
    for number, place, operand in _operands(right):
        if operand.line is None and 0 < operand.value < 1:
            yield _swapped(right, number, place, Operand(1 - operand.value, operand.style))


def left_to_right(right: Working, _: Pairs) -> Iterator[Mistake]:
    for number, line in enumerate(right.lines):
        first, *rest = (term for term in line.terms if term not in ("(", ")"))
        value = value_of_terms([first])
        for sign, operand in zip(rest[::2], rest[1::2], strict=False):
            value = None if value is None else value_of_terms([Operand(value), sign, operand])
        if value is not None:
            yield Mistake(number, right.changed(results={number: value}), tuple(line.operands))


def miscopy(right: Working, _: Pairs) -> Iterator[Mistake]:
    for number, place, operand in _operands(right):
        for value in _lookalikes(operand) if operand.line is not None else ():
            yield _swapped(right, number, place, Operand(value, operand.style))


def round_off(right: Working, _: Pairs) -> Iterator[Mistake]:
    value = right.answer.value
    if not right.answer.style:
        yield _reported(right, Fraction(round(value) if value.denominator > 1 else round(value, -1)))


def miscopy_answer(right: Working, _: Pairs) -> Iterator[Mistake]:
    yield from (_reported(right, value) for value in _lookalikes(right.answer))


def _slips(
    results: Callable[[Line], Sequence[int | Fraction]],
) -> Callable[[Working, Pairs], Iterator[Mistake]]:
    def change(right: Working, _: Pairs) -> Iterator[Mistake]:
        for number, line in enumerate(right.lines):
            for value in results(line):
                yield Mistake(number, right.changed(results={number: Fraction(value)}), tuple(line.operands))

    return change


def _whole(line: Line, sign: str) -> list[int]:
    """Its two operands, where it is one sum of this kind in whole numbers."""
    simple = len(line.terms) == 3 and line.terms[1] == sign
    values = [operand.value for operand in line.operands] if simple else []
    return (
        [int(value) for value in values]
        if all(value.denominator == 1 and value >= 0 for value in values)
        else []
    )


def _by_column(line: Line, sign: str, digit: Callable[[int, int], int]) -> list[int]:
    columns = zip_longest(*(str(value)[::-1] for value in _whole(line, sign)), fillvalue="0")
    return [sum(digit(int(top), int(bottom)) * 10**place for place, (top, bottom) in enumerate(columns))]


def _unborrowed(line: Line) -> list[int]:
    """One that is no less than the first number would read as an addition."""
    return [
        result
        for result in _by_column(line, "-", lambda top, bottom: abs(top - bottom))
        if result < line.operands[0].value
    ]


def _table_neighbours(line: Line) -> list[int | Fraction]:
    if factors := _whole(line, "*"):
        return [line.result.value + step * max(factors) for step in (1, -1) if min(factors) > 2]
    return [line.result.value + step for step in (1, -1) if _whole(line, "/")]


def _moved_point(line: Line) -> list[Fraction]:
    tens = line.result.value % 10 == 0 or any(
        operand.value.denominator > 1 and operand.style != "/" for operand in line.operands
    )
    return [line.result.value * 10, line.result.value / 10] if tens and {"*", "/"} & set(line.terms) else []


CHANGES: dict[str, Callable[[Working, Pairs], Iterator[Mistake]]] = {
    change.__name__: change
    for change in (
        *(
            misread,
            leave_out,
            other_given,
            stop_early,
            stop_far_short,
            other_sign,
            reverse,
            earlier_amount,
            skip_part,
            count_twice,
        ),
        *(other_constant, whole_percent, other_part, left_to_right, miscopy, round_off, miscopy_answer),
    )
} | {
    "no_carry": _slips(lambda line: _by_column(line, "+", lambda top, bottom: (top + bottom) % 10)),
    "no_borrow": _slips(_unborrowed),
    "table_neighbour": _slips(_table_neighbours),
    "moved_point": _slips(_moved_point),
    "off_by_one": _slips(
        lambda line: [line.result.value + step for step in (1, -1) if _whole(line, "+") or _whole(line, "-")]
    ),
}


WITHOUT_ARITHMETIC = frozenset({"leave_out", "stop_early", "stop_far_short", "skip_part"})
"""The changes that make sense in a task with no numbers too."""


def mistakes_in(right: Working, change: str, pairs: Pairs) -> list[Mistake]:
    """Those that show some working, and lead from it to a plausible wrong answer."""
    if right.answer.line is None and change != "stop_early":  # The last step could not be read.
        return []
    whole = right.answer.value.denominator == 1 and change != "reverse"
    return [
        mistake
        for mistake in CHANGES[change](right, pairs)
        if (wrong := mistake.wrong)
        and wrong.answer.value > 0
        and wrong.answer.value not in (right.answer.value, 100 * right.answer.value, right.answer.value / 100)
        and wrong.is_plausible(right)
        and not (whole and wrong.answer.value.denominator > 1)
        and any(len(line.terms) > 1 for line in wrong.lines)
    ]


def _operands(right: Working) -> Iterator[tuple[int, int, Operand]]:
    """Each with its line, and its place among the terms."""
    for number, line in enumerate(right.lines):
        yield from (
            (number, place, term) for place, term in enumerate(line.terms) if isinstance(term, Operand)
        )


def _swapped(right: Working, number: int, place: int, other: Operand) -> Mistake:
    terms = list(right.lines[number].terms)
    old, terms[place] = terms[place], other
    assert isinstance(old, Operand)
    return Mistake(number, right.changed({number: terms}), (old, other))


def _stopped(right: Working, kept: int) -> Mistake:
    about = tuple(right.lines[kept].operands) if kept < len(right.lines) else ()
    return Mistake(kept, Working(right.givens, right.lines[:kept], right.lines[kept - 1].result), about)


def _reported(right: Working, value: Fraction) -> Mistake:
    return Mistake(len(right.lines), replace(right, answer=Operand(value, right.answer.style)))


def _beside(line: Line, place: int) -> tuple[Operand, ...]:
    return tuple(term for term in line.terms[place - 1 : place + 2] if isinstance(term, Operand))


def _without(terms: Sequence[Term], place: int) -> tuple[Term, ...]:
    """Less one operand and its sign. Empty where what is left would say something else."""
    if place and terms[place - 1] != "(":
        return (*terms[: place - 1], *terms[place + 1 :])
    return (*terms[:place], *terms[place + 2 :]) if terms[place + 1] in ("+", "*") else ()


def _lookalikes(number: Operand) -> list[Fraction]:
    """Two digits swapped, or one taken for another that looks like it."""
    text = str(number).removesuffix("%")
    if number.style == "/" or "/" in text or number.value <= 0:
        return []
    texts = (
        [text[:-2] + text[-1] + text[-2]] if text[-2:].isdigit() and len(text) > 1 and text[-1] != "0" else []
    )
    at = next(place for place, digit in enumerate(text) if digit not in "0.")
    texts.append(text[:at] + "738965136"[int(text[at]) - 1] + text[at + 1 :])
    return [Fraction(text) / (100 if number.style == "%" else 1) for text in texts]
