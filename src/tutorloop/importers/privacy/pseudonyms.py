"""Known people's names in running text, and the keyed pseudonyms that replace them."""

import hmac
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

from tutorloop.importers.privacy.lexicon import WORD, plain_word, spelling
from tutorloop.importers.privacy.people import Person
from tutorloop.importers.privacy.senses import Sense, sense_at
from tutorloop.importers.privacy.spellings import Kind, ways_to_write
from tutorloop.importers.report import Report
from tutorloop.records.keys import secret_key

KEY_VARIABLE = "TUTORLOOP_PSEUDONYM_KEY"
# No digits for a maths check to find, and no vowels to spell a word with.
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"

_JOINS = re.compile(r"[ \u3000\xa0.'’·•_-]{0,2}|, ?")
_ADDRESSED = "!"
"""Ends the form of a character whom the story itself greets."""

Form = tuple[str, ...]
"""One way to write a name, as plain words."""


def pseudonym_key() -> bytes:
    """The secret without which a guessed name cannot be checked against its pseudonym."""
    return secret_key(KEY_VARIABLE, "~/.tutorloop/pseudonym.key", "the same key gives the same pseudonyms")


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    form: Form
    kind: Kind
    sense: Sense
    pseudonym: str
    owners: frozenset[str]
    """Everyone who can be written so, each as their `Person.written`."""

    @property
    def sure(self) -> bool:
        """False for a part of a name, which may be someone else's."""
        return self.kind in ("whole", "titled")


class Names:
    """With `certain`, a spelling that may well be an ordinary word or another person is left alone."""

    def __init__(self, people: Sequence[Person], key: bytes, report: Report, certain: bool = False) -> None:
        self._key, self._report = key, report
        self._passed: tuple[Sense, ...] = ("word", "doubtful") if certain else ("word",)
        ways: dict[Form, list[tuple[Person, Kind]]] = {}
        for person in people:
            for written, kind in ways_to_write(person):
                if len(form := spelling(written)) > 1:
                    ways.setdefault(tuple(form.split()), []).append((person, kind))
        self._forms = {form: self._entry(form, claims) for form, claims in ways.items()}
        self._beginnings = {form[:end] for form in self._forms for end in range(1, len(form) + 1)}
        self._first_words = {form[0] for form in self._forms}

    def knows(self, name: str) -> bool:
        """Whether this is a way to write someone's name, and not only a guess at one."""
        form = tuple(spelling(name).split())
        return form in self._forms and self._forms[form][0] != "pet"

    def mentions(self, text: str) -> Iterator[Mention]:
        """The names in a text, without the ordinary words that are spelled like them."""
        return (found for found in self.spelled(text) if found.sense not in self._passed)

    def characters(self, story: str, kinds: Collection[Kind] = get_args(Kind)) -> set[Form]:
        """The names that a story uses, and their parts. They stay in the talk about it."""
        forms = set[Form]()
        for found in self.spelled(story):
            # Only in Latin letters does a name look unlike the word, so that "will" need not keep "Will".
            if found.kind in kinds and (found.sense != "word" or not found.form[0].isascii()):
                form = found.form
                forms |= {form[start:end] for end in range(len(form) + 1) for start in range(end)}
                forms |= {(*form, _ADDRESSED)} if found.sense == "addressed" else set()
        return forms

    def replace(self, text: str, characters: set[Form]) -> str:
        parts, done = [], 0
        for found in self.spelled(text):
            told = (*found.form, _ADDRESSED) if found.sense == "addressed" else found.form
            if found.sense in self._passed:
                self._report.noted["name left in, because it reads as an ordinary word"] += (
                    found.kind != "pet"
                )
            elif told in characters:
                self._report.noted["name left in, because the problem uses it"] += 1
            else:
                self._report.masked["name"] += 1
                parts += [text[done : found.start], found.pseudonym]
                done = found.end
        return "".join([*parts, text[done:]])

    def spelled(self, text: str) -> Iterator[Mention]:
        """The longest name at each place, words too. The time does not depend on the number of people."""
        words = list(map(plain_word, WORD.findall(text)))
        if self._first_words.isdisjoint(words):
            return
        spans = [word.span() for word in WORD.finditer(text)]
        first = 0
        while first < len(words):
            found, last = list[Mention](), first
            while last < len(words) and (form := tuple(words[first : last + 1])) in self._beginnings:
                if last > first and not _joined(text, spans[last - 1], spans[last]):
                    break
                if form in self._forms:
                    kind, pseudonym, owners = self._forms[form]
                    start, end = spans[first][0], spans[last][1]
                    sense = sense_at(text, start, end, kind)
                    end = spans[last - 2][1] if kind == "titled" else end  # The title stays.
                    found.insert(0, Mention(start, end, form, kind, sense, pseudonym, owners))
                last += 1
            name = next((mention for mention in found if mention.sense != "word"), None)
            yield from [name] if name else found[:1]
            first += len(name.form) if name else 1

    def _entry(self, form: Form, claims: list[tuple[Person, Kind]]) -> tuple[Kind, str, frozenset[str]]:
        kind = min((kind for _, kind in claims), key=get_args(Kind).index)
        owners = [person for person, claim in claims if claim != "pet" or kind == "pet"]
        names = {spelling(person.name) for person in owners}
        # A part that two people share cannot be given to either.
        name = names.pop() if len(names) == 1 else " ".join(form)
        code = hmac.digest(self._key, name.encode(), "sha256")
        pseudonym = f"[NAME-{''.join(_LETTERS[byte % len(_LETTERS)] for byte in code[:8])}]"
        return kind, pseudonym, frozenset(person.written or person.name for person in owners)


def _joined(text: str, one: tuple[int, int], other: tuple[int, int]) -> bool:
    """A comma may come within "Example, Ada", but not within a Chinese name."""
    between = text[one[1] : other[0]]
    return (
        bool(_JOINS.fullmatch(between))
        and between != ". "
        and (text[one[0]].isascii() or not between.startswith((",", ".")))
    )
