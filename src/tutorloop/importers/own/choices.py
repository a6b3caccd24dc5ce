"""The options of a multiple-choice problem, and the key that names one of them."""

import ast
import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from string import ascii_uppercase as LETTERS
from typing import Self

from tutorloop.importers.own.vocabulary import without_point
from tutorloop.importers.report import quoted
from tutorloop.records import UserError

_SEPARATORS = ("\n", ";", "；", "|", "，", ", ", "、", " / ", ",")
_LETTER_KEY = re.compile(
    r"(?:option|choice|answer|选项|答案|故?选)?[:\s]*[(\[【]?([a-z])"
    r"(?:[.、:)\]】。]\s*(.*)|\s+(?:- )?(.+)|选?项)?",
    re.I,
)
_LETTERS_KEY = re.compile(r"[A-Z](?:(?:[\s,;、|&和]|and)*[A-Z])+|[a-z](?:\s*[,;、]\s*[a-z])+")
_NUMBER_KEY = re.compile(r"(?:option|choice|选项)?[\s_]*(\d{1,2})", re.I)


@dataclass(frozen=True)
class Choices:
    texts: tuple[str, ...] = ()
    first_number: int | None = None
    """The first option's label, where the bank numbers its options."""

    @classmethod
    def labelled(cls, options: Mapping[str, str]) -> Self:
        """From labels (A, B, C or 1, 2, 3) and texts. The last ones may be empty."""
        labels = sorted(options, key=lambda label: (len(label), label))
        first = int(labels[0]) if labels and labels[0] in ("0", "1") else None
        while labels and not options[labels[-1]]:
            labels.pop()
        expected = LETTERS if first is None else [str(first + at) for at in range(len(LETTERS))]
        if len(labels) > len(LETTERS):
            raise UserError(f"it has {len(labels)} options; give at most {len(LETTERS)}")
        for label in expected[: len(labels)]:
            if not options.get(label):
                raise UserError(f"option {label} is missing; fill the options in order, with no gap")
        if len(labels) == 1:
            raise UserError("it has only one option; give two or more, or none")
        texts = [" ".join(options[label].split()) for label in labels]
        # Teachers often type the letter into its own column too.
        typed = [re.match(_label(letter), text) for letter, text in zip(LETTERS, texts, strict=False)]
        if all(found and found.end() < len(found.string) for found in typed):
            texts = [found.string[found.end() :] for found in typed if found]
        return cls(tuple(texts), first)

    @classmethod
    def listed(cls, options: Sequence[str]) -> Self:
        if len(options) > len(LETTERS):
            raise UserError(f"it has {len(options)} options; give at most {len(LETTERS)}")
        return cls.labelled(dict(zip(LETTERS, options, strict=False)))

    @classmethod
    def in_one_cell(cls, cell: str) -> Self:
        if parts := _after_labels(cell, LETTERS):
            return cls.listed(parts)
        if parts := _after_labels(cell, "123456789"):
            return cls.labelled({str(number): part for number, part in enumerate(parts, 1)})
        # pandas writes a list into a cell as Python does.
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if isinstance(items := ast.literal_eval(cell), list):
                return cls.listed([str(item).strip() for item in items])
            if isinstance(items, dict):
                return cls.labelled({str(label).upper(): str(item).strip() for label, item in items.items()})
        for separator in _SEPARATORS:
            parts = [part.strip() for part in cell.rstrip(";；").split(separator)]
            parts = [part for part in parts if part or separator != "\n"]
            splits_a_number = separator == "," and re.search(r"\d,\d{3}(?!\d)", cell)
            if len(parts) > 1 and all(map(_is_whole, parts)) and not splits_a_number:
                return cls.listed(parts)
        raise UserError(
            f"the options {quoted(cell)} cannot be told apart; write them as A. … B. …, or one a line"
        )

    def under(self, question: str) -> str:
        lines = (f"{letter}. {text}" for letter, text in zip(LETTERS, self.texts, strict=False))
        return "\n".join([question, *lines])

    def with_text(self, key: str) -> list[int]:
        return [at for at, text in enumerate(self.texts) if _comparable(text) == _comparable(key)]

    def checked_key(self, key: str, first_number: int | None) -> str:
        """A letter or an option's text. `first_number` is given where the bank's keys count the options."""
        letters = LETTERS[: len(self.texts)]
        if first_number is not None and (number := key_number(key)) is not None:
            return letters[number - first_number]
        plain = unicodedata.normalize("NFKC", key)
        if len(plain) == 1 and plain in letters:
            return plain
        if matching := self.with_text(key):
            # The "a" of "an, a, the" must not be taken for option A.
            return letters[matching[0]] if len(plain) == 1 and plain.upper() in letters else key
        if _LETTERS_KEY.fullmatch(plain) and {*re.findall("[A-Z]", plain.replace("and", "").upper())} <= {
            *letters
        }:
            return key
        if (found := _LETTER_KEY.fullmatch(plain)) and (letter := found[1].upper()) in letters:
            text = found[2] or found[3]
            if not text or letters.index(letter) in self.with_text(text):
                return letter
        raise UserError(
            f"the key {quoted(key)} is none of the options A to {letters[-1]}; "
            "write the right option's letter as the key"
        )


