"""Whether a cell of a problem bank can be an answer key."""

import re
import unicodedata

from tutorloop.importers.own.workbooks import DateCell

_ERROR = re.compile(
    r"#(DIV/0!|N/A|NAME\?|(NULL|NUM|REF|VALUE|SPILL|CALC|FIELD|ERROR|UNKNOWN)!)|#{3,}|Err:\d{3}", re.I
)

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)"
_DAY = r"(0?[1-9]|[12]\d|3[01])"
_YEAR = r"(19|20)\d\d"
# These are the forms that spreadsheets write. "4 March" is a person's.
_DATE = re.compile(
    rf"""( {_DAY}[-/\ ]{_MONTH}([-/\ ]\d{{2,4}})? | {_MONTH}[-/]\d{{1,4}}
        | ({_YEAR}年)?{_DAY}月{_DAY}日 | {_YEAR}年{_DAY}月
        | {_YEAR}[-/.]{_DAY}[-/.]{_DAY} | {_DAY}[-/.]{_DAY}[-/.]{_YEAR} | {_DAY}/{_DAY}/\d\d
        ) ([\ T]\d\d?:[\d:.]+Z?(\ [AP]M)?)?""",
    re.I | re.X,
)
_ASKS_FOR_A_DATE = re.compile(
    r"\b(what|which)( is| was| will be|'s)?( the)? (date|day|month)\b|\b(the|a|this) date\b"
    r"|日期|几月|月几|几[日号]|哪一?[天日]|哪一?个?月|何时|什么时[候间]|月[\s_()]+[日号]",
    re.I,
)
_SPEAKS_OF_DATES = re.compile(
    r"\b(?i:date|birthday|calendar|tomorrow|yesterday|when (is|was|will|does|did|should|must)|when\W*$"
    r"|january|february|april|june|july|august|september|october|november|december)\b"
    rf"|\b(March|May)\b|\d[- ](?i:{_MONTH})\b|\b(?i:{_MONTH})\.? \d|{_YEAR}[-/]\d\d?[-/]\d"
    r"|[\d一二三四五六七八九十]\s*月|生日|日历|[明昨后前]天|节是"
)
_ASKS_FOR_A_NUMBER = re.compile(
    r"fraction|\bratio\b|probability|how (many|much|long|far)|=|几分之|分数|概率|之比|占|多少(?![号日月])",
    re.I,
)
# A date cell shows its number of days since 1900 once its format is cleared. These are from 2014 to 2036.
_DAY_NUMBER = re.compile(r"4[2-9]\d\d[1-9]")

_PADDED_TIME = re.compile(r"(?=.*(^|:)0\d)\d+(:\d\d){1,2}( [AP]M)?", re.I)
_ASKS_FOR_A_RATIO = re.compile(
    r"\bratios?\b|simplif|simplest|lowest terms|化简|最简|[之的数]比|比[是为值例]", re.I
)
_ASKS_FOR_A_TIME = re.compile(r"what time|\bwhen\b|how long|几[点时]|时刻|什么时", re.I)

_UNKNOWN = re.compile(r"\b[a-z]\s*=", re.I)
_WORKING = re.compile(r"[=\n]|\d\s*[+×÷*]\s*\d+(?![\da-z√π])|^(略|见.*|同上)$")
_WORD = re.compile(r"(?<![\\a-z])[a-z]{2,}|[\u4e00-\u9fff]{1,4}", re.I)
_VALUE_CHARACTERS = 40


def is_error(cell: str) -> bool:
    return bool(_ERROR.fullmatch(cell))


def damage(cell: str, question: str) -> str | None:
    """What a spreadsheet has made of this key or option: "a date" or "an error", say, or None."""
    question = unicodedata.normalize("NFKC", question)
    if is_error(cell):
        return "an error"
    if isinstance(cell, DateCell) or _DATE.fullmatch(cell):
        return None if _asks_for_a_date(question) else "a date"
    if _DAY_NUMBER.fullmatch(cell):
        has_small_fractions = re.search(r"\d/\d", question) and not re.search(r"\d,?\d\d", question)
        wants_a_date = _ASKS_FOR_A_DATE.search(question) and _asks_for_a_date(question)
        return "a date's serial number" if has_small_fractions or wants_a_date else None
    if _PADDED_TIME.fullmatch(cell) and _ASKS_FOR_A_RATIO.search(question):
        return None if _ASKS_FOR_A_TIME.search(question) else "a time"
    return None


def is_final_value(solution: str) -> bool:
    """True of "42", "x = 3", "12 square metres" and "isosceles". False of "6 × 7 = 42" and "Add them"."""
    value = _UNKNOWN.sub("", unicodedata.normalize("NFKC", solution)).strip()
    if not 0 < len(value) <= _VALUE_CHARACTERS or _WORKING.search(value):
        return False
    words = _WORD.findall(value)
    return words == [value] if _WORD.match(value) else len(words) <= 2


def _asks_for_a_date(question: str) -> bool:
    """A question that only mentions a date may still ask for a fraction."""
    if _ASKS_FOR_A_NUMBER.search(question):
        last_sentence = re.split(r"[.?!。,;](?!\d)", question.rstrip(".?!。 "))[-1]
        return bool(_ASKS_FOR_A_DATE.search(last_sentence) and not _ASKS_FOR_A_NUMBER.search(last_sentence))
    return bool(_ASKS_FOR_A_DATE.search(question) or _SPEAKS_OF_DATES.search(question))
