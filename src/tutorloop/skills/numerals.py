"""Finding the numbers in English and Chinese text, in digits or in words."""

import re
import unicodedata
from dataclasses import dataclass
from fractions import Fraction

import cn2an

_UNITS = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_PARTS = "half third quarter fifth sixth seventh eighth ninth tenth"
_WORDS = {word: value for value, word in enumerate(f"{_UNITS} {_TEENS}".split())}
_WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
_DENOMINATORS = {"fourth": 4} | {word: value for value, word in enumerate(_PARTS.split(), 2)}
SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "万": 10**4, "亿": 10**8}


def _any(words: str) -> str:
    return f"(?:{'|'.join(words.split())})(?![a-z])"


_BELOW_100 = f"(?:{_any(_TENS)}(?:[ -]{_any(_UNITS)})?|{_any(_TEENS)}|{_any(_UNITS)})"
_BELOW_1000 = rf"(?:(?:a|{_BELOW_100})\ hundred(?:\ (?:and\ )?{_BELOW_100})?|{_BELOW_100})"
_LARGE = rf"(?:a|{_BELOW_1000})\ {_any('thousand million billion')}"
_ENGLISH = rf"{_LARGE}(?:,?\ {_LARGE})*(?:,?\ (?:and\ )?{_BELOW_1000})?|{_BELOW_1000}"
# 千克 and 千米 are units, so 五千克 is five.
_HAN = (
    "[零一二两三四五六七八九十](?:[零一二两三四五六七八九十百万亿]|千(?![克米瓦]))*"
    "(?:点[零一二三四五六七八九]+)?"
)
_DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,9}(?!\d)|\d{1,30})(?:\.\d{1,30})?|(?<![\w.])\.\d{1,30}"

_NUMBER = re.compile(
    rf"""
    (?P<idiom>第(?:\d+|{_HAN})|(?:星期|周)[一二三四五六]|十分(?![钟之])|一点(?![零一二三四五六七八九])|一一
        |四舍五入|一五一十|四则|零[钱件食花用]|[三四五六八][角边]形|两[边侧者]|{_HAN}年级
        |\bstep\ (?:\d+|{_BELOW_100})|(?<!\d)\d+(?:st|nd|rd|th)\b)
    |^\ {{0,8}}(?P<label>\d\d?)[.)]\ (?=\S)
    |(?P<minus>(?<![a-z\d)%-])(?<![\d)%]\ )-|negative\ |负|零下)?[$£€¥]?(?P<hundredths>百分之)?
    (?:
        (?<!\d)(?:(?P<whole>\d{{1,9}})[ 又])?(?P<top>\d{{1,9}})/(?P<bottom>\d{{1,9}})(?![.,]?\d)
        |\\d?frac\{{(?P<tex_top>\d{{1,9}})\}}\{{(?P<tex_bottom>\d{{1,9}})\}}
        |(?P<han_bottom>{_HAN})分之(?P<han_top>{_HAN})
        |(?<!\d)(?P<digits>{_DIGITS})(?!\d)(?:\ ?(?P<scale>{"|".join(SCALES)}))?
        |(?<![a-z])(?P<english>{_ENGLISH})
            (?:\ point(?P<decimals>(?:\ {_any(_UNITS)}){{1,30}})|[ -](?P<part>{"|".join(_DENOMINATORS)})s?\b)?
        |(?P<half>一半|(?<![a-z])(?:a\ half|half(?=\ of\ \$?\d)))
        |(?P<han>{_HAN})
    )
    (?P<and_a_half>\ and\ a\ half\b)?
    (?P<percent>\ ?(?:\\?%|per\ ?cent\b))?
    """,
    re.VERBOSE | re.MULTILINE,
)
# Each replacement is one character for one, so that positions hold in the original text.
_PLAIN = str.maketrans(
    "ABCDEFGHIJKLMNOPQRSTUVWXYZ０１２３４５６７８９．％／－−＝＄￥〇\xa0＋＊（）⁄",
    "abcdefghijklmnopqrstuvwxyz0123456789.%/--=$¥零 +*()/",
)
_ONE_AS_A_NUMBER = re.compile(
    r"(?:=|equals|plus|minus|(?:answer|result|total)(?: is|:)|等于|(?:答案|结果)[是为：]|[加减乘]"
    r"|[乘除]以) ?@(?![下起些遍])"
    r"|(?:^|\b(?:is|be|get|to|it's|just|only|leaves|makes|with) "
    r"|[是剩得为有])@ ?[个只支本元]?(?:[.,!?。，！？]|$)"
    r"|@(?: (?:plus|minus|times)\b|[加减乘]|(?: [a-z]+)?(?: is)? left\b| is the answer)"
)
# 六七四十二. 三四十 is "thirty or forty", and 一五一十 and 不管三七二十一 are idioms.
_TIMES_TABLE = re.compile(
    "(?<![零一二三四五六七八九十百千万点第])(?<!不管)(?!一五一十)({0})({0})"
    "(?:得(?={0}|十)|(?={0}十|十{0}))({0}?十{0}?|{0})(?![零一二三四五六七八九十百千万])".format(
        "[一二三四五六七八九]"
    )
)
_VULGAR_FRACTION = re.compile(r"(\d?)([¼-¾⅐-⅞])")
_MARKS = [
    (r"\*\*|__|`|[\u200b-\u200d\ufeff]|\\(?:[()\[\],!]|left|right)|\\(?=[$%])", ""),
    (r"\\(?:boxed|text|textbf|mathbf|mathrm)\{([^{}]{0,80})\}", r"\1"),
    (r"\{,\}", ","),
    (r"\\(?:times|cdot)", "×"),
    (r"\\div", "÷"),
    (r"(?<![\w$])\$(?=\S)([^$\n]{1,80})(?<=[\w)}%])\$(?!\d)", r"\1"),  # TeX's dollars, not money's.
    (r"(?<![\w)])\*([\w$][\w$.,% ]{0,20})(?<! )\*(?![\w(])", r"\1"),
    (r"(?m)^ ?[-*•] (?=\S)", ""),
    (r"[ \t]+", " "),
    ("’", "'"),
]


