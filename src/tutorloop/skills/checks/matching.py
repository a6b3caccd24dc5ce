"""Whether a value is the key's, in the unit and the form that the question asks for."""

import re
from typing import Literal

from tutorloop.skills.checks import cues
from tutorloop.skills.checks.exact import Exact, at, equal
from tutorloop.skills.checks.keys import Key
from tutorloop.skills.checks.reading import Value
from tutorloop.skills.checks.units import UNIT, Unit, is_about_money, unit_of

Match = Literal["same", "other_form", "unsure", "different"]

_ASKED_UNIT = re.compile(rf"(?:how many|answer in|in(?= [a-z]+[.,?])|多少个?|几个?|\( ?\)) ?(?P<unit>{UNIT})")
_ASKED_SCALES = {"y dozen": 12, "y thousand": 10**3, "y million": 10**6, "[少几]万": 10**4, "[少几]亿": 10**8}
_MEASURES = {"area|面积": "length^2", "volume|体积": "length^3", "perimeter|周长": "length^1"}
_FORMS = {"%": "percent", r"^-?\d+ \d+/\d+$": "mixed", r"^-?\d+/\d+$": "fraction", r"^[-\d., ]+$": "decimal"}
_AS_A_FRACTION = re.compile("simplest form|lowest terms|最简分数")
_SCALARS = {"number", "calculation", "expression"}
_HALF_A_DAY = 720  # Minutes.


def match(said: Value, part: Value, key: Key) -> Match:
    """`part` is one of the key's values."""
    if None in said.parts:
        return "unsure"
    if "%" in said.written and part.unit:
        return "different"
    if said.written != part.written and said.written.rstrip("%") == part.written.rstrip("%"):
        # Keys and children both leave out the sign where the question asks for a percentage.
        return "same" if "%" in part.written or re.search("percent|百分", key.question) else "unsure"
    are_numbers = {said.kind, part.kind} <= _SCALARS and not said.letters | part.letters
    found = _as_numbers(said, part, key) if are_numbers else _as_structures(said, part)
    is_rewritten = (said.spelling, said.places) != (part.spelling, part.places)
    return _in_form(said, part, key) if found == "same" and is_rewritten else found


def _in_form(said: Value, part: Value, key: Key) -> Match:
    """The value is right, but is not written as the key is."""
    unconverted = said.unit and any(
        (v.unit, v.parts) == (said.unit, said.parts) for v in key.givens if v.kind == "number"
    )
    if (
        (key.is_given(said) and not key.is_given(part))
        or unconverted
        or (cues.FORM.search(key.question) and _form(said) != _form(part))
    ):
        return "other_form"
    if said.kind == part.kind == "calculation" and cues.FORM.search(key.question):
        # 2 × 2 × 2 × 5 is 2³ × 5, and neither is 8 × 5.
        bases = [set(re.findall(r"(?:^|×)\(?([\d.]+)", value.written)) for value in (said, part)]
        return "same" if bases[0] == bases[1] else "other_form"
    is_reduced = said.kind == "number" and said.written.endswith(f"/{said.parts[0].denominator}")
    if cues.SIMPLEST.search(key.question) and not is_reduced:
        return (
            "unsure" if _form(said) == "decimal" and not _AS_A_FRACTION.search(key.question) else "other_form"
        )
    unworked = said.kind == "calculation" or len(said.symbols) > len(part.symbols) + 2
    lacks_a_place = cues.ROUNDED.search(key.question) and said.places < part.places
    return "unsure" if unworked or lacks_a_place else "same"


def _as_numbers(said: Value, part: Value, key: Key) -> Match:
    unit, due = said.unit, part.unit or _asked_unit(said.unit, key)
    (value,), (wanted,) = said.parts, part.parts
    if unit and due and unit.dimension != due.dimension:
        if unit.names == due.names or not equal(value, wanted):
            return "different"
        return "same" if unit.names < due.names or due.names < unit.names else "unsure"  # 3 hours a day
    scale = unit.size / due.size if unit and due else 1
    if ":" in said.written + part.written and part.kind == said.kind == "number":
        is_noon_apart = {said.written[-2:], part.written[-2:]} == {"am", "pm"}
        turn = _HALF_A_DAY * (2 if ":" in part.written and cues.ALL_DAY.search(key.question) else 1)
        same = (value * scale - wanted) % turn == 0 and not is_noon_apart
        same |= not unit and said.written.replace(".", ":") == part.written.rstrip("apm")
        return "same" if same else "different" if unit else "unsure"
    sizes = (size for asks, size in _ASKED_SCALES.items() if re.search(asks, key.question))
    if equal(value * scale, wanted) or any(value in (wanted * size, wanted / size) for size in sizes):
        measures = [to for word, to in _MEASURES.items() if re.search(word, cues.last_sentence(key.question))]
        return "unsure" if unit and not due and measures and unit.dimension not in measures else "same"
    # Where one side has no unit, it may be meant in one of the question's.
    units = [given.unit for given in key.givens if given.unit and bool(unit) != bool(due)]
    converts = any(equal(value * (unit or other).size, wanted * (due or other).size) for other in units)
    out_of = any(said.written == f"{part.written}/{given.written}" for given in key.givens)  # 18 out of 24
    rounds = _rounds(said, wanted / scale) or (_rounds(part, value * scale) and _form(said) != "decimal")
    return (
        "unsure" if converts or out_of or (rounds and not cues.ROUNDED.search(key.question)) else "different"
    )


def _asked_unit(said: Unit | None, key: Key) -> Unit | None:
    """The one that the question names, or else the only length or mass that it uses."""
    if asked := [*_ASKED_UNIT.finditer(key.question)]:
        return unit_of(asked[-1]["unit"], is_about_money(key.question))
    alike = {v.unit for v in key.givens if v.unit and said and v.unit.dimension == said.dimension}
    return alike.pop() if len(alike) == 1 and said and said.dimension in ("length^1", "mass^1") else None


def _as_structures(said: Value, part: Value) -> Match:
    kinds, pairs = {said.kind, part.kind}, list(zip(said.parts, part.parts, strict=False))
    if len(kinds) > 1 and not kinds <= _SCALARS:
        # 2/3 may mean 2:3, 3.4 is as much 17 ÷ 5 as 3 remainder 2 is, and an equation may be working.
        is_whole = said.written.isdigit() or part.written.isdigit()
        may_mean_it = (
            "=" in kinds or said.kind == "remainder" or (kinds & {"ratio", "remainder"} and not is_whole)
        )
        return "unsure" if may_mean_it else "different"
    if kinds == {"ratio"}:
        pairs = [(a * pairs[0][1], b * pairs[0][0]) for a, b in pairs]
    if len(said.parts) == len(part.parts) and all(equal(a, b) for a, b in pairs):
        return "same"
    # 2x > 6 is a multiple of x > 3, and is on the way to it.
    one, other = ([at(value.parts[0], seed) for seed in (1, 2)] for value in (said, part))
    is_a_multiple = kinds <= set("=<≤") and equal(one[0] * other[1], one[1] * other[0])
    return "unsure" if is_a_multiple and (kinds == {"="} or (one[0] * other[0]).real > 0) else "different"


def _form(value: Value) -> str:
    return next((form for pattern, form in _FORMS.items() if re.search(pattern, value.written)), value.kind)


def _rounds(decimal: Value, exact: Exact) -> bool:
    """Whether it is that number, cut or rounded after the point."""
    return decimal.places > 0 and abs(at(decimal.parts[0] - exact)) < 0.99 / 10**decimal.places
