"""The ways in which people write a name."""

import re
from collections.abc import Iterator
from typing import Literal

from tutorloop.importers.privacy.lexicon import is_chinese, spelling
from tutorloop.importers.privacy.people import Person, is_a_role

Kind = Literal["whole", "titled", "given", "family", "pet"]
"""The surest first. `titled` is 李老师, `family` takes in middle names, and `pet` is a guess such as 明明."""

_PARTICLES = {"al", "bin", "da", "de", "del", "der", "di", "el", "la", "le", "van", "von"}


def ways_to_write(person: Person) -> Iterator[tuple[str, Kind]]:
    for name in (person.name, *person.aliases) if person.given else person.aliases:
        words = spelling(name).split()
        whole = len(words) > 1 and (name == person.name or len(name) > 2)
        yield name, "whole" if whole else "given"
        if name != person.name and not is_chinese(name):
            yield from _parts(words, "family")
    yield from _chinese(person) if is_chinese(person.name) else _latin(person)


def _latin(person: Person) -> Iterator[tuple[str, Kind]]:
    given, family = person.given, person.family
    yield from _parts([given, *spelling(given).split()], "given")
    yield from _parts(
        [family, spelling(family).replace(" ", ""), *re.split(r"[\s-]+", person.name)[1:]], "family"
    )
    if given and family:
        for first, second in ((given, family), (family, given)):
            yield f"{first} {second}", "whole"
            yield spelling(first + second).replace(" ", ""), "given"


def _parts(words: list[str], kind: Kind) -> Iterator[tuple[str, Kind]]:
    """A surname that is itself Le or Van comes first, and so is kept."""
    named = words[:1] + [word for word in words[1:] if word.lower() not in _PARTICLES]
    return ((word, kind) for word in named if not is_a_role(word))


def _chinese(person: Person) -> Iterator[tuple[str, Kind]]:
    given, family = person.given, person.family
    titles = {"tutor": ["老师"], "student": ["同学"]}.get(person.role or "", ["老师", "同学"])
    yield from ((family + title, "titled") for title in titles if family)
    if not 0 < len(given) < 3:
        return
    yield given, "given"
    last = given[-1]
    pets = (
        f"小{last}",
        f"阿{last}",
        last * 2,
        f"{last}儿",
        f"{last}哥",
        f"{last}姐",
        f"{last}宝",
        f"小{family}",
        f"老{family}",
    )
    yield from ((pet, "pet") for pet in pets)
    if len(given) == 2 and given[0] not in "小大子一":
        yield from ((given[0] * 2, "pet"), (f"小{given[0]}", "pet"))
    yield from _in_pinyin(given, family)


def sounds_of(characters: str) -> list[str]:
    from pypinyin import lazy_pinyin

    return lazy_pinyin(characters)


def _in_pinyin(given: str, family: str) -> Iterator[tuple[str, Kind]]:
    from pypinyin import pinyin
    from pypinyin.constants import Style

    sounds = sounds_of(given)
    # A surname may not have its character's usual reading: 曾 is Zeng, and 单 is Shan.
    readings = (
        pinyin(family, Style.NORMAL, heteronym=True)[0] if len(family) == 1 else ["".join(sounds_of(family))]
    )
    for surname in (reading.replace("v", "u") for reading in readings):
        for first in {"".join(sounds), " ".join(sounds)}:
            yield from ((f"{surname} {first}", "whole"), (f"{first} {surname}", "whole"))
        yield surname + "".join(sounds), "family"
    if len(sounds) == 2:
        yield "".join(sounds), "family"
