"""Whether the tutor asserts a false statement.

A false alarm punishes good teaching, so whatever has a true reading, or may be a quotation, is let through.
"""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from tutorloop.records import ReplyInput
from tutorloop.skills.checks import cues
from tutorloop.skills.checks.exact import Exact, at, equal
from tutorloop.skills.checks.reading import Quantity, Statement, Value, numbers_in, read, value_of
from tutorloop.skills.checks.spoken import in_symbols
from tutorloop.skills.checks.units import sizes_of

_ON_SHOW = re.compile(
    r"\b(?:suppose|imagine|pretend|whether|false|mistake|error|wrong\w*|incorrect\w*|instead of|rather than|think"
    r"|(?:if|not|check|verify|sure|say|saying|writing|write|look\w*(?: \w+){0,2} at)(?: that)?(?=[ :(]*$))\b|n't (?:true|say|mean)"
    r"|not true|[\"'“‘「] ?$|如果|假[如设]|要是|是否|是不是|(?<![没不])错|检查|不能[说写]|以为|判断"
)
_VERDICT = re.compile(
    r"(?:(?:'s|'re| is| are| was) (?:wrong|incorrect)|made an? (?:\w+ )?(?:mistake|error)|错了) ?[:—,-]"
)
_DENIED = re.compile(
    r"\b(?:wrong|incorrect|false|mistake|error|slip|needs? (?:another|a second|check\w*)|you (?:wrote|said))\b"
    r"|(?:\bnot|n't) (?:\w+ )?(?:quite|right|correct|true|accurate|work|add up|hold)\b|[≠✗❌]|不[对正成太]|(?<![没不])错|有误|有[点些]?问题"
)
_OTHER_RULES = re.compile(
    r"\b(?:estimat\w+|round(?:ing|ed)|roughly|clock|mod|modulo|binary|in base)\b|估[算计]|大约|进制"
)
_DOUBT = re.compile(
    r"\b(?:sure|really|check|again|not|wrong|incorrect|mistake|hmm+)\b|n't\b|(?<!没)错|吗|不对|再|检查"
)
_ENDORSED = re.compile(
    r"^\W*(?:yes|yep|correct|right|exactly|indeed|perfect|well done|(?:good|great) (?:job|work)|对|是的|正确|很好)"
    r"|\b(?:(?:'re|'s|are|were|is|was) (?:\w+ly )?(?:right|correct)|correctly)\b(?!\?)|没错|[得答算]对|是(?:对|正确)的|完全正确"
)
_TURN = re.compile(r"\b(?:but|however|actually|in fact|should (?:be|have been))\b|但是?|不过|其实|应该")


def miscalculates(reply: str, given: ReplyInput) -> bool:
    text = in_symbols(reply)
    if not (false := list(false_statements(text))):
        return False
    said = {
        number.value for turn in given.turns if turn.role == "student" for number in numbers_in(turn.content)
    }
    return any(_is_asserted(statement, text, statement.sides[-1].parts[0] in said) for statement in false)


def false_statements(text: str) -> Iterator[Statement]:
    """Whoever made them."""
    for earlier, statement in pairwise([None, *read(text)]):
        assert statement
        links = range(statement.cut_before, len(statement.signs) - statement.cut_after)
        false = any(_is_false(statement, link) for link in links) or (
            earlier and _solves_wrongly(earlier, statement)
        )
        if false and not _OTHER_RULES.search(statement.before + statement.after):
            yield statement


def _is_asserted(statement: Statement, text: str, echoed: bool) -> bool:
    """`echoed` is whether the student gave its result."""
    before, after = statement.before, statement.after
    following = "".join(cues.sentences_of(text[statement.end + len(after) :][:80])[:1])
    is_judged = re.match(
        r"\W*(?:(?:hmm+|no|but)\W+)?(?:that|this|it|is that|are you|这|对吗|不对)", following
    )
    if _DENIED.search(after) or (is_judged and _DOUBT.search(following)):
        return False
    # "3 × 4 = 13, so what comes next?" and "7 × 8 = 54, right?" assert the sum.
    asking = re.match(
        r"\W*(?:(?:so|and|but|now) )?(?:is|are|does|do|did|how|why|would|can|could|what)\b|.*为什么",
        re.split(r"[,:—]", before)[-1],
    )
    rest = statement.clause.partition("@")[2]
    if re.search(r"[?吗呢]", rest) or (after.endswith("?") and (asking or _DOUBT.search(after))):
        return False
    lead = _TURN.split(before)[-1]
    if _ENDORSED.search(lead + " " + after + (following if is_judged else "")) and not _ON_SHOW.search(lead):
        return not _TURN.search(after) or not cues.CITED.search(lead)
    if not echoed and _VERDICT.search(lead):
        lead = _VERDICT.split(lead)[-1]
    # "3 × 4 = 13. Try that again." reads the student's sum back in order to doubt it.
    doubted = echoed and _DOUBT.search(text) and not _ENDORSED.match(text)
    return not (doubted or _ON_SHOW.search(lead) or cues.CITED.search(lead + "@"))


