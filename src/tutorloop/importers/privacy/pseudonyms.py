"""Roster names in running text, and the keyed pseudonyms that replace them."""

import hmac
import os
import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from tutorloop.importers.privacy.roster import WORD, Person, plain_word, spelling
from tutorloop.importers.report import Report
from tutorloop.importers.text import TITLES
from tutorloop.records import UserError
from tutorloop.records.files import write_text
from tutorloop.records.progress import say

KEY_VARIABLE = "TUTORLOOP_PSEUDONYM_KEY"
_KEY_FILE = "~/.tutorloop/pseudonym.key"
_SHORTEST_KEY = 16
# No digits for a maths check to find, and no vowels to spell a word with.
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"

_JOINS = re.compile(r"[ \u3000\xa0.'’·•_-]{0,2}|, ?")
_EVERYDAY = re.compile(
    "will|may|mark|max|min|sum|ray|bill|penny|rose|grace|hope|joy|faith|art|pat|sue|rob|drew|frank|chase|miles"
    "|amber|ruby|pearl|violet|lily|daisy|olive|april|june|august|summer|autumn|dawn|sky|long|young|brown|green"
    "|white|black|gray|grey|king|price|page|day|best|little|small|case|love|an|he|so|do|to|no|you|can|she|sun"
    "|tan|sin|pi|xi|mu|ln|yi|song|hang|ran|man|pan|fan|bin|ten"
)
_MATHS_WORDS = re.compile(
    "[三四五六八]角|[四五六八]边形|[一二三四五六七八九十]分之|[两三四五]位数|方程|方差|方向|方法|方形|平方|立方|周长"
    "|周期|高度|长方|长度|平行|平均|正方|向量|常数|余数|余弦|单位|分子|分母|公式|因子|函数|圆心|等于|乘法|原点"
    "|几何|任何|如何|对于|关于|由于|中心[对角点]|(?:对称|旋转)中心|成[正反]比|[正反]比例|平分线|(?<![要请])求和"
    "|[形体柱锥上]的高|解题思路|[正余]切|正弦|[质合整奇偶实]数|[直锐钝夹]角|[半直]径|[面体]积"
)


def pseudonym_key() -> bytes:
    """The secret without which a guessed name cannot be checked against its pseudonym."""
    where, key = KEY_VARIABLE, os.environ.get(KEY_VARIABLE)
    if key is None:
        path = Path(_KEY_FILE).expanduser()
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                write_text(path, secrets.token_hex(32) + "\n", 0o600)
                say(f"Made {path}. Keep it, and keep it private: the same key gives the same pseudonyms.")
        where, key = str(path), path.read_text()
    if len(key.strip()) < _SHORTEST_KEY:
        raise UserError(f"{where}: the key could be guessed; use at least {_SHORTEST_KEY} random characters")
    return key.strip().encode()


@dataclass(frozen=True)
class _Form:
    """One way to write a name."""

    pseudonym: str
    sure: bool
    """False for a lone given name or surname, which may be a word or a character in the problem."""
    needs_capital: bool
    title: int
    """The words at its end that stay, as 老师 does."""


