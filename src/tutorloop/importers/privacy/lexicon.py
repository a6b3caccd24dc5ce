"""How common a word is in ordinary English or Chinese. Each dictionary is loaded when first needed."""

import math
import re
import unicodedata
from functools import cache, lru_cache

HAN = "\u3400-\u9fff\U00020000-\U0003134f"
WORD = re.compile(rf"[{HAN}]|(?:[^\W\d_{HAN}]|[\u0300-\u036f])+")
"""A Chinese character, or a run of letters."""

# Counts in the English dictionary: "tom" has 7,000, "jack" 13,000, "mark" 50,000 and "may" 900,000.
FAMILIAR, EVERYDAY, GRAMMAR = 5_000, 14_000, 500_000
# These are commoner in a lesson than in the film subtitles that the dictionary counts.
_OF_A_LESSON = re.compile(
    "max|min|ray|tan|cos|sec|pi|phi|xi|mu|ln|pan|bin|dime|ounce|cone|cube|median|april|june|august|autumn"
    "|(?:fraction|decimal|ratio|equation|percentage|triangle|integer)s?|algebra|geometry|maths?|calculator"
)
_MATHS_WORDS = re.compile(
    "[三四五六八]角|[四五六八]边形|[一二三四五六七八九十]分之|[两三四五]位数|中心[对角点]|成[正反]比|[正反]比例|平分线"
    "|(?<![要请])求和|[形体柱锥上]的高|解题思路|正方|最[大小高]"
)
_CHINESE_TOTAL = 60_000_000


@lru_cache(maxsize=65_536)
def plain_word(word: str) -> str:
    """Without case, width or accents, which people leave off when they type."""
    return "".join(c for c in unicodedata.normalize("NFKD", word).casefold() if not unicodedata.combining(c))


def spelling(name: str) -> str:
    return " ".join(map(plain_word, WORD.findall(name)))


def is_chinese(text: str) -> bool:
    return bool(re.fullmatch(rf"[{HAN}\s]+", text))


def english_count(word: str) -> int:
    word = plain_word(word)
    return max(_english().get(word, 0), EVERYDAY if _OF_A_LESSON.fullmatch(word) else 0)


@cache
def _english() -> dict[str, int]:
    from spellchecker import SpellChecker

    return dict(SpellChecker().word_frequency.dictionary)


@lru_cache(maxsize=65_536)
def chinese_count(word: str) -> int:
    """0 for what is not a word."""
    import rjieba

    return int(rjieba.suggest_freq(word)) if rjieba.has_word(word) else 0


def tagged(text: str) -> list[tuple[str, str]]:
    """Chinese words with jieba's parts of speech: n is a noun, nr a name, v a verb, q a measure word."""
    import rjieba

    return list(rjieba.tag(text, False))


def likelihood(text: str) -> float:
    """The log probability of Chinese text, as the likeliest run of words."""
    return sum(math.log(max(chinese_count(word), 1) / _CHINESE_TOTAL) for word, _ in tagged(text))


def is_in_a_maths_word(left: str, name: str, right: str) -> bool:
    """The Chinese dictionary is of newspapers, and underrates these."""
    near = (_MATHS_WORDS.match(left + name + right, at) for at in range(len(left + name)))
    return any(word and word.end() > len(left) for word in near)


def is_everyday(word: str) -> bool:
    """Whether it is far more often a word than a name."""
    if not is_chinese(word):
        return english_count(word) >= EVERYDAY
    return chinese_count(word) > (4_000 if tagged(word)[0][1].startswith("nr") else 500)