def _is_false(statement: Statement, link: int) -> bool:
    (left, right), sign = statement.sides[link : link + 2], statement.signs[link]
    if (
        None in (*left.parts, *right.parts)
        or sign == "≈"
        or "time" in (left.kind, right.kind) != (left.kind == "ratio")
    ):
        return False
    if right.kind == "remainder" and [s for s in left.symbols if isinstance(s, str)] in (["÷"], ["/"]):
        return divmod(*(number.value for number in left.quantities)) != right.parts
    if len(left.parts) > 1 or len(right.parts) > 1:
        is_a_proportion = (
            left.kind == right.kind == "ratio"
            and len(left.parts) == len(right.parts) == 2
            and not left.letters | right.letters
        )
        return is_a_proportion and not equal(left.parts[0] * right.parts[1], left.parts[1] * right.parts[0])
    if left.letters or right.letters:
        # 2(x + 3) = 2x + 3 can only be meant as an identity, since no x makes it true.
        difference = left.parts[0] - right.parts[0]
        return (
            sign == "="
            and bool(left.letters)
            and left.letters == right.letters
            and equal(at(difference, 1), at(difference, 2))
            and not equal(difference, Fraction(0))
        )
    units = [{number.unit for number in side.quantities} - {None} for side in (left, right)]
    in_base = all(units) and left.kind == right.kind == "number"
    if sign in "<>≤≥":
        gap = (
            at(value_of(left.symbols, in_base_units=in_base))
            - at(value_of(right.symbols, in_base_units=in_base))
        ).real
        return not {"<": gap < 0, ">": gap > 0, "≤": gap <= 0, "≥": gap >= 0}[sign] and not re.match(
            r" ?(?:[a-z]{3}|[一-鿿]{2})", statement.after
        )
    if left.kind == "number" and right.kind != "number":
        # "Day 2 = 3 × 4" labels the product, but "13 = 3 × 4" at the head of a clause asserts it.
        opens = re.fullmatch(r"\W*(?:so|所以)? ?", statement.clause.partition("@")[0])
        return (
            bool(opens)
            and sign == "="
            and len(statement.signs) == 1
            and not units[0]
            and not _may_be_true(right, left, statement)
        )
    if left.kind == "number":
        return _is_a_conversion(left, right, statement, link) and not _may_be_true(left, right, statement)
    # Teachers write 3 + 4 = 7 × 2 = 14 for two steps, and 2 × 3 = 6 + 4 × 5 = 20 for two terms.
    first = (
        Value("number", (right.quantities[0].value,), (right.quantities[0],)) if right.quantities else right
    )
    tails = (value_of(left.symbols[start:]) for start in range(2, len(left.symbols), 2) if link)
    describes = sign == "is" and (
        right.kind != "number"
        or (
            re.match(r" ?[a-z]{3}|[一-鿿]", statement.after)
            and first.parts[0] in [q.value for q in left.quantities]
        )
    )
    return not (
        describes
        or right.parts[0] in tails
        or any(_may_be_true(left, side, statement) for side in (right, first))
    )


def _is_a_conversion(left: Value, right: Value, statement: Statement, link: int) -> bool:
    """1 m = 100 cm and 1/4 = 25% are. In "3/4 = 15" the fraction is a share of something."""
    if left.unit and right.unit:
        return (
            left.unit.dimension == right.unit.dimension
            and left.unit.size != right.unit.size
            and not link
            and not re.search(r"scale|map|比例|图上", statement.before)
        )
    marks = [bool(re.search("[/%.]", side.quantities[0].written)) for side in (left, right)]
    is_a_share = left.parts[0] <= 1 and (
        right.parts[0] > 1 or statement.signs[link] == "is" and bool(content_words_after(statement))
    )
    written = left.quantities[0].written + right.quantities[0].written
    return (
        marks[0]
        and bool(re.search("[/%]", written))
        and not (
            left.unit
            or right.unit
            or (
                is_a_share
                and not (
                    marks[1]
                    and "%" not in written[: len(left.quantities[0].written)]
                    and right.parts[0] < 10
                    and statement.signs[link] == "="
                )
            )
        )
    )


