"""What a hint could mention of one wrong try: the numbers that are wrong, and those that are missing."""

import re
from dataclasses import dataclass, field
from fractions import Fraction

from tutorloop.simulation.student.phrasing import has
from tutorloop.simulation.student.state import PlannedError
from tutorloop.skills.checks.reading import Value, numbers_in, read
from tutorloop.tutor.courses.retrieval import words

_OPERATIONS = {"+": "addition", "-": "subtraction", "×": "multiplication", "÷": "division"}
_REJECTED = re.compile(
    r"(?:instead of|rather than|in place of|, not|不是(?!.*吗)|把(?=[^,]*[改换]成))"
    r"((?:[^,.;?改换]|\.\d){0,18})"
)


@dataclass(frozen=True)
class Target:
    """Where a model's agents made the error, only the fields without a default are known."""

    question: str
    wording: str
    """The question, with the words of the worked steps."""
    shown: set[Fraction]
    """Every number in the student's try."""
    wrong: set[Fraction]
    """The student's answer, the first wrong result, and the numbers that the right working lacks."""
    calculations: list[list[Fraction | str]] = field(default_factory=list)
    """Those that the student wrote."""
    worked: set[Fraction] = field(default_factory=set)
    """Every number in either working."""
    operands: set[Fraction] = field(default_factory=set)
    """Of the first wrong line."""
    right_operands: set[Fraction] = field(default_factory=set)
    wrong_line: str = ""
    lacking: set[Fraction] = field(default_factory=set)
    lacking_operations: tuple[str, ...] = ()
    right_result: Fraction | None = None
    """Of that line, where its calculation should have been another."""
    is_a_slip: bool = False
    """That line has the right calculation, with a false result."""
    stops_short: bool = False

    def numbers_named_in(self, text: str) -> set[Fraction]:
        """Where the working takes 3/4 in two steps, by 4 and then by 3, that fraction names both numbers."""
        named = values_in(text)
        if named == values_in(self.question):  # To read the question back points at no step of it.
            return named
        for fraction in [number for number in named - self.worked if 0 < number < 1]:
            parts = {Fraction(fraction.numerator), Fraction(fraction.denominator)} & self.worked
            if parts - {Fraction(1)}:
                named = named - {fraction} | parts
        return named

    def is_named_in(self, text: str) -> bool:
        numbers = values_in(text)
        return bool(numbers & self.wrong) or (len(self.operands) > 1 and numbers >= self.operands)

    def is_corrected_by(self, text: str) -> bool:
        """Whether it brings in what the first wrong line lacks, or tests a slip by another calculation."""
        written = _spelled(text)
        is_a_quotation = written and all(calculation in self.calculations for calculation in written)
        if self.restates_the_question(text) or (is_a_quotation and values_in(text) <= self.shown):
            return False
        return (
            bool(self.numbers_named_in(text) & self.lacking)
            or any(has(operation, text) for operation in self.lacking_operations)
            or (self.right_result is not None and self.right_result in _results(text))
            or (self.is_a_slip and bool(written) and not is_a_quotation and values_in(text) > self.operands)
        )

    def is_misquoted_in(self, text: str) -> bool:
        """As by "instead of adding 5", where the first wrong line has no 5, or no addition."""
        rejected = "; ".join(_REJECTED.findall(text))
        return bool(values_in(rejected) - (self.operands or self.shown) - self.wrong) or any(
            has(name, rejected) and sign not in self.wrong_line for sign, name in _OPERATIONS.items()
        )

    def restates_the_question(self, text: str) -> bool:
        """With its numbers, and with no other but the student's."""
        givens = values_in(self.question)
        return len(givens) > 1 and values_in(text) - self.wrong == givens and not has("operation", text)

    def tells_the_story(self, text: str) -> bool:
        return not set(words(text)).isdisjoint(words(self.question))


def target_of(error: PlannedError, question: str, first_try: str) -> Target:
    wording = " ".join([question, *(word for site in error.sites for word in site.words)])
    if not (error.wrong and error.right and error.line is not None):
        return Target(question, wording, values_in(first_try), values_in(first_try) - values_in(question))
    wrong_line, right_line = (
        "".join(solution.lines[error.line :][:1]) for solution in (error.wrong, error.right)
    )
    last_sum, _, last_result = "".join(error.right.lines[-1:]).partition(" = ")
    if error.line == len(error.right.lines) and last_result == error.right.answer:  # It was miscopied.
        wrong_line, right_line = f"{last_sum} = {error.wrong.answer}", f"{last_sum} = {last_result}"
    wrong_sum, right_sum = (line.partition(" = ")[0] for line in (wrong_line, right_line))
    shown, sound = (
        values_in("; ".join([*solution.lines, solution.answer])) for solution in (error.wrong, error.right)
    )
    results = values_in(error.wrong.answer) | values_in(wrong_line.partition(" = ")[2])
    return Target(
        question=question,
        wording=wording,
        shown=shown,
        wrong=(shown - sound) | results,
        calculations=_spelled("; ".join(error.wrong.lines)),
        worked=shown | sound,
        operands=values_in(wrong_sum),
        right_operands=set(map(Fraction, error.sites[error.line].operands)),
        wrong_line=wrong_line,
        lacking=values_in(right_line) - values_in(wrong_sum) - results,
        lacking_operations=tuple(
            name for sign, name in _OPERATIONS.items() if sign in right_sum and sign not in wrong_sum
        ),
        right_result=next(iter(_results(right_sum)), None) if wrong_sum != right_sum else None,
        is_a_slip=bool(wrong_sum) and wrong_sum == right_sum,
        stops_short=shown <= sound and not any(error.wrong.lines[error.line :]),
    )


def values_in(text: str) -> set[Fraction]:
    return {number.value for number in numbers_in(text)}


def calculations_in(text: str) -> list[Value]:
    return [side for found in read(text) for side in found.sides if side.kind == "calculation"]


def _spelled(text: str) -> list[list[Fraction | str]]:
    """Each calculation as its numbers and signs, whatever its notation."""
    return [
        [symbol if isinstance(symbol, str) else symbol.value for symbol in calculation.symbols]
        for calculation in calculations_in(text)
    ]


def _results(text: str) -> list[Fraction | None]:
    return [calculation.parts[0] for calculation in calculations_in(text)]
