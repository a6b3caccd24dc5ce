"""Finding the calculations written in a sentence, and working them out exactly."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from tutorloop.skills.numerals import Number, numbers_in

_LONGEST_GAP = 60  # Characters between two numbers of one calculation.
_LONGEST_SIDE = 100  # Symbols. It bounds the size of the fractions and the depth of the brackets.
_SIGNS = {
    "+": r"\+|\b(?:plus|added to)\b|加上?",
    "-": r"[-–]|\b(?:minus|take away)\b|减去?",
    "*": r"[*×·⋅]|\b(?:times|multiplied by|(?:groups|lots|sets) of)\b|(?<= )x(?= )|^x$|乘[以上]?",
    "/": r"[/÷]|\bdivided by\b|除以",
    "of": r"^ of $|^ ?的 ?$",
    "=": r"=|\b(?:equals?|(?:is )?equal to)\b|等于",
    "is": r"\b(?:(?:which |that )?(?:is|gives|makes|leaves)(?: us| you| indeed| actually)?|(?:would|will) be"
    r"|comes to|(?:to|you|we)(?: will| should|'ll)? get)\b|就?是|得到?",
    # These take their meaning from a verb before the first number.
    "link": r"^ (?:by|and|to|from) $",
}
_SIGN = re.compile("|".join(f"({pattern})" for pattern in _SIGNS.values()))
_VERB = re.compile(r"\b(multiply|divid|add|subtract|sum of|product of)(?:e|ing)? $")
_LINKS = {
    ("multiply", "by"): "*",
    ("product of", "and"): "*",
    ("divid", "by"): "/",
    ("add", "and"): "+",
    ("add", "to"): "+",
    ("sum of", "and"): "+",
    ("subtract", "from"): "from",
}
_UNIT = re.compile(r"(?:[°¢]|[a-z]+(?: [a-z]{2,}){0,2}|[\u4e00-\u9fff]{1,4})?")
# Words that end a calculation, change its value or stand for an unknown.
_NO_UNIT = re.compile(
    r"\b(?:[abcknpqrtwxyz]|and|or|but|so|then|if|not|never|than|more|less|of|to|by|from|in|for|with"
    r"|as|that|it|"
    r"the|this|what|which|when|because|you|we|are|was|squared|cubed|twice|half|pi|something)\b"
    r"|[不没的和与或再就也比多少半倍几余后那这你我]"
)
_NOT_THE_START = re.compile(
    rf"(?:{'|'.join(_SIGNS[sign] for sign in '+*/')}|\S ?[-–]|[\^√_)|%²³]|\d|[减除的倍]去?|根号"
    r"|(?:half|thirds?|quarters?|ths?|%|\d|square|cube|root|double|ratio) of|(?:divided|multiply) by"
    r"|\b(?:minus|take away|than|from|twice|double|triple|half|sqrt|root|log|sin|cos|tan|mod))[ (]*$"
    r"|[a-z]\(*$|\d[:,.!]$"
)
_NOT_THE_END = re.compile(
    r"[ )]*(?:[a-z]+ ?)?(?:(?!/[a-z]{2})[-–+*×·⋅/÷^] ?[$\d(a-z?]|[加减乘除])|[:,]?\d|[(^!][\d(a-z-]"
    r"|[_²³√π]|[a-z]\b| \d"
    r"| (?:[a-z]+ )?(?:[xyk]|times|plus|minus|divided|multiplied|(?:more|less|fewer) than|squared|cubed"
    r"|out of|and (?:a |\d+/)\w+|(?:groups|lots|sets) of|or|to \$?\d+|o'clock|[ap]m)\b"
    r"|.?[的多半又几]|[^\d]{0,20}(?:remainder|left over|余)| ?r ?\d"
)
_OPENS_A_CLAUSE = re.compile(r"(?:^|[,:(=]|\b(?:so|then|that|is|and|but)|[^\x00-\x7f]) ?$")


@dataclass(frozen=True)
class Quantity:
    value: Fraction
    written: str
    unit: str


Symbol = Quantity | str


@dataclass
class Calculation:
    """Two sides or more that are said to be equal, and the rest of their sentence."""

    sides: list[list[Symbol]] = field(default_factory=lambda: [[]])
    signs: list[str] = field(default_factory=list)
    """Between the sides: "=", or "is" for a word that need not mean equality."""
    before: str = ""
    after: str = ""


def calculations_in(sentence: str) -> Iterator[Calculation]:
    """`sentence` is plain text. A side that runs on into something unread, such as 2x, is left empty."""
    numbers = numbers_in(sentence)
    found, start = Calculation(), 0
    for index, number in enumerate(numbers):
        if not found.signs and not found.sides[0]:
            start = number.start
            found.before = sentence[max(start - 200, 0) : start]
        following = numbers[index + 1] if index + 1 < len(numbers) else None
        link = _link(sentence[number.end : following.start], found) if following else None
        after = sentence[number.end : number.end + 200]
        unit, symbols = link or (_last_unit(after), [])
        found.sides[-1].append(_quantity(number, sentence, unit))
        for symbol in symbols:
            if symbol in ("=", "is"):
                found.signs.append(symbol)
                found.sides.append([])
            else:
                found.sides[-1].append(symbol)
        if not link:
            if found.signs:
                found.after = after
                yield _closed(found)
            found = Calculation()


def value_of(side: Sequence[Symbol]) -> Fraction | None:
    """None where the side is empty, malformed or too long, or divides by zero."""
    if len(side) > _LONGEST_SIDE:
        return None
    stack = list(reversed(side))
    try:
        value = _sum(stack)
    except (IndexError, ValueError, ZeroDivisionError):
        return None
    return None if stack else value


def _quantity(number: Number, sentence: str, unit: str) -> Quantity:
    written = sentence[number.start : number.end]
    return Quantity(number.value, written, "%" if number.percent else "dollar" if "$" in written else unit)


def _last_unit(after: str) -> str:
    unit = re.match(r" ?([a-z]+|[\u4e00-\u9fff]{1,4}|[¢°])", after)
    return unit[1] if unit else ""


def _link(gap: str, found: Calculation) -> tuple[str, list[str]] | None:
    """The unit and the symbols between two numbers, or None where they are not in one calculation."""
    if len(gap) > _LONGEST_GAP:
        return None
    gap = re.sub(r" ?\([a-z][a-z' ]{2,}\)", "", gap)  # A label: 3 (boxes) × 4 (pens).
    gap = re.sub(r"(?<=[a-z\u4e00-\u9fff])/(?=[a-z\u4e00-\u9fff])", "", gap)  # A rate: miles/hour.
    if gap in ("(", ")("):
        gap = gap.replace("(", "*(")
    if not (sign := _SIGN.search(gap)):
        return None
    left, right = gap[: sign.start()], gap[sign.end() :]
    symbol = list(_SIGNS)[(sign.lastindex or 1) - 1]
    unit = left.replace(")", "").strip()
    if symbol == "is" and re.match("which|that|we|you", sign[0]):
        unit = unit.rstrip(",")
    if symbol == "link":
        verb = _VERB.search(found.before) if not found.signs and len(found.sides[0]) == 0 else None
        symbol = _LINKS.get((verb[1], sign[0].strip()), "") if verb else ""
    if not symbol or right.strip(" (") or not _UNIT.fullmatch(unit) or _NO_UNIT.search(unit):
        return None
    return unit, [*")" * left.count(")"), symbol, *"(" * right.count("(")]


def _closed(found: Calculation) -> Calculation:
    """With the brackets at its two ends, and without an end that is part of something longer."""
    first, last = found.sides[0], found.sides[-1]
    first[:0] = "(" * min(first.count(")") - first.count("("), found.before[-12:].count("("))
    last += ")" * min(last.count("(") - last.count(")"), found.after[:12].count(")"))
    if _NOT_THE_START.search(found.before[-30:]) and not _VERB.search(found.before):
        first.clear()
    elif (
        isinstance(head := first[0], Quantity) and head.value < 0 and not _OPENS_A_CLAUSE.search(found.before)
    ):
        first.clear()  # In "x -3 + 4" the sign subtracts.
    if _NOT_THE_END.match(found.after):
        last.clear()
    return found


def _sum(stack: list[Symbol]) -> Fraction:
    value = _product(stack)
    while stack and stack[-1] in ("+", "-", "from"):
        sign, other = stack.pop(), _product(stack)
        value = value + other if sign == "+" else value - other if sign == "-" else other - value
    return value


def _product(stack: list[Symbol]) -> Fraction:
    value = _share(stack)
    while stack and stack[-1] in ("*", "/"):
        sign, other = stack.pop(), _share(stack)
        value = value * other if sign == "*" else value / other
    return value


def _share(stack: list[Symbol]) -> Fraction:
    """3/4 of 8 binds tighter than a division. "2 of 8" is no product."""
    value = _operand(stack)
    while stack and stack[-1] == "of":
        stack.pop()
        other = _operand(stack)
        if value.denominator == other.denominator == 1:
            raise ValueError("neither number is a part")
        value *= other
    return value


def _operand(stack: list[Symbol]) -> Fraction:
    symbol = stack.pop()
    if isinstance(symbol, Quantity):
        return symbol.value
    if symbol != "(":
        raise ValueError("a sign with no number")
    value = _sum(stack)
    if stack.pop() != ")":
        raise ValueError("an open bracket")
    return value
