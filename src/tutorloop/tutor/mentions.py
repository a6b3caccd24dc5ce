"""Which words refer to one person, and not to a story's character, a namesake or an ordinary thing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, get_args

from tutorloop.importers import Report
from tutorloop.importers.privacy.lexicon import english_count, is_chinese
from tutorloop.importers.privacy.people import Person, is_a_code, person_named
from tutorloop.importers.privacy.pseudonyms import Form, Mention, Names, pseudonym_key
from tutorloop.importers.privacy.senses import is_plainly_a_person
from tutorloop.importers.text import TITLES
from tutorloop.tutor.alerting import material_of
from tutorloop.tutor.lesson import Lesson
from tutorloop.tutor.namesakes import Identity
from tutorloop.tutor.store.people import Account

Told = Literal["not", "perhaps", "surely"]
"""Whether a writer has spoken of the person. `perhaps` is a spelling that may be a word or someone else."""

_Author = Literal["learner", "tutor", "question"]

_NEXT_NAME = re.compile(r" ([A-Z][a-z]+)\b")
_LAST_NAME = re.compile(r"\b([A-Z][a-z]+) $")
_TITLE = re.compile(rf"\b(?:{TITLES})\.? $")
_COMMON_SURNAMES = tuple("王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁宋唐许韩冯邓曹彭")
_NO_NAME = 100_000  # In the English dictionary, "ask" and "please" have higher counts, and "brown" a lower.


def people_of(accounts: Iterable[Account]) -> list[Person]:
    """The class or id that tells a namesake apart is no part of a name."""
    names = {
        account.name: Identity(account.name, account.school_id, account.class_name).bare_name
        for account in accounts
    }
    return [
        replace(person_named("the name", bare), written=written)
        for written, bare in names.items()
        if not is_a_code(bare)
    ]


class Mentions:
    """The mentions of one account's name. A spelling that another account shares is left to that account."""

    def __init__(self, account: Account, others: Sequence[Account]) -> None:
        self._written, self._is_teacher = account.name, account.role == "teacher"
        people, key = _with_roles([account]), pseudonym_key()
        self._has_surname = any(person.given and person.family for person in people)
        self._own = Names(people, key, Report())
        self._everyone = Names([*people, *_with_roles(others)], key, Report())

    def masked(self, text: str, characters: set[Form], told: Told | None = None) -> str:
        """`characters` stay. Unless the person was surely `told` of, so does all but a distinctive name.

        With no `told`, the text stands alone, and must itself show that a person is meant.
        """
        if (told or self.told_in(text, characters)) == "surely":
            mentions = self._found(text, characters)
        else:
            mentions = list(filter(_is_distinctive, self._found(text, characters)))
        for found in reversed(mentions):
            text = text[: found.start] + found.pseudonym + text[found.end :]
        return text

    def told_in(self, text: str, characters: set[Form]) -> Told:
        mentions = self._found(text, characters)
        if any(
            is_plainly_a_person(text, mention.start, mention.end, mention.kind, mention.sense)
            for mention in mentions
        ):
            return "surely"
        return "perhaps" if mentions else "not"

    def characters(self, story: Iterable[str]) -> set[Form]:
        """The spellings of the name that a story uses, and their parts."""
        return {part for text in story for found in self._own.mentions(text) for part in _parts(found.form)}

    def cast_of(self, lesson: Lesson, told: Told) -> tuple[set[Form], Told]:
        """A lesson's characters, and whether its learner has now told the tutor of this person.

        The model is given nobody's name. So a name that it uses before it is `told` is one that it made up.
        """
        keys = (check.answer for check in lesson.task.checks) if lesson.task else ()
        characters = self.characters([*material_of(lesson), *keys])
        for author, text in _in_order(lesson):
            if author == "learner":
                told = max(told, self.told_in(text, characters), key=get_args(Told).index)
            elif author == "question" and told != "surely":
                characters |= self.characters([text])
            elif told == "not":
                made_up = (mention for mention in self._found(text, set()) if mention.sense != "addressed")
                characters |= {found.form for found in made_up if not _is_distinctive(found)}
        return characters, told

    def shares_a_characters_name(self, lesson: Lesson, characters: set[Form]) -> bool:
        """Whether the learner speaks of a character as of someone they know: "Tom sits next to me"."""
        said = (text for author, text in _in_order(lesson) if author == "learner")
        mentions = (found for text in said for found in self._found(text, set()))
        return any(found.sense == "addressed" and found.form in characters for found in mentions)

    def _found(self, text: str, characters: set[Form]) -> list[Mention]:
        if not any(self._own.spelled(text)):  # Most texts end here, before everyone's names are weighed.
            return []
        mentions = self._everyone.mentions(text)
        return [found for found in mentions if found.form not in characters and self._is_theirs(found, text)]

    def _is_theirs(self, found: Mention, text: str) -> bool:
        word = text[found.start : found.end]
        if found.owners != {self._written}:  # Only a remark, as in "Bo Li (7B)", tells namesakes apart.
            has_remark = word != self._written and text.startswith(self._written, found.start)
            return has_remark and found.sure and self._written in found.owners
        if is_chinese(word):
            # 李小明 is not 王小明.
            return not (found.kind == "given" and text.endswith(_COMMON_SURNAMES, 0, found.start))
        return not (self._has_surname and word.istitle() and self._is_in_another_name(found, text))

    def _is_in_another_name(self, found: Mention, text: str) -> bool:
        """Tom Sawyer, Anna Baker and Mrs Baker are not the pupil Tom Baker."""
        before, beside = text[: found.start], None
        if found.kind == "given":
            beside = _NEXT_NAME.match(text, found.end)
        elif found.kind == "family":
            if _TITLE.search(before):
                return not self._is_teacher
            beside = _LAST_NAME.search(before)
        return (
            beside is not None
            and english_count(beside[1]) < _NO_NAME
            and not any(self._own.spelled(beside[1]))
        )


def _with_roles(accounts: Sequence[Account]) -> list[Person]:
    """So that 李老师 is no pupil called 李."""
    roles = {account.name: "tutor" if account.role == "teacher" else "student" for account in accounts}
    return [replace(person, role=roles[person.written]) for person in people_of(accounts)]


def _in_order(lesson: Lesson) -> Iterator[tuple[_Author, str]]:
    """A round's questions are written before its dialogue, and answered after it."""
    yield from (("learner", text) for text in (*lesson.profile.goals, *lesson.profile.interests))
    for round_ in lesson.rounds:
        yield from (("question", question.problem.question) for question in round_.questions)
        for turn in round_.dialogue.turns if round_.dialogue else ():
            yield "learner" if turn.role == "student" else "tutor", turn.content
        yield from (("learner", question.response or "") for question in round_.questions)


def _is_distinctive(found: Mention) -> bool:
    """A whole name, but for a Chinese one of two characters. A model may well call a character 李明."""
    is_whole = found.kind == "whole" and found.sense != "doubtful"
    return is_whole and (len(found.form) > 2 or not is_chinese(found.form[0]))


def _parts(form: Form) -> set[Form]:
    return {form[start:end] for end in range(len(form) + 1) for start in range(end)}
