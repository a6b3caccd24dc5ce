"""Mathematics in English or Chinese words, rewritten in digits and signs."""

import re
from decimal import Decimal
from functools import lru_cache

import cn2an

from tutorloop.skills.checks.markup import rewritten, unmarked

_ONES = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "万": 10**4, "亿": 10**8}
NUMBER_WORDS = {word: value for value, word in enumerate(f"{_ONES} {_TEENS}".split())}
NUMBER_WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
_PARTS = {re.sub("y$", "ie", word) + "th": value for word, value in (NUMBER_WORDS | SCALES).items()}
_PARTS |= {
    "half": 2,
    "halve": 2,
    "third": 3,
    "quarter": 4,
    "fifth": 5,
    "eighth": 8,
    "ninth": 9,
    "twelfth": 12,
}

_ONE, _TEEN, _TEN = (rf"(?:{words.replace(' ', '|')})(?![a-z])" for words in (_ONES, _TEENS, _TENS))
_TO_99 = f"(?:{_TEN}(?:[ -]{_ONE})?|{_TEEN}|{_ONE})"
_TO_999 = rf"(?:(?:a|{_TO_99}) hundred(?![a-z])(?: (?:and )?{_TO_99})?|{_TO_99})"
_LARGE = rf"(?:a|{_TO_999}) (?:thousand|million|billion)(?![a-z])"
_ENGLISH = (
    rf"(?<![a-z])({_LARGE}(?:,? {_LARGE})*(?:,? (?:and )?{_TO_999})?|{_TO_999})(?: point((?: {_ONE})+))?"
)
_DIGIT = "[一二三四五六七八九]"
# Idioms come first, and are left alone. 千克 and 千米 are units, so 五千克 is five.
_CHINESE = (
    "(?:第|星期|周|百分之)几?(?![零一二两三四五六七八九十\\d])|(?:第|星期|周)[一二三四五六七八九十]+|十分(?![钟之])"
    "|四舍五入|一五一十|不管三七二十一|四则|零[下钱件食花用刻]|[三四五六八][角边]形|两[边侧者]|.年级|一半|一点(?![零一二三四五六七八九十半钟])"
    "|((?:[零一二两三四五六七八九十]|\\d{1,4}(?=[万亿]\\d{1,4}[千万]|千(?![克米瓦])))(?:[零一二两三四五六七八九十百万亿]"
    f"|千(?![克米瓦])|(?<=[万亿])\\d{{1,4}}(?=[千万]))*(?:点(?:零|{_DIGIT})+(?![十刻]|分(?!钟))[万亿]?)?)"
)
_TIMES_TABLE = (
    f"(?<![零一二三四五六七八九十百千万点第管])(?!一五一十)({_DIGIT})({_DIGIT})(?:得(?={_DIGIT}|十)|(?={_DIGIT}十|十{_DIGIT}))"
    f"({_DIGIT}?十{_DIGIT}?|{_DIGIT})(?![零一二三四五六七八九十百千万])"
)
# "One" and 一 (@) are far more often an article or a pronoun than a number.
_ONE_AS_A_NUMBER = re.compile(
    r"(?:[=+×÷负余又比之]|equals|plus|minus|negative|remainder|past|等于|[加减乘]|[乘除]以) ?@(?![下起些遍个共样定])"
    r"|(?:^|\b(?:is|be|get|to|it'?s|just|only|leaves|makes|with) |[是剩得为有:] ?)@ ?[个只支本]?(?:[.,!?。]|$)"
    r"|@ ?(?:(?:plus|minus|times|over|out of|and (?:a|one|two|three)|(?:\w+ )?(?:is )?left|is the answer)\b|[=加减乘除又比]"
    rf"|[ -](?:{'|'.join(_PARTS)}|hour|minute|met[er]{{2}}|lit[er]{{2}}|kilo|dollar|pound)|个半|个?小时|[米块元吨升点]|千[克米])"
)
_N = r"[$£€¥]?\d+(?:[.,/]\d+)*%?"
_NEXT = r" ?(?=(?:minus |negative |负)?[-(√$£€¥]*(?:\.?\d|π|[b-hj-z](?![a-z'])))"
_NOTATION = [
    (r" ?per ?cent\b| %", "%"),
    (r"百分之([\d.]+)", r"\1%"),
    (r"(?<![\d.])(\d)\.?(\d)折", r"\1\2%"),
    (r"(?<![\d.])(\d)[折成](?![\d了])", r"\g<1>0%"),
    (r"(\d+)分之(\d+)", r"\2/\1"),
    (r"(?<=\d) ?(?:/|over|out of) ?(\d+)(?:th|rd)?s?(?![a-z])", r"/\1"),
    (r"\b(?:a )?quarter past (\d+)|(\d+)点[1一]刻", r"\1\2:15"),
    (r"\bhalf[ -]past (\d+)|(\d+)[点时]半", r"\1\2:30"),
    (r"(\d+)点3刻", r"\1:45"),
    (r"\b(\d\d?) (?:minutes )?past (\d\d?)\b", r"\2:0\1"),
    (r"\b(\d\d?)(?:\.(?=\d\d ?[ap]\.?m\b)|点(?=\d\d|\d分))(\d\d?)分?", r"\1:0\2"),
    (r"(?<![\d:.])(\d\d?)(?: ?o'? ?clock|点[钟整]?(?!\d)|(?= ?[ap]\.?m\b))", r"\1:00"),
    (r"(?<=\d):0(?=\d\d\b|\d\d[^\d])", ":"),
    (r"(?<=\d)点(?=\d)", "."),
    (r"\b(?:an?|1) ([a-z]+) and (?:a )?half\b", r"1 1/2 \1"),
    (r"(?<!\bin )(?<!the )(?<!each )(?<!other )\b(?:a )?half\b(?: (?:of )?an?\b)?|一半", "1/2"),
    (r"(\d+)(?:个半|(小时|米|天|年)半)", r"\1.5\2"),
    (r"半个?(?=小时|米|升|天|年|千克)", "0.5"),
    (r"(\d+)(?: and |又)(?=\d+/\d)(?<!/\d and )(?<!/\d\d and )", r"\1 "),
    (r"(\d+)([块元米])(\d\d?)(?=$|[ ,。!?钱吧吗])", r"\1.\3\2"),
    (r"(?<=\d) ?\(([一-鿿]{1,4})\)", r"\1"),
    (r"(?<=\d)个(?=小时|月|星期)", ""),
    (r"(?<=\d)(?:,? (?:with |and )?(?:a )?)?(?:remainder(?: of| is)?|rem\.?|r) ?(?=\d)", " ⌟ "),
    (r"(?<=\d)[一-鿿]?,? ?(?:余数?[是为]?|(?:\.{3}|[⋯…×]{2,}|⋯ ?|。{3}){1,2}) ?(?=\d)", " ⌟ "),
    (r"(?<=\d)(?: ?比 ?| : )(?=\d(?![\d./]* ?[大小多少]))", ":"),
    (r"(\d+)((?: ?°[cf]?| degrees)?) below (?:0|freezing)", r"-\1\2"),
    (r"(?<=\d) ?(?:pi\b|[派兀])|\bpi\b", "π"),
    (rf"(?:the )?cube root of{_NEXT}", "∛"),
    (rf"(?:(?:the )?square root of|sqrt|root|倍?根号下?){_NEXT}", "√"),
    (rf"({_N})的算术平方根", r"√\1"),
    (r" squared\b|的平方(?![根米厘分千])|(?<=[a-z])平?方", "^2"),
    (r" cubed\b|的立方(?![根米厘分])", "^3"),
    (r" to the power (?:of )?(\d+)|的(\d+)次[方幂]", r"^\1\2"),
    (rf"\b(multipl|divid)[a-z]* ({_N}) (?:by|and|with){_NEXT}", r"\2 \1ed by "),
    (rf"\b(?:the )?product of ({_N}) and{_NEXT}|\b(?:double|twice)( ){_NEXT}", r"\1\2 × "),
    (rf"\b(?:add(?:ing)?|(?:the )?sum of) ({_N}) (?:and|to){_NEXT}", r"\1 + "),
    (rf"\b(?:subtract|tak)(?:e|ing)?(?: away)? ({_N}) (?:away )?from ({_N})", r"\2 - \1"),
    (r"(?<=  )(?=× )", "2 "),
    (rf"(\d/\d+|%) of{_NEXT}|的(?=\d+/\d|[\d.]+%)", r"\1 × "),
    (r"(?<=\d)的([\d.]+)倍", r" × \1"),
    (rf"(?:\b(?:times|multipl(?:i?ed|y) by|(?:groups|lots|sets) of)|乘[以上]?|\*){_NEXT}", " × "),
    (r"(?<=[\d)%])x(?=[$\d])|(?<=[\w)%]) x (?=[-$£(]*[\d.])(?!- )|(?<=\d) x(?=\d)", " × "),
    (rf"(?:\bdivided? by|除以){_NEXT}", " ÷ "),
    (r"\bplus or minus ?|正负|\+/?-", "±"),
    (rf"(?:\b(?:plus|added to)|加上?|(?<=\d) add){_NEXT}", " + "),
    (rf"(?:\btake away|减去?|(?<=\d)—){_NEXT}", " - "),
    (rf"(?:\b(?:minus|negative)|负|零下){_NEXT}", "-"),
    (r"(?:is )?(?:greater|more|bigger) than or equal to|大于或?等于|不小于|>=|(?<=\b[a-z] )is at least", "≥"),
    (r"(?:is )?(?:less|smaller) than or equal to|小于或?等于|不大于|<=|(?<=\b[a-z] )is at most", "≤"),
    (rf"(?:\bis (?:greater|more|bigger|larger) than|大于){_NEXT}", " > "),
    (rf"(?:\bis (?:less|smaller) than|小于){_NEXT}", " < "),
    (rf"({_N})比({_N})大(?!\d)", r"\1 > \2"),
    (rf"({_N})比({_N})小(?!\d)", r"\1 < \2"),
    (rf"(?:\bis (?:about|roughly|approximately)|约等于){_NEXT}", " ≈ "),
    (rf"(?:\b(?:(?:is )?equal to|equals?|is the same as)|(?<!不)就?等于){_NEXT}", " = "),
    (r" {2,}", " "),
]