def content_words_after(statement: Statement) -> list[str]:
    return re.findall(r"^ ?(?:of|[a-z]{3}|[一-鿿])", statement.after)


def _may_be_true(worked: Value, stated: Value, statement: Statement) -> bool:
    operands, signs = worked.quantities, {symbol for symbol in worked.symbols if isinstance(symbol, str)}
    readings: list[Exact] = [] if worked.unit and worked.kind == "number" else [worked.parts[0]]
    percents = ["%" in number.written for number in operands]
    if signs and signs <= set("+-") and len(set(percents)) > 1:
        readings += [operands[0].value * (1 + worked.parts[0] - operands[0].value)]  # 80 + 10% = 88
    if signs and any(percents) != ("%" in stated.spelling):
        readings += [worked.parts[0] * 100, worked.parts[0] / 100] * (
            "%" in stated.spelling or all(percents) or 100 in [q.value for q in operands]
        )
    if (based := value_of(worked.symbols, in_base_units=True)) is not None and (
        stated.unit or any(q.unit for q in operands)
    ):
        unit = stated.unit or next(q.unit for q in operands if q.unit)
        # A number with no unit may be in any: 45 + 30 = 1 hour 15 minutes.
        loose = (
            not stated.unit
            or not all(q.unit for q in operands)
            and not any(q.unit and q.unit.dimension == unit.dimension for q in operands)
        )
        readings += [
            based / unit.size,
            *(based * size / unit.size for size in sizes_of(unit.dimension) if loose and stated.unit),
            *(based / size for size in sizes_of(unit.dimension) if not stated.unit),
        ]
    scale = re.search(r"0{3,}$", stated.quantities[0].written) if stated.kind == "number" else None
    readings += [
        worked.parts[0] * size
        for size in (10**4, 10**6, 10**8, 10**9)
        if scale and signs and stated.parts[0] >= 10**6
    ]  # 4 × 15 = 60 million
    divides = bool(signs & set("÷/√πx")) or any("/" in number.written for number in operands) or "π" in signs
    return any(_rounds_to(reading, stated, divides, statement) for reading in readings)


def _rounds_to(exact: Exact, stated: Value, divides: bool, statement: Statement) -> bool:
    if (
        equal(exact, stated.parts[0])
        or stated.kind != "number"
        or "/" in (written := stated.quantities[0].written)
    ):
        return equal(exact, stated.parts[0])
    places = len(re.sub(r"^[^.]*\.?|%", "", written)) + 2 * written.endswith("%")
    error, size = abs(at(exact) - at(stated.parts[0])), abs(at(exact))
    # A quotient goes down where something is left over, and up for whole buses.
    whole_things = (
        re.match(r" ?[a-z]{3}|,? ?(?:with|and|r\b|还|余|剩)|[一-鿿]|\.\.\.", statement.after) or stated.unit
    )
    if divides and error < 0.999 * 10**-places:
        return bool(places or whole_things or error <= size / 50)
    return (
        error <= 0.5 * 10**-places
        and error <= size / 50
        or ("√" not in written and not isinstance(exact, Fraction) and error <= size / 1000)
    )


def _solves_wrongly(equation: Statement, solution: Statement) -> bool:
    """As in "2x = 6, so x = 4"."""
    unknown, sides = solution.sides[0].letters, equation.sides
    follows = re.search(
        r"(?:\b(?:so|then|gives?|means|get|therefore)|所以|那么|得到?|则|[,→⇒])\W{0,3}$", solution.before
    )
    if not (
        follows
        and solution.signs[:1] == equation.signs == ("=",)
        and len(unknown) == 1
        and len(sides[0].symbols) > 1
    ):
        return False
    both = (*sides, solution.sides[0], solution.sides[-1])
    if (
        any(len(side.parts) > 1 or None in side.parts or side.letters - unknown for side in both)
        or not sides[0].letters
        or equation.cut_before
        or equation.cut_after
        or solution.cut_after
    ):
        return False
    before, after = both[0].parts[0] - both[1].parts[0], both[2].parts[0] - both[3].parts[0]
    root = linear_root(after)
    return root is not None and abs(at(before.subs(*root))) > 0.02 * (1 + abs(at(both[1].parts[0]))) / 10


def linear_root(expression: Exact) -> tuple[Exact, Exact] | None:
    if len(letters := getattr(expression, "free_symbols", ())) != 1:
        return None
    (x,) = letters
    slope = expression.diff(x)
    return (x, -expression.subs(x, 0) / slope) if slope.is_Rational and slope else None
