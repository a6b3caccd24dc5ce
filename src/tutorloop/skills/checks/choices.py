"""Questions with a closed set of answers: lettered options, yes or no, and a comparison's sign."""

import re
from dataclasses import dataclass

from tutorloop.skills.checks.markup import unmarked
from tutorloop.skills.checks.spoken import in_symbols

_LABEL = re.compile(r"(?<![A-Za-z\d])(?:\(?([A-H]) ?[).、:]|\(?([a-h])\))|(?m:^([a-h])\. )")
_YES_OR_NO = {
    "yes": r"^\W*(?:y(?:es|eah|ep|up)?|true|it is)\b(?! ?n[o'])|(?:^|[, ])(?:是的?|对的?|正确的?|能|可以|[√✓])(?=$|[ ,。!])|\b(?:yes|true)\W*$",
    "no": r"^\W*(?:no(?:pe)?|nah|false|it is ?n[o']?t)\b(?! idea| clue)|(?:^|[, ])(?:不是的?|不对|错误?的?|否|不能|不可以|[×✗])(?=$|[ ,。!])|\b(?:no|false)\W*$",
}
_SIGNS = {
    ">": r">|\b(?:greater|more|bigger|larger) than|大于",
    "<": r"<|\b(?:less|smaller) than|小于",
    "=": r"=|\bequals?\b|等于|相等",
}


@dataclass(frozen=True)
class Choice:
    stem: str
    """The question without its options."""
    right: frozenset[str]
    patterns: dict[str, str]
    """How each option is named, in a text that `in_symbols` has rewritten."""
    texts: dict[str, str]
    """Of lettered options, where the question lists them."""

    def named_in(self, text: str) -> list[tuple[str, str]]:
        """Each option that the text names, and the text with @ in its place."""
        found = (
            (name, match) for name, pattern in self.patterns.items() for match in re.finditer(pattern, text)
        )
        return [(name, f"{text[: match.start()]}@{text[match.end() :]}") for name, match in found]


def choice_of(question: str, answer: str) -> Choice | None:
    stem, texts = _options(unmarked(question))
    key = in_symbols(answer).strip(" .。")
    lettered = re.fullmatch(r"(?:option |选)?\(?([a-h](?:[,、 ]*[a-h])*)(?:[).、: ]+(.*))?", key)
    right = {letter for letter, text in texts.items() if in_symbols(text).strip(" .。") == key}
    if lettered and (
        set(re.findall("[a-h]", lettered[1])) <= texts.keys()
        or re.fullmatch(r"\W*[A-H]\W*", unmarked(answer))
    ):
        if not lettered[2] or lettered[2] in in_symbols(texts.get(lettered[1], "")):
            right = set(re.findall("[a-h]", lettered[1]))
    if right:
        # "A" is also an article, so it counts only where no noun can follow.
        ends = {"a": r"(?! (?!is|was|because|or|and|since|as|i\b|looks|seems)[a-z\d])"}
        run = "[a-h]*" if len(right) > 1 else ""
        patterns = {
            x: rf"(?<![a-z\d'.]){run}{x}{ends.get(x, '')}{run}(?![a-z'])" for x in texts or "abcdefgh"
        }
        return Choice(stem, frozenset(right), patterns, texts)
    for patterns in (_YES_OR_NO, _SIGNS):
        for name, pattern in patterns.items():
            if re.fullmatch(f"(?:{pattern})号?", key):
                return Choice(question, frozenset([name]), patterns, {})
    return None


def _options(question: str) -> tuple[str, dict[str, str]]:
    """The last run of labels that counts up from A."""
    run: list[re.Match[str]] = []
    for label in reversed([*_LABEL.finditer(question)]):
        letter = label[label.lastindex or 0].lower()
        if run and ord(letter) + 1 == ord(run[0][run[0].lastindex or 0].lower()):
            run.insert(0, label)
            if letter == "a":
                ends = [*(found.start() for found in run[1:]), len(question)]
                texts = (
                    question[found.end() : end].strip(" \n,;") for found, end in zip(run, ends, strict=True)
                )
                return question[: label.start()], dict(zip("abcdefgh", texts, strict=False))
        elif len(run) < 2:
            run = [label]
    return question, {}
