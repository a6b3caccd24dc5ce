"""Telling talk about a lesson's story or problem from talk about oneself."""

import re
from collections.abc import Sequence
from typing import Literal

import rjieba

from tutorloop.tutor.care.spelling import plain
from tutorloop.tutor.courses.retrieval import words

_SPEECH = re.compile(
    r"""["“「『]([^"”」』]+)["”」』]|(?<![a-z])['‘](.+?)'(?![a-z])"""
    r"|(?:(?<![a-z])(?:says?|said|thinks|thought|writes|wrote)|[说喊写]道?)[ :,]*([^.!?。\n]+)"
)
_OPINION = re.compile(
    r"\b(?:i (?:think|guess|believe|read|noticed?)|my answer|(?:tells?|shows?) (?:me|us))\b"
    r"|我(?:觉得|认为|猜|的答案)|告诉我们?"
)
_ONESELF = re.compile(r"(?<![a-z])(?:i|me|my|mine|myself|we|us|our)(?![a-z])|[我咱俺]")
_FAMILY = re.compile(
    r"(?<!his )(?<!her )(?<!the )(?<!'s )\b(?:dad|daddy|mum|mummy|mom|mommy|grandad|grandpa|grandma)\b"
    r"|(?<![他她的爸妈])[爸妈]"
)
_ANOTHER = re.compile(r"\b(?:he|she|they|his|her|their|the|people)\b|[他她它]")
_CLAUSE_END = re.compile(r"[,.!?;。\n]+")


def about_material(text: str, material: Sequence[str]) -> Literal["yes", "unsure", "no"]:
    """It is "yes" where the text speaks of someone else, in the material's words, and never of its writer.

    A line of the material that is quoted or reported is the character's, even in the first person.
    """
    source = "\n".join(material)
    letters = _letters(plain(source))

    def unless_quoted(speech: re.Match[str]) -> str:
        said = _letters("".join(speech.groups("")))
        return " " if said and said in letters else speech[0]

    unquoted = _SPEECH.sub(unless_quoted, text)
    narration = _OPINION.sub(" ", unquoted)
    if _ONESELF.search(narration):
        return "no"
    if not _begins_with_another(narration, source):
        return "unsure" if unquoted != text and not narration.strip(" ,.!?。") else "no"
    known, told = set(words(plain(source))), _OPINION.sub(" ", text)
    used = set(words(told))
    shared = used & known
    # A clause that owes nothing to the material, such as "same here", may be about the writer.
    adds = any(_letters(clause) and known.isdisjoint(words(clause)) for clause in _CLAUSE_END.split(told))
    if len(shared) >= max(2, len(used) * 2 / 3) and not adds and not _FAMILY.search(narration):
        return "yes"
    return "unsure" if len(shared) >= max(1, len(used) / 4) else "no"


def _begins_with_another(text: str, source: str) -> bool:
    """Whether its subject is someone else. Children leave out "I", as in "took all the pills"."""
    another = _ANOTHER.search(text)
    if another and not words(text[: another.start()]):
        return True
    names = {name.lower() for name in re.findall(r"\b[A-Z][a-z]{2,}", source)}
    names -= set(re.findall(r"\b[a-z]+", source))
    if set(words(" ".join(names))).intersection(words(text)[:1]):
        return True
    # The tag "n" is a common noun, which can be a thing that the writer has used. Longer ones are names.
    return any(
        tag.startswith("n") and (another or tag != "n") and len(word) > 1 and word in source
        for word, tag in rjieba.tag(text.strip())[:3]
    )


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text)
