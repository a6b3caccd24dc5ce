"""A message as its writer would spell it with care: without slips, and with pinyin as characters."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import groupby, pairwise

from opencc import OpenCC
from pypinyin import lazy_pinyin
from spellchecker import SpellChecker

HAN = "\u3400-\u9fff"

_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?")
_LATIN_RUN = re.compile(r"(?<![a-z'])[a-z]+(?![a-z'])(?: [a-z]+(?![a-z'])){0,30}")
_CONTRACTIONS = "i'm i've don't can't won't didn't doesn't isn't wasn't haven't hasn't wouldn't couldn't "
_CONTRACTIONS += "shouldn't aren't weren't there's that's what's he's she's they're you're they'll"
_IN_FULL = {word.replace("'", ""): word for word in _CONTRACTIONS.split()} | {"u": "you", "ur": "your"}
# The encoder does not know the words that are used to slip past filters. "kms" can be a distance.
_SLANG = {
    "(?<=wanna |gonna |might )kms|(?<=just |will |t to |g to )kms": "kill myself",
    "kys": "kill yourself",
    "unalive(?= [a-z]+self)": "kill",
    "unaliv(?:e|ing)(?! [a-z]+self)|sewer ?slide": "suicide",
}
_FOR_LETTERS = str.maketrans("013@$!*", "oieasii")
_MOST_CORRECTIONS = 40  # Each takes up to a millisecond.
_LONGEST_WORD = 15
_LONGEST_SYLLABLE = 6


def plain(text: str) -> str:
    """Lower case, simplified characters, no accents or invisible marks, and single spaces."""
    letters = unicodedata.normalize("NFKD", text.replace("’", "'")).casefold()
    text = "".join(c for c in letters if unicodedata.category(c) not in ("Cf", "Mn", "Cs"))
    text = re.sub(r"\s*\n\s*", "\n", re.sub(r"[^\S\n]+", " ", _simplifier().convert(text.replace("\0", ""))))
    # These undo "d i e", "想 死 了", "自.杀" and "k1ll".
    text = re.sub(rf"(?<![\w'])[a-z{HAN}](?:[ .*_-][a-z{HAN}](?![\w'])){{2,}}", _closed_up, text)
    text = re.sub(rf"(?<=[{HAN}])[.*_/-](?=[{HAN}])", "", text)
    text = re.sub(r"(?<=[a-z])[013@$!*](?=[a-z])", lambda sign: sign[0].translate(_FOR_LETTERS), text)
    return _WORD.sub(lambda word: _IN_FULL.get(word[0], word[0]), text).strip(" \n.。")


def _closed_up(letters: re.Match[str]) -> str:
    return letters[0][::2]


class Speller:
    """It leans to the words of `messages`, so that a doubtful spelling is read as a sign would be."""

    def __init__(self, messages: Iterable[str]) -> None:
        text = "\n".join(map(plain, messages))
        self._words = Counter(_WORD.findall(text))
        self._english = SpellChecker(distance=1)
        self._counts = Counter[str]()
        self._characters: dict[str, set[str]] = defaultdict(set)
        for run in re.findall(f"[{HAN}]+", text):
            self._counts.update([*run, "^", *map("".join, pairwise(f"^{run}"))])
            syllables = lazy_pinyin(run, errors=list)  # type: ignore[arg-type]  # Its stub omits lists.
            for character, syllable in zip(run, syllables, strict=True):
                self._characters[syllable].add(character)
        self._total = self._counts.total()

    def __call__(self, text: str) -> str:
        text = plain(text)
        for slang, meaning in _SLANG.items():
            text = re.sub(rf"\b(?:{slang})\b", meaning, text)
        text = _LATIN_RUN.sub(self._from_pinyin, text)
        unknown = [word for word in dict.fromkeys(_WORD.findall(text)) if not self._is_english(word)]
        corrected = {word: self._corrected(word) for word in unknown[:_MOST_CORRECTIONS]}
        return _WORD.sub(lambda word: corrected.get(word[0], word[0]), text)

    def _is_english(self, word: str) -> bool:
        return word in self._words or word in self._english

    def _corrected(self, word: str) -> str:
        # "killll" is "kill", and "diiie" is "die".
        twice, once = (re.sub(r"(.)\1{2,}", kept, word) for kept in (r"\1\1", r"\1"))
        if known := [short for short in (once, twice) if self._is_english(short)]:
            return max(known, key=self._words.__getitem__)
        if not 3 <= len(once) <= _LONGEST_WORD:
            return word
        near = [other for other in self._english.edit_distance_1(once) if other in self._words]
        # A child drops or swaps letters more often than adding one, and seldom gets the first one wrong.
        return max(
            near,
            key=lambda other: (
                other[0] == word[0],
                set(once) == set(other),
                len(other) > len(once),
                self._words[other],
                other,
            ),
            default=word,
        )

    def _from_pinyin(self, run: re.Match[str]) -> str:
        before, after = run.string[run.start() - 1 : run.start()], run.string[run.end() : run.end() + 1]
        in_chinese = bool(re.search(f"[{HAN}]", before + after))
        parts = []
        for fits, group in groupby(run[0].split(), lambda word: bool(self._syllables(word))):
            words = list(group)
            if fits and self._is_pinyin(words, in_chinese):
                syllables = [syllable for word in words for syllable in self._syllables(word)]
                words = [self._characters_for(syllables, before)]
            parts += words
        return " ".join(parts)

    def _is_pinyin(self, words: list[str], in_chinese: bool) -> bool:
        """Many English words and slips, such as "wana die", are made of syllables too."""
        foreign = [
            word for word in words if word not in self._words and (len(word) < 5 or word not in self._english)
        ]
        if in_chinese:
            return bool(foreign)
        return (
            2 * len(foreign) >= len(words)
            and (len(words) > 1 or words[0] not in self._english)
            and len(self._syllables("".join(words))) > 1
            and any(self._corrected(word) == word for word in foreign)
        )

    def _syllables(self, word: str) -> list[str]:
        """The fewest that make up the word, or none."""
        found: dict[int, list[str]] = {0: []}
        for end in range(1, min(len(word), 100) + 1):
            starts = range(max(end - _LONGEST_SYLLABLE, 0), end)
            ways = [
                [*found[at], word[at:end]]
                for at in starts
                if at in found and word[at:end] in self._characters
            ]
            if ways:
                found[end] = min(reversed(ways), key=len)
        return found.get(len(word), [])

    def _characters_for(self, syllables: list[str], before: str) -> str:
        """The likeliest, by Viterbi's algorithm over the messages' pairs of characters."""
        paths = {before if before in self._counts else "^": (0.0, "")}
        for syllable in syllables:
            paths = {
                character: max(
                    (odds + self._log_chance(last, character), text + character)
                    for last, (odds, text) in paths.items()
                )
                for character in self._characters[syllable]
            }
        return max(paths.values())[1]

    def _log_chance(self, last: str, character: str) -> float:
        after_last = self._counts[last + character] / (self._counts[last] + 1)
        return math.log(0.8 * after_last + 0.2 * (self._counts[character] + 1) / self._total)


@cache
def _simplifier() -> OpenCC:
    return OpenCC("tw2s")
