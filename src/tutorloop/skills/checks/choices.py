"""Questions with a closed set of answers: lettered options, yes or no, and a comparison's sign."""

import re
from dataclasses import dataclass

from tutorloop.records import Exercise
from tutorloop.skills.checks.markup import unmarked
from tutorloop.skills.checks.spoken import in_symbols

_LETTERS = "abcdefghij"
_LABEL = r"(?:(?<![A-Za-z\d])\(?(?:{0} ?[).、:]|{1}\))|(?<![^\n]){1}\. )"
_PLACES = ("first|第[1一]", "second|第[2二]", "third|第[3三]", "fourth|第[4四]")
# A yes or a no opens the text, or is a clause of its own.
_OPENING = r"^\W*(?:{0})(?![a-z'])(?! idea| clue| not)|(?<![^, ])(?:{0}|{1})(?=[,.。!]|$)|^\W*(?:{1}) "
YES_OR_NO = {
    "yes": _OPENING.format("yes|yeah|yep|yup|true", "it is|(?:是|对|正确|能|可以|会|有)的?|没错|[√✓✔✅]"),
    "no": _OPENING.format(
        "no|nope|nah|false|not true", "it is ?n[o']?t|(?:不[是对能]|不可以|没有|错误?|否)的?|[×✗✘❌]"
    ),
}
SIGNS = {
    ">": r">|\b(?:greater|more|bigger|larger) than|大于号?",
    "<": r"<|\b(?:less|smaller) than|小于号?",
    "=": r"=|\bequals?\b|等于号?|等号|相等",
}


@dataclass(frozen=True)
class Choice:
    stem: str
    """The question without its options."""
    right: set[str]
    patterns: dict[str, str]
    """How each option is named, in a text that `in_symbols` has rewritten."""
    options: dict[str, Exercise]
    """Each lettered option as if it were the key, where the question lists them."""

    def named_in(self, text: str) -> list[tuple[str, str]]:
        """Each option that the text names, and the text with @ in its place."""
        found = ((name, match) for name, how in self.patterns.items() for match in re.finditer(how, text))
        return [(name, f"{text[: at.start()][-80:]}@{text[at.end() :][:80]}") for name, at in found]


def choice_of(question: str, answer: str) -> Choice | None:
    (stem, texts), key = _options(unmarked(question)), in_symbols(answer).strip(" .。")
    right = {letter for letter, text in texts.items() if text.strip(" .。") == key}
    lettered = re.fullmatch(r"(?:option |选)?\(?([a-j](?:[,、 ]*[a-j])*)(?:[).、: ]+(.*))?", key)
    if (
        lettered
        and (texts or re.fullmatch(r"\W*[A-H]\W*", answer))
        and (lettered[2] or "") in texts.get(lettered[1], "")
    ):
        right = set(lettered[1]) & set(_LETTERS)
    if right:
        options = {
            name: Exercise(question=stem.strip() or "?", answer=text) for name, text in texts.items() if text
        }
        names = sorted({*texts, *right, *_LETTERS[: 5 if texts else 8]})
        return Choice(stem, right, {name: _naming(name, len(right) > 1) for name in names}, options)
    for patterns in (YES_OR_NO, SIGNS):
        if right := {name for name, pattern in patterns.items() if re.fullmatch(pattern, key)}:
            return Choice(question, right, patterns, {})
    return None


def _naming(letter: str, among_others: bool) -> str:
    # "A" and "I" are also words, so they count only where no sentence goes on from them.
    end = r"(?! (?!is\b|was|because|or\b|and\b|since|as\b|i\b|with\b|to\b|looks|seems)[a-z\d])" * (
        letter in "ai"
    )
    others, place = "[a-h]*" * among_others, dict(zip(_LETTERS, _PLACES, strict=False)).get(letter, "$^")
    return (
        rf"(?<![a-z\d'.]){others}{letter}{end}{others}(?![a-z'])|(?:{place})(?: one| option| choice|个(?!数))"
    )


def _options(question: str) -> tuple[str, dict[str, str]]:
    """The last run of labels that counts up from A. What follows each label is in symbols."""
    for first in reversed([*re.finditer(_LABEL.format("A", "a"), question)]):
        rest, texts = question[first.end() :], []
        for letter in _LETTERS[1:]:
            text, *later = re.split(_LABEL.format(letter.upper(), letter), rest, maxsplit=1)
            texts.append(in_symbols(text.strip(" \n,;")))
            if not later:
                break
            rest = later[0]
        if len(texts) > 1:
            return question[: first.start()], dict(zip(_LETTERS, texts, strict=False))
    return question, {}
