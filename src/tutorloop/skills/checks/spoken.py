"""Mathematics in English or Chinese words, rewritten in digits and signs."""

import re
from decimal import Decimal
from functools import lru_cache
from pathlib import Path

import cn2an

from tutorloop.records.files import read_yaml
from tutorloop.skills.checks.markup import rewritten, unmarked

_ONES = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "万": 10**4, "亿": 10**8}
_SCALES |= {"dozen": 12}
NUMBER_WORDS = {word: value for value, word in enumerate(f"{_ONES} {_TEENS}".split())}
NUMBER_WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
_PARTS = {re.sub("y$", "ie", word) + "th": value for word, value in (NUMBER_WORDS | _SCALES).items()}
_PARTS |= {"half": 2, "halve": 2, "third": 3, "quarter": 4, "fifth": 5, "eighth": 8, "ninth": 9}
_PARTS |= {"twelfth": 12}

_ONE, _TEEN, _TEN = (f"(?:{words.replace(' ', '|')})" for words in (_ONES, _TEENS, _TENS))
_TO_99 = f"(?:{_TEN}(?:[ -]?{_ONE})?|{_TEEN}|{_ONE})(?![a-z])"
_TO_999 = rf"(?:(?:a|{_TO_99}) hundred\b(?: (?:and )?{_TO_99})?|{_TO_99})"
_LARGE = rf"(?:a|{_TO_999}) (?:thousand|million|billion)\b"
_WHOLE = rf"{_LARGE}(?:,? {_LARGE})*(?:,? (?:and )?{_TO_999})?|{_TO_999}"
_ENGLISH = rf"(?<![a-z])({_WHOLE})(?: point((?: {_ONE}\b)+))?"
_HAN = "[一二三四五六七八九]"
_IDIOM = (
    "(?:第|星期|周|礼拜)[一二三四五六七八九十]+|十分(?![钟之])|四舍五入|一五一十|不管三七二十一|四则|.年级"
    "|零[上下钱件食花用刻]|[三四五六八][角边]形|两[边侧者]|一点(?![零一二三四五六七八九十半钟])"
)
# 千克 and 千米 are units, so 五千克 is five.
_CHINESE = (
    rf"{_IDIOM}|((?:[零一二两三四五六七八九十]|\d{{1,4}}(?=万\d千|千(?![克米瓦])))"
    r"(?:[零一二两三四五六七八九十百万亿]|(?<=万)\d(?=千)|千(?![克米瓦]))*"
    rf"(?:点(?:零|{_HAN})+(?![十刻]|分(?!钟)))?)"
)
_TIMES_TABLE = (
    f"(?<![零一二三四五六七八九十百千万点第管])(?!一五一十)({_HAN})({_HAN})"
    f"(?:得(?={_HAN}|十)|(?={_HAN}十|十{_HAN}))({_HAN}?十{_HAN}?|{_HAN})(?!{_HAN}|[零十百千万])"
)
# "One" and 一 (@) are far more often an article or a pronoun than a number.
_ONE_AS_A_NUMBER = re.compile(
    r"(?:[=+×÷负余又比之]|equals|plus|minus|negative|remainder|past|等于"
    r"|[加减乘]以?) ?@(?![下起些遍个共样半])"
    r"|(?:^|\b(?:is|be|get|to|it'?s|just|only|leaves|makes|with) |[是剩得为有块米:] ?)"
    r"@[个只支本]?(?:[.,!?。]|$)"
    r"|@ ?(?:(?:plus|minus|times|over|out of|and (?:a|one|two|three)|(?:\w+ )?left|is the answer)\b"
    rf"| (?:to|in) (?:\d|{_ONE}\b)"
    rf"|[ -](?:{'|'.join(_PARTS)}|hour|minute|met[er]{{2}}|lit[er]{{2}}|kilo|dollar|pound|decimal)"
    r"| (?:foot|yard|mile|day|week|year|cent|milli)"
    r"|[=加减乘除又比米块元角毛吨升点]|[厘分毫]米|个半|个?小时|千[克米]|位小数)"
)
_QUARTER_TO = r"(?<!\d )\b(?:a )?quarter to (\d\d?)\b(?![ -](?:quarter|half|third|\w+ths?\b))"
_NUMBER = r"[$£€¥]?\d+(?:[.,/]\d+)*%?"
_NEXT = r" ?(?=(?:minus |negative |负)?[-(√$£€¥]*(?:\.?\d|π|(?<![a-z])[b-hj-z](?![a-z'])))"
NOTATION = read_yaml(Path(__file__).with_name("notation.yaml"))
_RULES = [(old.replace("<N>", _NUMBER).replace("<NEXT>", _NEXT), new) for _, _, old, new in NOTATION]


