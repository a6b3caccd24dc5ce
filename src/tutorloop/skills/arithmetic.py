"""Whether a calculation that the tutor asserts is false.

A false alarm punishes good teaching, so whatever has a true reading, or may be a quotation, is let through.
"""

import re
from collections.abc import Sequence
from fractions import Fraction

from tutorloop.records import ReplyInput
from tutorloop.skills.calculations import Calculation, Quantity, Symbol, calculations_in, value_of
from tutorloop.skills.numerals import SCALES, numbers_in, unmarked

_SENTENCE = re.compile(r"(?:[^.!?。！？\n]|\.(?=\d))+[.!?。！？]*")
_CLAUSE_END = re.compile(r"[,;:](?!\d)|[，；：—]| - |\b(?:but|however)\b|但是?|不过")
_NOT_OWN_BEFORE = re.compile(
    r"\b(?:you(?:'ve|'re| have| had| are| were)?(?: \w+ly| also| just| then)? "
    r"(?:(?!need)[a-z]{2,}ed|wrote|written|said|say|saying|got|did|put|had|found|thought|think|made|took)"
    r"|your (?:\w+ )?(?:answer|calculation|step|sum|work\w*|line|equation|solution|claim|statement|result)"
    r"|(?:he|she|they|someone|student|friend) (?:said|says|wrote|writes|thinks|claims)"
    r"|suppose|imagine|pretend|whether|false|mistake|error|wrong|incorrect\w*|instead of|rather than"
    r"|(?:if|not|check|verify|sure|say|saying|writing"
    r"|look\w*(?: \w+){0,2} at)(?: that)?(?=[ :(]*$))\b|n't (?:true|say|write|think|mean)"
    r"|not true|你.{0,4}(?:[写说算]|认为|觉得|得到|答案)|如果|假[如设]|要是|是否|是不是"
    r"|(?<![没不])错|检查|不能说"
)
_VERDICT = re.compile(
    r"(?:\b(?:that|you|your \w+)(?:'s|'re| is| are| was) (?:wrong|incorrect)"
    r"|\byou(?:'ve| have)? made an? (?:\w+ )?(?:mistake|error)|错了) ?[:：—–-] ?"
)
_NOT_OWN_AFTER = re.compile(
    r"\b(?:wrong|incorrect|false|mistake|error|slip|needs? (?:another|a second|check\w*)"
    r"|you (?:wrote|said))\b"
    r"|(?:\bnot|n't) (?:\w+ )?(?:quite|right|correct|true|accurate|work|add up|hold)\b|[≠✗❌]"
    r"|不[对正成太]|(?<![没不])错|有误|有[点些]?问题"
)
_OTHER_RULES = re.compile(
    r"\b(?:estimat\w+|round(?:ing|ed)|roughly|clock|mod|modulo|binary|in base)\b|估[算计]|大约|进制"
)
_REJECTED = re.compile(r"\W*(?:(?:hmm+|no|but)\W+)?(?:that|this|it|is that|are you sure|这|对吗|不对)")
_DOUBT = re.compile(
    r"\b(?:sure|really|check|again|not|wrong|incorrect|mistake|hmm+|(?:right|correct)(?=\?))\b"
    r"|n't\b|[错吗]|不对|再|检查"
)
_ENDORSED = re.compile(
    r"^\W*(?:yes|yep|correct|right|exactly|indeed|perfect|well done|(?:good|great) (?:job|work))\b"
    r"|\b(?:you(?:'re| are| were) (?:\w+ly )?(?:right|correct)|correctly|that(?:'s| is) (?:right|correct))\b"
    r"|\b(?:is|was) (?:right|correct)\b|^\W*(?:对|是的|正确|很好)|没错|[得答算]对|是(?:对|正确)的|完全正确"
)
_AGREES = re.compile(r"\W*(?:yes|correct|right|exactly|that's (?:right|correct)|对|没错|正确)[.!。！]")
_RESERVATION = re.compile(r"\b(?:but|however|though)\b|但|不过|可是")
_ASKING = re.compile(
    r"\W*(?:(?:so|and|but|now) )?(?:is|are|does|do|did|how|why|would|can|could|what)\b|.*为什么"
)
_GRANTED = re.compile(r"\b(?:since|because|as|know(?: that)?) $|(?:因为|既然) ?$")

