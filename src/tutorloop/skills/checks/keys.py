"""What a problem's key is."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from tutorloop.records import Exercise
from tutorloop.skills.checks import cues
from tutorloop.skills.checks.choices import Choice, choice_of
from tutorloop.skills.checks.reading import Statement, Value, read, value_from
from tutorloop.skills.checks.spoken import in_symbols
from tutorloop.skills.checks.units import UNIT

_MOST_WORDS = 3  # Beside a value. A key with more is an answer in words.


@dataclass(frozen=True)
class Key:
    question: str
    text: str
    """Both are in symbols."""
    values: tuple[Value, ...] = ()
    """One for each part. An answer in words has none."""
    labels: tuple[str, ...] = ()
    """What tells the parts apart, such as x and y, where each has a label."""
    choice: Choice | None = None

    @property
    def is_checkable(self) -> bool:
        """Whether rules can find an answer wrong. For a key in words they cannot."""
        return bool(self.values or self.choice)

    @cached_property
    def context(self) -> str:
        return f"{self.question}\n{self.text}"

    @cached_property
    def givens(self) -> list[Value]:
        return [value for statement in read(self.question, self.text) for value in statement.mentioned]

    @cached_property
    def pieces(self) -> list[Value]:
        """Its parts, or the numbers of its one point, ratio or remainder."""
        if len(self.values) == 1 and len(self.values[0].parts) > 1:
            return [value_from([number]) for number in self.values[0].quantities]
        return list(self.values)

    def is_given(self, value: Value) -> bool:
        return any(map(value.is_written_as, self.givens))


@lru_cache(maxsize=4096)
def key_of(problem: Exercise) -> Key | None:
    """None where there is no key."""
    question, text = in_symbols(problem.question), in_symbols(problem.answer or "")
    if not text:
        return None
    if choice := choice_of(problem.question, problem.answer or ""):
        return Key(in_symbols(choice.stem), text, choice=choice)
    found = read(text, question)
    values = tuple(value for statement in found for value in statement.results)
    unread = any(None in value.parts for value in values) or any(s.cut_before or s.cut_after for s in found)
    if unread or any(map(_is_prose, re.split("[,;] ", text))):
        return Key(question, text)
    labels = _labels(found)
    return Key(question, text, values, labels if len(labels) == len(values) > 1 else ())


def _is_prose(clause: str) -> bool:
    words = cues.content_words(re.sub(rf"(?<=[\dπ]) ?{UNIT}", "", clause))
    return cues.length_of(words) > (_MOST_WORDS if re.search(r"\d", clause) else 0)


def _labels(parts: tuple[Statement, ...]) -> tuple[str, ...]:
    """The first letter or word of each part that no other part has."""
    names = [[*part.sides[0].letters] if part.signs else cues.content_words(part.clause) for part in parts]
    unique = ([word for word in words if sum(word in other for other in names) == 1] for words in names)
    return tuple(words[0] for words in unique if words)