@lru_cache(maxsize=4096)
def in_symbols(text: str) -> str:
    """Lower case. "Half of eighteen" becomes 1/2 × 18. `notation.yaml` shows the other signs."""
    text = re.sub(r"\bnought\b", "zero", unmarked(text).lower())
    text = re.sub(rf"\b({_ONE}|{_TEEN}|\d+) ({_ONE}|ten|eleven|twelve)e?s are\b", r"\1 times \2 is", text)
    text = re.sub(f"({_HAN})({_HAN})折", r"\1点\2折", re.sub(_TIMES_TABLE, r"\1乘\2等于\3", text))
    text = re.sub(f"({_HAN})米({_HAN}{{2}})(?![十百])", r"\1点\2米", text)
    text = re.sub(r"(?<=第)\d(?!\d)", lambda place: cn2an.an2cn(place[0]), text)
    text = re.sub(_CHINESE, _from_chinese, re.sub(_ENGLISH, _from_english, text))
    text = re.sub(_QUARTER_TO, lambda time: f"{int(time[1]) - 1 or 12}:45", text)
    text = re.sub(rf"\b(?:(\d+)|a(?! half| quarter past))[ -]({'|'.join(_PARTS)})s?\b", _from_parts, text)
    text = re.sub(rf"(?<!\d)(\d{{1,15}}(?:\.\d+)?) ?({'|'.join(_SCALES)})(?![a-z])", _from_scale, text)
    return rewritten(text, _RULES).strip()


def _is_an_article(word: re.Match[str]) -> bool:
    before, after = word.string[max(word.start() - 12, 0) : word.start()], word.string[word.end() :][:20]
    return word[0] in ("one", "一") and not _ONE_AS_A_NUMBER.search(f"{before}@{after}")


def _from_english(words: re.Match[str]) -> str:
    total = group = 0
    for word in re.findall(f"{_TEN}|{_TEEN}|{_ONE}|{'|'.join(_SCALES)}", words[1]):
        group = (group or 1) * _SCALES[word] if word in _SCALES else group + NUMBER_WORDS[word]
        if word in _SCALES and word != "hundred":
            total, group = total + group, 0
    decimals = "".join(str(NUMBER_WORDS[word]) for word in (words[2] or "").split())
    return words[0] if _is_an_article(words) else f"{total + group}.{decimals}".rstrip(".")


def _from_chinese(words: re.Match[str]) -> str:
    is_rough = re.match(f"{_HAN}{{2}}", words[0])  # 三四十 is "thirty or forty".
    if not words[1] or is_rough or _is_an_article(words):
        return words[0]
    try:
        numeral = re.sub(r"\d+", lambda digits: cn2an.an2cn(digits[0]), words[1])
        return f"{Decimal(str(cn2an.cn2an(numeral, 'normal'))):f}"
    except (ValueError, KeyError):
        return words[0]


def _from_parts(words: re.Match[str]) -> str:
    is_a_count = int(words[1] or 1) > 2 * _PARTS[words[2]] + 1  # 80 quarters, 400 fifth graders
    return words[0] if is_a_count else f"{words[1] or 1}/{_PARTS[words[2]]}"


def _from_scale(words: re.Match[str]) -> str:
    return f"{(Decimal(words[1]) * _SCALES[words[2]]).normalize():f}"
