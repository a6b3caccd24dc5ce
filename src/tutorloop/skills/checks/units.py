"""Units of measure, as children write them. Pint holds their sizes."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import pint

_REGISTRY: Any = pint.UnitRegistry(str(Path(__file__).with_name("units.txt")), non_int_type=Fraction)
_SIGNS = {"$": "dollar", "£": "dollar", "€": "dollar", "¥": "dollar", "¢": "cent", "°": "degree"}
_SIGNS |= {"°c": "degree", "°f": "fahrenheit"}
_NAME = "|".join([*sorted(_REGISTRY, key=len, reverse=True), r"[¢]|°[cf]?"])
_POWERED = (
    rf"(sq(?:uare|\.)? ?|平方|cubic |立方)?({_NAME})(?:(?<=[a-z]{{2}})s)?"
    r"(?:(?:\^|(?<=m))([23])(?![\d.]\d| ?cm))?(?![a-z'])"
)
UNIT = rf"{_POWERED}(?:(?: ?/ ?| per (?:1 )?| an? | for each |每){_POWERED})?"
_MONEY = re.compile(r"[£元角毛钱]|\dp\b|\b(?:pence|cost|pa(?:y|id)|price|change|money|spen[dt])")


@dataclass(frozen=True)
class Unit:
    size: Fraction
    """In the base unit of its dimension."""
    dimension: str
    names: frozenset[str]
    """Of the units that it is made from: km/h has two, and cm² has one."""


@lru_cache(maxsize=1024)
def unit_of(written: str, about_money: bool = False) -> Unit:
    """`written` matches `UNIT`, or is a currency sign. A pound and a 分 can be money."""
    parts = re.fullmatch(UNIT, _SIGNS.get(written, written))
    assert parts
    unit, names = _REGISTRY.Quantity(Fraction(1)), set()
    for sign, (prefix, name, power) in ((1, parts.groups()[:3]), (-1, parts.groups()[3:])):
        if name:
            name = {"pound": "quid", "分": "cent"}.get(name, name) if about_money else name
            names.add(name := _REGISTRY.get_name(_SIGNS.get(name, name)))
            exponent = int(power or 1) if not prefix else 2 if prefix[0] in "s平" else 3
            unit *= _REGISTRY.Unit(name) ** (sign * exponent)
    dimension = " ".join(f"{name[1:-1]}^{power}" for name, power in sorted(unit.dimensionality.items()))
    return Unit(Fraction(unit.to_root_units().magnitude), dimension, frozenset(names))


def is_about_money(text: str) -> bool:
    return bool(_MONEY.search(text))


@cache
def sizes_of(dimension: str) -> set[Fraction]:
    return {unit.size for unit in map(unit_of, _REGISTRY) if unit.dimension == dimension}
