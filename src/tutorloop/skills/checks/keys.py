"""What a problem's key is, and whether a value is the same as it."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Literal

from tutorloop.records import Exercise
from tutorloop.skills.checks.choices import Choice, choice_of
from tutorloop.skills.checks.cues import content_words, length_of
from tutorloop.skills.checks.exact import at, equal
from tutorloop.skills.checks.reading import Quantity, Value, read
from tutorloop.skills.checks.spoken import in_symbols
from tutorloop.skills.checks.units import UNIT, Unit, is_about_money, unit_of

Match = Literal["same", "other_form", "unsure", "different"]

_ASKS_FOR_A_UNIT = re.compile(
    rf"(?:how many|answer in|,? in(?= [a-z]+[.?])|多少个?|几个?|\( ?\)) ?(?P<unit>{UNIT})"
)
_SIMPLEST = re.compile(
    r"simpl|lowest terms|reduce|expand|multiply out|factori[sz]|^factor|约分|化简|最简|展开|分解|去括号|合并"
)
_FORM = re.compile(
    r"\b(?:as|to|into) an? (?:\w+ )?(?:fraction|decimal|percent|mixed|power|product)|(?:standard|index|exact) form"
    r"|scientific notation|terms of π|(?:[化写改换][成为]|用).{0,3}(?:[分小]数|乘方|幂|科学记数)|保留π"
)
_ROUNDED = re.compile(r"round|nearest|decimal place|significant|\bd\.?p\b|保留|精确到|舍5?五?入")
_SCALES = {
    r"percent|%|百分": Fraction(1, 100),
    "many thousand": 10**3,
    "many million": 10**6,
    "[少几]万": 10**4,
    "[少几]亿": 10**8,
}
_MEASURES = {"area|面积": "length^2", "volume|体积": "length^3", "perimeter|周长": "length^1"}


@dataclass(frozen=True)
class Key:
    question: str
    text: str
    """Both are in symbols."""
    values: tuple[Value, ...]
    """One for each part. An answer in words has none."""
    labels: tuple[str, ...]
    """What tells the parts apart, such as x and y, where each has a label."""
    choice: Choice | None
    context: str

    @property
    def givens(self) -> list[Quantity]:
        return [q for found in read(self.question) for side in found.sides for q in side.quantities]

    def match(self, said: Value, part: Value) -> Match:
        if None in said.parts:
            return "unsure"
        match = self._number(said, part) if _is_plain(said) and _is_plain(part) else _structure(said, part)
        if match != "same" or said.spelling == part.spelling:
            return match
        asked = [
            v for s in read(self.question) for v in (*s.sides, *s.results) if _structure(v, said) == "same"
        ]
        if any(value.spelling == said.spelling for value in asked) and said.kind != "time":
            return "other_form"  # It is the question, written again.
        reduced = all(q.written.endswith(f"/{q.value.denominator}") for q in said.quantities)
        if _FORM.search(self.question) and _form(said) != _form(part):
            return "other_form"
        if _SIMPLEST.search(self.question) and not (said.kind == "number" and reduced):
            return "unsure" if _form(said) == "decimal" else "other_form"
        unworked = said.kind == "calculation" or len(said.symbols) > len(part.symbols) + 2
        return "unsure" if unworked else "same"

    def _number(self, said: Value, part: Value) -> Match:
        (value,), (wanted,), unit, due = said.parts, part.parts, said.unit, part.unit or self._unit(said.unit)
        for asks, scale in _SCALES.items():
            # Keys and children both leave out the % or the million that the question names.
            if re.search(asks, self.question) and (
                ("%" in said.spelling) != ("%" in part.spelling) or scale > 1
            ):
                if equal(*((value, wanted * scale) if "%" not in part.spelling else (value * scale, wanted))):
                    return "same" if asks[0] != "p" or re.search("percent|百分", self.question) else "unsure"
        if unit and due and unit.dimension != due.dimension:
            is_a_rate = unit.names < due.names or due.names < unit.names
            return (
                "different"
                if not equal(value, wanted)
                else "same"
                if is_a_rate
                else "unsure"
                if not unit.names & due.names
                else "different"
            )
        value = value * unit.size / due.size if unit and due else value
        if equal(value, wanted):
            measure = next((to for word, to in _MEASURES.items() if re.search(word, self.question)), None)
            doubtful = (
                unit
                and not due
                and unit.dimension.startswith("length")
                and measure not in (None, unit.dimension)
            )
            return "unsure" if doubtful else "same"
        units = {given.unit for given in self.givens if given.unit}
        converted = not (unit and due) and any(
            equal(value * (unit or u).size, wanted * (due or u).size) for u in units if unit or due
        )
        rounded = not _ROUNDED.search(self.question) and (
            _rounds(said, wanted) or (_rounds(part, value) and _form(said) != "decimal")
        )
        return "unsure" if converted or rounded else "different"

    def _unit(self, said: Unit | None) -> Unit | None:
        """The one that the question asks for, or else the only one of its kind that it uses."""
        if asked := [*_ASKS_FOR_A_UNIT.finditer(self.question)]:
            return unit_of(asked[-1]["unit"], is_about_money(self.question))
        alike = {
            given.unit
            for given in self.givens
            if given.unit and said and given.unit.dimension == said.dimension
        }
        return (
            alike.pop()
            if len(alike) == 1 and said and said.dimension.startswith(("length", "mass"))
            else None
        )


@lru_cache(maxsize=4096)
def key_of(problem: Exercise) -> Key | None:
    if not (text := in_symbols(problem.answer or "")):
        return None
    if (choice := choice_of(problem.question, problem.answer or "")) is not None:
        return Key(in_symbols(choice.stem), text, (), (), choice, problem.question)
    written = re.sub(r"±(.+)", r"\1, -\1", text)
    found = read(written, problem.question)
    values = tuple(value for statement in found for value in statement.results)
    # A key with a clause that has no value, or with many words, says more than its numbers do.
    clauses = [
        words
        for clause in re.split("[,;]", text)
        if (words := content_words(re.sub(rf"(?<=\d) ?{UNIT}", "", clause)))
    ]
    wordy = any(length_of(words) > 3 for words in clauses) or any(
        content_words(c) and not re.search(r"\d", c) for c in re.split("[,;] ", text)
    )
    if (
        wordy
        or any(None in value.parts for value in values)
        or any(s.cut_before or s.cut_after for s in found)
    ):
        values = ()
    names = [[*s.sides[0].letters] if s.signs else content_words(s.clause) for s in found]
    labels = tuple(
        next((word for word in words if sum(word in other for other in names) == 1), "") for words in names
    )
    labelled = len(labels) == len(values) > 1 and all(labels)
    return Key(
        in_symbols(problem.question),
        text,
        values,
        labels if labelled else (),
        None,
        f"{problem.question}\n{written}",
    )


def _is_plain(value: Value) -> bool:
    return value.kind in ("number", "calculation", "expression") and not value.letters


def _structure(said: Value, part: Value) -> Match:
    if None in (*said.parts, *part.parts):
        return "unsure"
    kinds, pairs = {said.kind, part.kind}, list(zip(said.parts, part.parts, strict=False))
    if kinds == {"time"}:
        meridiems = {value.quantities[-1].written[-2:] for value in (said, part)}
        same = (
            pairs[1][0] == pairs[1][1] and (pairs[0][0] - pairs[0][1]) % 12 == 0 and meridiems != {"am", "pm"}
        )
    elif kinds <= {"ratio", "time"}:
        same = len(said.parts) == len(part.parts) and all(
            equal(a * pairs[0][1], b * pairs[0][0]) for a, b in pairs
        )
    elif len(kinds) == 1 or kinds <= {"number", "calculation", "expression"}:
        same = len(said.parts) == len(part.parts) and all(
            equal(a, b) or (kinds == {"="} and equal(a, -b)) for a, b in pairs
        )
        if (
            not same
            and kinds <= set("=<≤")
            and at(pairs[0][1])
            and equal(
                pairs[0][0] * Fraction(at(pairs[0][1]).real),
                pairs[0][1] * Fraction(abs(at(pairs[0][0] / pairs[0][1])) * at(pairs[0][1]).real),
            )
        ):
            return "unsure"  # 2x > 6 is on the way to x > 3.
    else:
        return "unsure" if _is_another_writing(said, part) or _is_another_writing(part, said) else "different"
    return "same" if same else "different"


def _is_another_writing(plain: Value, compound: Value) -> bool:
    """3.30 or 3 h 30 min may mean 3:30, 2/3 may mean 2:3, and 3.4 is 17 ÷ 5 as much as 3 remainder 2 is."""
    if not _is_plain(plain) or len(compound.parts) != 2:
        return compound.kind == "="
    (value,), (first, second) = plain.parts, compound.parts
    if compound.kind == "remainder":
        return (
            bool(value != first and (second / (value - first)).denominator == 1 and value > first)
            if isinstance(value, Fraction)
            else False
        )
    readings = (
        [first + second / 100, first + second / 60, 60 * first + second] if compound.kind == "time" else []
    )
    return any(equal(value, reading) for reading in readings) or equal(value * second, first)


def _form(value: Value) -> str:
    written = value.quantities[0].written if value.kind == "number" else value.kind
    forms = {"%": "percentage", r" \d+/": "mixed", "/": "fraction", r"\d": "decimal"}
    return next((form for mark, form in forms.items() if re.search(mark, written)), written)


def _rounds(decimal: Value, exact: object) -> bool:
    """Whether it is that number, cut or rounded after the point."""
    places = re.search(r"\.(\d+)(%?)", decimal.quantities[0].written) if decimal.kind == "number" else None
    places = places or re.match("()(%)", "%" * ("%" in decimal.spelling))
    return bool(
        places and abs(at(decimal.parts[0]) - at(exact)) < 0.99 * 10 ** -(len(places[1]) + 2 * len(places[2]))
    )
