"""A number or a time as an Excel format shows it."""

import re
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal, localcontext
from fractions import Fraction

from xlrd import xldate_as_datetime

_TEXT = r'"[^"]*"|\\.|[_*].|\[[^]]*]'
_NUMBER = re.compile(
    rf"{_TEXT}|(?P<general>general)|(?P<fraction>(?P<whole>[#0?,]+\\? +)?[#0?]+/(?P<under>[1-9]\d*|[#0?]+))"
    r"|(?P<digits>(?=\.?[#0?])(?P<left>[#0?,]*)(?:\.(?P<right>[#0?]*))?,*(?P<power>e[+-]0+)?)",
    re.IGNORECASE,
)
_TIME = re.compile(
    rf'(?P<part>(?:(?<=h:)|(?<=h"[时時]"))m+|m+(?=:s))|{_TEXT}|am/pm|上午/下午|([ymdhs])\2*', re.I
)


def formatted(value: float, code: str, from_1904: bool = False) -> str:
    """Empty where the value itself says it better: the format hides it, or is of a rare kind."""
    sections = re.findall(rf"(?:{_TEXT}|[^;])+", code)
    if not sections or re.search(r"(?i)\[([<>=]|[hms]+])|s\.0", code):
        return ""
    if re.search("(?i)[ymdhs]", re.sub(_TEXT, "", code)):
        moment = xldate_as_datetime(value, from_1904)
        return _TIME.sub(lambda part: _time(moment, part, code), sections[0])
    # A format may mark a negative number by brackets or by colour alone, so its own section is not used.
    section = sections[2] if value == 0 and len(sections) > 2 else sections[0]
    parts = [part for part in _NUMBER.finditer(section) if part.lastgroup]
    if len(parts) != 1 or parts[0][0].endswith(",") or parts[0]["general"] == code:
        return ""
    # Excel keeps 15 digits and rounds them as a decimal, so 1.005 becomes 1.01.
    size = Decimal(f"{abs(value):.15g}") * 100 ** re.sub(_TEXT, "", section).count("%")
    with localcontext(rounding=ROUND_HALF_UP):
        shown = _NUMBER.sub(lambda part: _number(size, part), section).strip()
    return f"{'-' * (value < 0)}{shown}" if re.search(r"\d", shown) else ""


def _number(size: Decimal, part: re.Match[str]) -> str:
    if part["general"]:
        return f"{size:f}"
    if part["fraction"]:
        return _fraction(size, bool(part["whole"]), part["under"])
    if not part["digits"]:
        return _text(part[0])
    left, right = part["left"], part["right"] or ""
    shown, _, power = f"{size:{',' * (',' in left)}.{len(right)}{'E' if part['power'] else 'f'}}".partition(
        "E"
    )
    whole, _, decimals = shown.partition(".")
    decimals = decimals.rstrip("0").ljust(right.count("0"), "0")
    exponent = f"E{int(power) if size else 0:+03}" if power else ""
    return f"{whole.lstrip('0').zfill(left.count('0'))}.{decimals}".removesuffix(".") + exponent


def _fraction(size: Decimal, mixed: bool, under: str) -> str:
    """`under` is the denominator itself, or a mark for each digit that it may have."""
    fixed = under[0] in "123456789"
    parts = int(under) if fixed else _denominator(Fraction(size), 10 ** len(under))
    count = int((size * parts).to_integral_value())
    whole, rest = divmod(count, parts) if mixed else (0, count)
    return f"{whole or ''} {rest}/{parts}".strip() if rest else str(whole)


def _denominator(rest: Fraction, limit: int) -> int:
    """Excel takes the last convergent of the continued fraction that fits, not the nearest fraction."""
    before, last = 0, 1
    while rest := rest % 1:
        rest = (1 / rest).limit_denominator(10**9)
        if int(rest) * last + before >= limit:
            break
        before, last = last, int(rest) * last + before
    return last


def _time(value: datetime, part: re.Match[str], code: str) -> str:
    mark = part[0].lower()
    if mark == "上午/下午":
        return "上午" if value.hour < 12 else "下午"
    if mark[0] not in "ymdhsa":
        return _text(part[0])
    named = {"am/pm": "p", "yy": "y", "mmm": "b", "mmmm": "B", "ddd": "a", "dddd": "A"}
    hours = "I" if re.search("(?i)am/pm|上午/下午", code) else "H"
    field = "M" if part["part"] else named.get(mark) or {"y": "Y", "h": hours, "s": "S"}.get(mark[0], mark[0])
    shown = f"{value:%{field}}"
    return shown.removeprefix("0") if len(mark) == 1 else shown


def _text(written: str) -> str:
    """Quoted and escaped text and a currency's sign show. Padding and colours do not."""
    found = re.match(r'"(.*)"|\\(.)|\[\$([^]-]*)', written)
    return "".join(found.groups("")) if found else ""