@lru_cache(maxsize=4096)
def in_symbols(text: str) -> str:
    """Lower case. "Half of eighteen" becomes 1/2 × 18, and "3 remainder 2" becomes 3 ⌟ 2."""
    text = re.sub(_TIMES_TABLE, r"\1乘\2等于\3", unmarked(text).lower())
    text = re.sub(_CHINESE, _from_chinese, re.sub(_ENGLISH, _from_english, text))
    text = re.sub(r"\b(?:a )?quarter to (\d\d?)\b", lambda time: f"{int(time[1]) - 1 or 12}:45", text)
    text = re.sub(rf"\b(\d+|a(?! half| quarter past))[ -]({'|'.join(_PARTS)})s?\b", _from_parts, text)
    text = re.sub(rf"(\d{{1,30}}(?:\.\d+)?) ?({'|'.join(SCALES)})(?![a-z])", _from_scale, text)
    return rewritten(text, _NOTATION).strip()


def _is_an_article(word: re.Match[str]) -> bool:
    around = f"{word.string[max(word.start() - 12, 0) : word.start()]}@{word.string[word.end() :][:20]}"
    return word[0] in ("one", "一") and not _ONE_AS_A_NUMBER.search(around)


def _from_english(words: re.Match[str]) -> str:
    total = group = 0
    for word in re.findall("[a-z]+", words[1]):
        group = (group or 1) * SCALES[word] if word in SCALES else group + NUMBER_WORDS.get(word, 0)
        if word in SCALES and word != "hundred":
            total, group = total + group, 0
    decimals = "".join(str(NUMBER_WORDS[word]) for word in (words[2] or "").split())
    return words[0] if _is_an_article(words) else f"{total + group}.{decimals}".rstrip(".")


def _from_chinese(words: re.Match[str]) -> str:
    if not words[1] or _is_an_article(words) or re.match(f"{_DIGIT}{{2}}", words[1]):  # 三四十 is a guess.
        return words[0]
    numeral, scale = (words[1][:-1], words[1][-1]) if re.search("点.*[万亿]", words[1]) else (words[1], "")
    try:
        digits = re.sub(r"\d+", lambda number: cn2an.an2cn(number[0]), numeral)
        return f"{Decimal(str(cn2an.cn2an(digits, 'normal'))):f}{scale}"
    except (ValueError, KeyError):
        return words[0]


def _from_parts(words: re.Match[str]) -> str:
    return f"{words[1].replace('a', '1')}/{_PARTS[words[2]]}"


def _from_scale(words: re.Match[str]) -> str:
    return f"{(Decimal(words[1]) * SCALES[words[2]]).normalize():f}"