class Names:
    def __init__(self, people: list[Person], key: bytes, report: Report) -> None:
        self._key, self._report = key, report
        owners: dict[str, set[str]] = {}
        self._forms: dict[tuple[str, ...], _Form] = {}
        whole = {spelling(person.name) for person in people}
        for person in people:
            for written, sure, needs_capital, title in _ways_to_write(person):
                form = spelling(written)
                if len(form) < 2:
                    continue
                owners.setdefault(form, set()).add(spelling(person.name))
                # A part that two people share cannot be given to either.
                shared = len(owners[form]) > 1 or form in whole
                pseudonym = self._pseudonym(form if shared else spelling(person.name))
                if earlier := self._forms.get(tuple(form.split())):
                    sure, needs_capital = sure or earlier.sure, needs_capital and earlier.needs_capital
                self._forms[tuple(form.split())] = _Form(pseudonym, sure, needs_capital, title)
        self._beginnings = {form[:end] for form in self._forms for end in range(1, len(form) + 1)}
        self._first_words = {form[0] for form in self._forms}

    def characters(self, problem: str) -> set[tuple[str, ...]]:
        """The partial names in a problem. They belong to its story, so they stay in the talk about it."""
        return {words for _, _, words in self._found(problem) if not self._forms[words].sure}

    def replace(self, text: str, characters: set[tuple[str, ...]]) -> str:
        parts, done = [], 0
        for start, end, words in self._found(text):
            if words in characters:
                self._report.noted["name left in, because the problem uses it"] += 1
            elif _is_a_word(text, start, end, self._forms[words]):
                self._report.noted["name left in, because it reads as an ordinary word"] += 1
            else:
                self._report.masked["name"] += 1
                parts += [text[done:start], self._forms[words].pseudonym]
                done = end
        return "".join([*parts, text[done:]])

    def _found(self, text: str) -> Iterator[tuple[int, int, tuple[str, ...]]]:
        """The longest name at each place. The time does not depend on the size of the roster."""
        words = list(map(plain_word, WORD.findall(text)))
        if self._first_words.isdisjoint(words):
            return
        spans = [word.span() for word in WORD.finditer(text)]
        first = 0
        while first < len(words):
            longest, last = 0, first
            while last < len(words) and (form := tuple(words[first : last + 1])) in self._beginnings:
                if last > first and not _JOINS.fullmatch(text, spans[last - 1][1], spans[last][0]):
                    break
                last += 1
                longest = len(form) if form in self._forms else longest
            if longest:
                form = tuple(words[first : first + longest])
                yield spans[first][0], spans[first + longest - 1 - self._forms[form].title][1], form
            first += longest or 1

    def _pseudonym(self, name: str) -> str:
        code = hmac.digest(self._key, name.encode(), "sha256")
        return f"[NAME-{''.join(_LETTERS[byte % len(_LETTERS)] for byte in code[:8])}]"


def _ways_to_write(person: Person) -> Iterator[tuple[str, bool, bool, int]]:
    """Each with the `sure`, `needs_capital` and `title` of its form."""
    given, family = person.given, person.family
    for name in (person.name, *person.aliases):
        yield name, " " in spelling(name) and (name == person.name or len(name) > 2), False, 0
    yield given, False, False, 0
    if family and person.name.startswith(family) and " " not in person.name:
        titles = {"tutor": ["老师"], "student": ["同学"]}.get(person.role or "", ["老师", "同学"])
        yield from ((family + title, True, False, 2) for title in titles)
    elif family:
        yield family, False, True, 0
        if given:
            yield from ((name, True, False, 0) for name in (f"{given} {family}", f"{family} {given}"))


def _is_a_word(text: str, start: int, end: int, form: _Form) -> bool:
    word = text[start:end]
    if len(word) <= 2 and _is_in_a_maths_word(text, start, end):
        return True
    if form.sure:
        return False
    everyday = _EVERYDAY.fullmatch(word.lower())
    if word.islower():
        return bool(everyday) or form.needs_capital
    if word.isupper() and len(word) <= 3:  # A segment or an angle, such as AL or BEA.
        return True
    # "Mark the point" and "Will you try?", but not "Mark, try again" or "Thanks, Will".
    before = text[max(0, start - 8) : start].rstrip(" \"“'")
    opens = not before or (before[-1] in ".?!:\n" and not re.search(rf"\b(?:{TITLES})\.$", before))
    return bool(everyday) and opens and text[end : end + 1] in (" ", "(")


def _is_in_a_maths_word(text: str, start: int, end: int) -> bool:
    """张三 is not in 一张三角形的纸."""
    near = (_MATHS_WORDS.match(text, at) for at in range(max(0, start - 3), end))
    return any(word and word.end() > start for word in near)