@dataclass(frozen=True)
class Number:
    value: Fraction
    """50% is one half."""
    start: int
    end: int
    percent: bool = False


def plain(text: str) -> str:
    """Lower case, with full-width digits and signs as ASCII. The length does not change."""
    return text.translate(_PLAIN)


def written_out(text: str) -> str:
    """Plain text with 1½ as 1 1/2, and 六七四十二 as 六乘七等于四十二."""
    text = _VULGAR_FRACTION.sub(lambda m: f"{m[1]} {unicodedata.normalize('NFKC', m[2])}".lstrip(), text)
    return _TIMES_TABLE.sub(r"\1乘\2等于\3", plain(text))


def unmarked(text: str) -> str:
    """Written out, and without Markdown and TeX marks, which hide a number's neighbours."""
    text = written_out(text)
    for mark, replacement in _MARKS:
        text = re.sub(mark, replacement, text)
    return text


def numbers_in(text: str) -> list[Number]:
    """The quantities, in order. Ordinals, step labels and idioms ("one more step", 十分) are none."""
    text = plain(text)
    numbers = []
    item = 0
    for match in _NUMBER.finditer(text):
        start, end = match.span()
        if match["idiom"]:
            continue
        if match["label"]:
            # A list counts up from 1. In "42. That is the answer" the number is a sentence.
            if int(match["label"]) in (1, item + 1):
                item = int(match["label"])
            else:
                numbers.append(Number(Fraction(match["label"]), *match.span("label")))
            continue
        # "One" and 一 are far more often an article or a pronoun than a number.
        if match[0] in ("one", "一") and not _ONE_AS_A_NUMBER.search(
            f"{text[max(start - 12, 0) : start]}@{text[end : end + 20]}"
        ):
            continue
        try:
            value = _value(match) + Fraction(bool(match["and_a_half"]), 2)
        except (ValueError, ZeroDivisionError):
            continue
        if match["top"] and not match["whole"] and value.denominator == 1:
            # 72/8 is a division still to be done, and does not say 9.
            numbers += [Number(Fraction(match[side]), *match.span(side)) for side in ("top", "bottom")]
            continue
        percent = bool(match["percent"] or match["hundredths"])
        numbers.append(
            Number((-value if match["minus"] else value) / (100 if percent else 1), start, end, percent)
        )
    return numbers


def _value(match: re.Match[str]) -> Fraction:
    if match["top"]:
        return int(match["whole"] or 0) + Fraction(int(match["top"]), int(match["bottom"]))
    if match["tex_top"]:
        return Fraction(int(match["tex_top"]), int(match["tex_bottom"]))
    if match["han_top"]:
        return _chinese(match["han_top"]) / _chinese(match["han_bottom"])
    if match["digits"]:
        return Fraction(match["digits"].replace(",", "")) * SCALES.get(match["scale"], 1)
    if match["half"]:
        return Fraction(1, 2)
    if match["han"]:
        return _chinese(match["han"])
    decimals = "".join(str(_WORDS[word]) for word in (match["decimals"] or "zero").split())
    return Fraction(f"{_english(match['english'])}.{decimals}") / _DENOMINATORS.get(match["part"], 1)


def _english(words: str) -> int:
    total = group = 0
    for word in re.findall("[a-z]+", words):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in SCALES:
            total, group = total + (group or 1) * SCALES[word], 0
        else:
            group += _WORDS.get(word, 0)
    return total + group


def _chinese(numeral: str) -> Fraction:
    return Fraction(str(cn2an.cn2an(numeral, "normal")))