# Each measure has its units, and the factors between them.
_MEASURES = [
    (
        r"(sec|min|h(?=ou|r|\b)|day|week|month|year)(?:ond|ute|our|r)?s?\b|(秒|分钟|小时|天|周|星期|月|年)",
        (7, 12, 24, 30, 52, 60, 365, 3600),
    ),
    (r"(dollar|cent|penn|nickel|dime|quarter)(?:s|y|ies)?\b|([元角毛¢]|分(?!钟))", (4, 5, 10, 20, 25, 100)),
    (
        r"((?:kilo|centi|milli)?(?:met|gram|lit)|[kcmd]?m|[km]?g|m?l)(?:er|re)?s?\b|([千厘分毫]?[米克升]|公?[里斤]|吨)",
        (10, 100, 1000),
    ),
    (r"(inch|f(?=oo|ee|t)|yard|mile)(?:es|oot|eet|t|s)?\b", (3, 12, 36, 5280)),
    (r"(ounce|oz|pound|lb|ton|cup|pint|quart|gallon)s?\b", (2, 4, 8, 16, 2000)),
    (r"(dozen|pair|one|ten|hundred|tenth|hundredth)s?\b|([打双十百])", (2, 10, 12, 100)),
]


def miscalculates(reply: str, given: ReplyInput) -> bool:
    text = unmarked(reply)
    sentences = _SENTENCE.findall(text)
    false = [
        (calculation, sentence[-1] in "?？", following[:80])
        for sentence, following in zip(sentences, [*sentences[1:], ""], strict=False)
        for calculation in calculations_in(sentence)
        if _is_false(calculation)
    ]
    if not false:
        return False
    turns = [unmarked(turn.content) for turn in given.turns if turn.role == "student"]
    said = {number.value for turn in turns for number in numbers_in(turn)}
    # After "Correct!", the "again" of "now do it again" doubts nothing.
    doubts = bool(_DOUBT.search(text)) and not _AGREES.match(text)
    for calculation, in_a_question, following in false:
        if _is_questioned(calculation, in_a_question) or (
            _REJECTED.match(following) and _DOUBT.search(following)
        ):
            continue
        if _is_endorsed(calculation, in_a_question, following):
            return True
        echoed = any(result.value in said for result in _quantities(calculation.sides[-1]))
        # "3 × 4 = 13. Try that again." reads the student's sum back in order to doubt it.
        if not (echoed and doubts) and not _is_quoted(calculation, echoed, bool(said)):
            return True
    return False


def _is_questioned(calculation: Calculation, in_a_question: bool) -> bool:
    before, after = calculation.before, calculation.after
    rest_of_clause, *later = _CLAUSE_END.split(after)
    if (
        _NOT_OWN_AFTER.search(after)
        or _OTHER_RULES.search(before + after)
        or re.search("[吗吧呢]", rest_of_clause)
    ):
        return True
    if not in_a_question or _GRANTED.search(before):
        return False
    # "3 × 4 = 13, so what comes next?" asserts the sum and asks about something else.
    return bool(not later or _ASKING.match(_CLAUSE_END.split(before)[-1]) or _DOUBT.search(after))


def _is_endorsed(calculation: Calculation, in_a_question: bool, following: str) -> bool:
    sentence = f"{calculation.before}@{calculation.after}"
    if _RESERVATION.search(calculation.before) or re.search(
        r"@.*\b(?:but|however)\b|@.*(?:但|不过)", sentence
    ):
        return bool(re.search(r"\b(?:(?:right|correct) that|correctly \w+(?: that)?) $", calculation.before))
    if re.search(
        r"\b(?:check|whether|if|again|mistake|error|wrong|incorrect\w*|not)\b|检查|是否|如果",
        calculation.before,
    ):
        return False
    if _REJECTED.match(following):
        sentence += following
    return not in_a_question and bool(_ENDORSED.search(sentence))


def _is_quoted(calculation: Calculation, echoed: bool, gave_numbers: bool) -> bool:
    """After "you made a mistake," comes the student's sum if they gave that result, or else the tutor's."""
    lead = re.split(
        r"\b(?:but|actually|in fact|should (?:be|have been))\b|但是?|其实|应该", calculation.before
    )[-1]
    if not echoed:
        lead = _VERDICT.split(lead)[-1]
    if not echoed and gave_numbers:
        lead = re.split(r"[,;，；]", lead.rstrip(", ，"))[-1] if not re.search("[,，] ?$", lead) else ""
    return bool(_NOT_OWN_BEFORE.search(lead) or re.search(r"[\"'“‘「] ?\(*$", calculation.before))


def _is_false(calculation: Calculation) -> bool:
    sides = calculation.sides
    for left, sign, right in zip(sides, calculation.signs, sides[1:], strict=False):
        worked, stated = value_of(left), value_of(right)
        if worked is None or stated is None:
            continue
        operands, results = _quantities(left), _quantities(right)
        if len(operands) == 1 and len(results) == 1:
            is_a_claim = sign == "=" and _is_a_conversion(operands[0], results[0])
        elif len(operands) == 1:
            # "Day 2 = 3 × 4" labels the product, but "13 = 3 × 4" at the head of a clause asserts it.
            opens = _CLAUSE_END.split(calculation.before)[-1].strip() in ("", "so", "所以")
            is_a_claim = opens and sign == "=" and len(sides) == 2 and not operands[0].unit
            left, right, worked, stated = right, left, stated, worked
        elif len(results) > 1:
            # Teachers write 3 + 4 = 7 × 2 = 14 for two steps.
            is_a_claim = sign == "=" and not _has_a_true_reading(left, [results[0]], worked, results[0].value)
        else:
            is_a_claim = sign == "=" or not _describes(operands, results[0], calculation.after)
        # In 2 × 3 = 6 + 4 × 5 = 20 the second result is of the last term alone.
        if left is not sides[0] and any(value_of(left[at:]) == stated for at in range(2, len(left), 2)):
            continue
        if is_a_claim and not _has_a_true_reading(left, right, worked, stated):
            return True
    return False