def key_number(key: str) -> int | None:
    """The number in a key that may count the options."""
    found = _NUMBER_KEY.fullmatch(without_point(unicodedata.normalize("NFKC", key)))
    return int(found[1]) if found else None


def numberings(problems: Sequence[tuple[Choices, str]], called_an_index: bool) -> set[int | None]:
    """The ways to read a bank's keys that are numbers, given each problem's options and key.

    0 and 1 count the options from that number, and None reads a key as an option's text. One row cannot
    tell these apart, so a reading must fit every row.
    """
    numbered = [(choices, key, n) for choices, key in problems if (n := key_number(key)) is not None]
    starts = {
        start for start in (0, 1) if all(0 <= n - start < len(choices.texts) for choices, _, n in numbered)
    }
    labelled = starts & {choices.first_number for choices, _, _ in numbered}
    unexplained = sum(not choices.with_text(key) for choices, key, _ in numbered)
    if not numbered or not starts:
        return {None}
    if called_an_index:
        return {*(labelled or starts)}
    if not unexplained:
        return {None, *labelled}
    # One number that fits no option's text may be a slip, and says nothing about how the bank counts.
    is_a_habit = len(numbered) == len(problems) and unexplained > 1
    return {*(labelled or starts)} if labelled or is_a_habit else {None, *starts}


def resolved_key(key: str, choices: Choices, readings: set[int | None]) -> str:
    """The key, if all of the bank's `numberings` agree on the option that it names."""
    number = key_number(key)
    if number is None or len(readings) == 1:
        return choices.checked_key(key, next(iter(readings)))
    meant = {tuple(choices.with_text(key)) if start is None else (number - start,) for start in readings}
    if len(meant) > 1:
        raise UserError(
            f"the key {quoted(key)} may be an option's text, or its number counted from 0 or from 1; "
            "write the right option's letter as the key"
        )
    return key


def _label(label: str) -> str:
    """A., (a), A、, A: or 1), but not the start of 1.5, 1:2 or a:b."""
    mark = r"(?:[)）、]|[.．](?!\d))" if label.isdigit() else r"(?:[.．、)）\]]|(?-i:(?<![a-z]))[:：])"
    wide = chr(ord(label) + 0xFEE0)
    return rf"(?i:[(（\[]?[{label}{wide}]\s?{mark})\s*"


def _after_labels(cell: str, labels: str) -> list[str]:
    """The texts of "A. 4  B. 7", or none if the cell does not start with the first label."""
    found, parts = re.match(_label(labels[0]), cell), []
    for label in labels[1:]:
        if not found:
            break
        start, name = found.end(), _label(label)
        # A label in running text, such as "point B.", counts only if none starts a line.
        found = re.compile(rf"\n\s*{name}").search(cell, start) or re.compile(
            rf"(?<![A-Za-z(（]){name}" if label.isalpha() else rf"\s{name}"
        ).search(cell, start + 1)
        parts.append(cell[start : found.start() if found else None].strip(" \t\n,;，；\u3000"))
    if found:
        parts.append(cell[found.end() :])
    if all(part.endswith("|") for part in parts[:-1]) and not cell.endswith("|"):
        parts = [part.removesuffix("|").strip() for part in parts]
    return parts if len(parts) > 1 else []


def _is_whole(part: str) -> bool:
    """Not the half of a pair of coordinates."""
    return bool(part) and sum(map(part.count, "([{（")) == sum(map(part.count, ")]}）"))


def _comparable(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).casefold().replace("−", "-")
    return without_point(re.sub(r"\\[()]|\$|(?<!\d)\s+|\s+(?!\d)", "", plain).rstrip(".。"))
