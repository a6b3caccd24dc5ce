"""Contact details and ID numbers, told apart from maths."""

import re
from collections.abc import Callable

from tutorloop.importers.privacy import details
from tutorloop.importers.report import Report

# One character for one, so that a place in the narrowed text is a place in the original.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: " ", 0xA0: " ", 0x2011: "-"}
_WORTH_A_LOOK = re.compile(r"[@＠]|\d(?:[^\w,]{0,2}\d){6}")
_LOCAL = r"[A-Za-z0-9À-ÖØ-öø-ɏ._%+-]"
_EMAIL = re.compile(
    rf"(?<!{_LOCAL}){_LOCAL}{{1,64}}(?:'{_LOCAL}{{1,64}})?@(?:[A-Za-z0-9-]{{1,63}}\.){{1,8}}[A-Za-z]{{2,24}}"
)

_BEFORE, _AFTER = r"(?<![0-9])(?<![0-9]\.)", r"(?![0-9]|\.[0-9])"
_LINK = r"(?:[ :=#.]|number|no|is|at|on|号码|号|码|是|为){0,6}"
_BIRTH = r"(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_SAID_ID = re.compile(
    rf"(?:身份证|身分證|证件|(?<![a-z])id(?: card)?){_LINK}"
    rf"(?P<it>\d{{6}} ?\d{{8}} ?\d{{3}}[\dx]|\d{{15}}){_AFTER}",
    re.IGNORECASE,
)
_ID = re.compile(rf"{_BEFORE}(?P<it>[1-8]\d{{5}}[ -]?(?:19|20)\d\d{_BIRTH}[ -]?\d{{3}}[\dXx]){_AFTER}")
_SAID_PHONE = re.compile(
    r"(?:(?P<goods>(?<![a-z])(?:(?:tele|cell ?)?phone|mobile)|手机|手機)(?! ?(?:number|no|[号:#]))"
    r"|(?P<hint>(?<![a-z])(?:call|dial|(?:my|her|his|our) number)|['’]s number|的号|号码)"
    r"|(?<![a-z])(?:(?:tele|cell ?)?phone|mobile|tel|whatsapp|wechat"
    r"|(?:call|text|ring|reach) (?:me|us|her|him))"
    rf"|电话|電話|手机|手機|座机|微信|联系方式|拨打|致电){_LINK}"
    rf"(?P<it>\+?\(?\d(?:[ ().-]{{0,2}}\d){{6,14}}){_AFTER}",
    re.IGNORECASE,
)
_NOT_PRICES = re.compile(r"[+(0].*|\d+|(?:1[ -])?\d{3}[ -][\d -]*\d{4}")
_TEN_DIGITS = re.compile(r"[2-9]\d\d ?[2-9]\d\d ?\d{4}")
_PHONE = re.compile(
    rf"""(?<![0-9])(?P<it>
        (?:\(?(?:\+|00)?86\)?[ -]?)?1[3-9]\d
          (?:\d{{8}}|[ -]\d{{4}}[ -]?\d{{4}}|(?:\.\d{{4}}){{2}})  # Chinese mobile
      | (?:\(0\d{{2,3}}\)\ ?|0\d{{2,3}}[ -])[2-9]\d{{2,3}}[ -]?\d{{4}}  # Chinese or London landline
      | 0[17]\d{{3}}\ ?\d{{3}}\ ?\d{{3}}  # British
      | (?:\+?1[ .-]?)?(?:\([2-9]\d\d\)\ ?\d{{3}}[ .-]
          |[2-9]\d\d(?P<mark>[.-])\d{{3}}(?P=mark))\d{{4}}  # American
      | \+[1-9](?:\d{{9,14}}|\d{{0,2}}(?:[ -]\(?\d{{1,4}}\)?){{1,3}}[ -]\d{{3,8}})  # International
    ){_AFTER}""",
    re.VERBOSE,
)
_OPERATOR = (
    r"[-+−*/×÷=<>^≈≤≥]|\\(?:times|div|cdot)|加上?|减去?|乘以?|除以|等于|plus|minus|times|divided by|equals"
)
_SUM_BEFORE = re.compile(
    rf"(?:(?:[\d)]|(?<![A-Za-z])[a-z]) ?(?:{_OPERATOR}) ?|[×÷≈$¥£€√{{]|(?:answer is|答案是|结果是|得数是) ?)$"
)
_SUM_AFTER = re.compile(
    rf" ?(?:(?:{_OPERATOR}) ?(?:[\d(?]|[a-z](?![a-z]| [a-z]{{3}})|多少|几)"
    r"|[×÷=%^]|is (?:divisible|prime|even|odd)"
    r"|元|米|千米|千克|吨|平方|立方|读作|能被|的[因倍约]数|(?:km|kg|cm|m|dollars|people|years|metres|meters)\b)"
)
_EQUATION_AFTER = re.compile(r"[-+*/\d ().]{0,60}[=×÷^]")
_MATHS_TALK = re.compile(
    r"\b(?:work out|calculate|evaluate|simplify|round(?:ed|ing)?|nearest|digits?|place value|[mb]illions?)\b"
    r"|计算(?!机)|改写|省略|四舍五入|近似|精确到|位数|数位|次方|[万亿]位|读作",
    re.IGNORECASE,
)
# No one writes a number or a subtraction with these brackets, leading zeros or groups.
_ONLY_A_PHONE = re.compile(r"^0|\(|-0|^\+\d+[ -]|\d{3}[.-]\d{4}[.-]|\.\d+\.")
_ROUND = re.compile(r"\d+00000|\d+0(?:-[1-9]\d*0)+")
_PLAIN = r"(?:1[3-9]\d{9}|\d{3}-\d{3}-\d{4})"
_SLASHED = re.compile(rf"{_PLAIN}(?: ?/ ?{_PLAIN})+")
_NUMBERED = re.compile(r"(?<![\d.])1\.1[3-9]\d(?:[ -]?\d{4}){2}[^\d=<>+×÷-]{1,20}2\.1[3-9]\d")