def _describes(operands: Sequence[Quantity], result: Quantity, after: str) -> bool:
    """In "3 × 4 is 3 rows of 4" and "pages 3-5 is 3 pages" no result is claimed."""
    compares = re.match(
        r"(?: [a-z]+)? (?:more|less|fewer|short|away|bigger|smaller|steps?|digits?)\b|[位步]", after
    )
    return bool(compares) or (
        any(operand.value == result.value for operand in operands) and bool(result.unit)
    )


def _quantities(side: Sequence[Symbol]) -> list[Quantity]:
    return [symbol for symbol in side if isinstance(symbol, Quantity)]


def _is_a_conversion(left: Quantity, right: Quantity) -> bool:
    """10/4 = 2.5 and 3/4 = 75% are calculations. In "3/4 = 15" the fraction is a share of something."""
    return "/" in left.written and not left.unit and (left.value > 1 or right.value < 1)


def _has_a_true_reading(left: list[Symbol], right: list[Symbol], worked: Fraction, stated: Fraction) -> bool:
    operands, results = _quantities(left), _quantities(right)
    units = {quantity.unit.removesuffix("s") for quantity in operands}
    adds = any(sign in left for sign in ("+", "-", "from"))
    if adds and ("%" in units and len(units) > 1 and "*" not in left and "of" not in left):
        return True  # 50 + 10% = 55
    if adds and "*" not in left and len(units - {""}) > 1:
        return True  # 2 hours + 30 minutes, 3 cars + 2 bikes = 16 wheels
    if adds and units & {"am", "pm", "点"}:
        return True  # A clock goes round.
    readings = {worked}
    for quantity in (*operands, *results):
        if scale := next((size for word, size in SCALES.items() if quantity.written.endswith(word)), None):
            readings |= {worked * scale, worked / scale}  # 4 × 15 = 60 million
    if results[0].unit == "%" or units == {"%"}:
        readings |= {worked * 100, worked / 100}  # The sign is often written on one side only.
    if len(left) == 5 and left[3] == "/" and left[1] == "/" and operands[2].value:
        readings.add(worked * operands[2].value ** 2)  # 12 ÷ 4/2
    if not any(sign in left for sign in "()") and not re.search(
        r"[\d]", "".join(q.written for q in operands)
    ):
        readings.add(_left_to_right(left) or worked)  # Spoken sums have no brackets.
    for pattern, factors in _MEASURES:
        named = [
            {
                unit[1] or unit[2]
                for quantity in side
                if (unit := re.search(rf"(?:\b|个|每)(?:{pattern})", quantity.unit))
            }
            for side in (operands, results)
        ]
        if len(named[0] | named[1]) > 1 and named[1] - named[0] and adds:
            return True
        if named[0] | named[1] == {"dollar"}:
            readings |= {worked / 100}  # Cents are the only coins that go unnamed.
        elif named[0] != named[1]:
            readings |= {worked * Fraction(factor) ** power for factor in factors for power in (1, -1)}
    divides = "/" in left or "of" in left or any("/" in quantity.written for quantity in operands)
    return any(_rounds_to(reading, stated, results, divides) for reading in readings)


def _left_to_right(side: list[Symbol]) -> Fraction | None:
    steps: list[Symbol] = [*"(" * (len(side) // 2), side[0]]
    for sign, operand in zip(side[1::2], side[2::2], strict=True):
        steps += [sign, operand, ")"]
    return value_of(steps)


def _rounds_to(exact: Fraction, stated: Fraction, results: Sequence[Quantity], divides: bool) -> bool:
    if exact == stated or len(results) > 1 or "/" in results[0].written:
        return exact == stated
    decimals = re.search(r"[.点](\d+|[零一二三四五六七八九]+)", results[0].written)
    places = len(decimals[1]) if decimals else 0
    step = Fraction(1, 10**places * (100 if results[0].unit == "%" else 1))
    error = abs(exact - stated)
    if error >= step:
        return False
    # A quotient goes down for a remainder and up for whole buses. Elsewhere rounding must lose little.
    return divides or error <= abs(exact) / 50 or (places > 1 and error <= step / 2)