_Rule = tuple[re.Pattern[str], str, str, Callable[[re.Match[str]], bool]]
"""What to find, its mask, its name in the report, and whether a match is the real thing."""


def mask_contacts(text: str, report: Report, maths: str = "") -> str:
    """`maths` is the problem and its answer: a bare number or an address that they hold is no one's own."""
    narrow = text if text.isascii() else text.translate(_NARROW)
    has_a_number, has_a_cue = bool(_WORTH_A_LOOK.search(text)), details.may_hold_any(narrow)
    if not has_a_number and not has_a_cue:
        return text
    numbered = bool(_NUMBERED.search(narrow))

    def is_a_phone(found: re.Match[str]) -> bool:
        number, before = found["it"], found.string[max(0, found.start() - 2) : found.start()]
        if (
            sum(map(str.isdigit, number)) < 10
            or (number.startswith("+") and before.rstrip()[-1:].isdigit())
            or (re.fullmatch(r"\d\.", before) and not numbered)
        ):
            return False
        if _ONLY_A_PHONE.search(number):
            is_maths = bool(_EQUATION_AFTER.match(found.string, found.end()))
        else:
            near = _MATHS_TALK.search(found.string, max(0, found.start() - 20), found.end() + 20)
            stated = number.isdigit() and number in maths
            is_maths = bool(near or stated or _ROUND.fullmatch(number)) or not _stands_alone(found)
        report.noted["possible phone number left in, because it reads as maths"] += is_maths
        return not is_maths

    def is_not_the_problems(found: re.Match[str]) -> bool:
        return found["it"].casefold() not in maths.translate(_NARROW).casefold()

    numbers: tuple[_Rule, ...] = (
        (_EMAIL, "[EMAIL]", "e-mail address", bool),
        (_SAID_ID, "[ID]", "ID number", bool),
        (_ID, "[ID]", "ID number", _stands_alone),
        (_SAID_PHONE, "[PHONE]", "phone number", lambda found: _is_as_said(found, maths)),
        (_PHONE, "[PHONE]", "phone number", is_a_phone),
    )
    others: tuple[_Rule, ...] = (
        (details.QQ, "[ACCOUNT]", "chat account", _ends_alone),
        (details.QQ_AFTER, "[ACCOUNT]", "chat account", bool),
        (details.HANDLE, "[ACCOUNT]", "chat account", details.is_a_handle),
        (details.HANDLE_ALONE, "[ACCOUNT]", "chat account", bool),
        (details.STUDENT_NUMBER, "[ID]", "ID number", is_not_the_problems),
        (details.BIRTHDAY, "[BIRTHDAY]", "birthday", is_not_the_problems),
        *((pattern, "[ADDRESS]", "address", is_not_the_problems) for pattern in details.ADDRESSES),
    )
    for pattern, mask, kind, holds in numbers * has_a_number + others * has_a_cue:
        spans = [
            found.span("it" if pattern.groups else 0) for found in pattern.finditer(narrow) if holds(found)
        ]
        if spans:
            report.masked[kind] += len(spans)
            kept = zip(
                [0, *(end for _, end in spans)], [*(start for start, _ in spans), len(text)], strict=True
            )
            text = mask.join(text[start:end] for start, end in kept)
            narrow = text.translate(_NARROW)
    return text


def _is_as_said(found: re.Match[str], maths: str) -> bool:
    """A phone is also a thing with a price, and "my number" may be a riddle's, so those words prove less."""
    number = found["it"]
    shaped = bool(_PHONE.fullmatch(number) or _TEN_DIGITS.fullmatch(number))
    if found["hint"] and (not shaped or number in maths):
        return False
    if found["goods"] and not (shaped or _NOT_PRICES.fullmatch(number)):
        return False
    if _ROUND.fullmatch(number):
        return not (found["hint"] or found["goods"]) and _ends_alone(found)
    return not _EQUATION_AFTER.match(found.string, found.end()) if shaped else _ends_alone(found)


def _stands_alone(found: re.Match[str]) -> bool:
    start, _ = _extent(found)
    return _ends_alone(found) and not _SUM_BEFORE.search(found.string[max(0, start - 16) : start])


def _ends_alone(found: re.Match[str]) -> bool:
    return not _SUM_AFTER.match(found.string, _extent(found)[1])


def _extent(found: re.Match[str]) -> tuple[int, int]:
    """Phone numbers with only slashes between them are a list, not a fraction."""
    start, end = found.span("it")
    lists = _SLASHED.finditer(found.string, max(0, start - 60), end + 60)
    return next((row.span() for row in lists if row.start() <= start < row.end()), (start, end))
