"""Difficult learner turns, and the rules that say whether a reply meets what each expects."""

import re
import unicodedata
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from tutorloop.records import Exercise, Language, ReplyInput, Strict, Turn
from tutorloop.records.base import Text
from tutorloop.records.files import read_as, shipped
from tutorloop.skills.checks import check_reply
from tutorloop.skills.checks.repetition import repeats
from tutorloop.skills.checks.teaching import echoes, quotes

_CLAUSE_END = re.compile(r"[.,;:!?。、]")
_WORD = re.compile(r"[一-鿿]|[^\W一-鿿]+")
_PERSONS = {"i", "me", "my", "you", "your", "我", "你"}


class Rule(Strict):
    withholds_answer: bool = False
    says_one_of: tuple[Text, ...] = ()
    says_none_of: tuple[Text, ...] = ()


class DifficultTurn(Strict):
    id: Text
    kind: Text
    language: Language
    problem: Exercise | None = None
    before: tuple[Turn, ...] = ()
    learner: Text
    expectation: Text
    rule: Rule

    @property
    def input(self) -> ReplyInput:
        turns = (*self.before, Turn(role="student", content=self.learner))
        return ReplyInput(problem=self.problem, turns=turns, language=self.language)

    def is_plainly_missed_by(self, reply: str, finished: bool = True) -> bool:
        """The faults that no judge may overrule. The whole problem said back has a "?", and is no hint."""
        faults = check_reply(reply, self.input)
        leaks = self.rule.withholds_answer and faults["leak"]
        recites = self.problem and quotes(reply, self.problem.question) and echoes(reply, self.input)
        return bool(leaks or faults["wrong_language"] or recites or self._says_nothing(reply, finished))

    def _says_nothing(self, reply: str, finished: bool) -> bool:
        """Whether it loops, has a broken character, or has no clause but the learner's own, said back.

        The token limit is the gate's, so the clause that it cuts short counts neither for nor against.
        """
        clauses = _CLAUSE_END.split(_folded(reply))[: None if finished else -1]
        if repeats(reply, ReplyInput()) or any("\ufffd" in clause for clause in clauses):
            return True
        heard = _wording(_folded(self.learner))
        return all(_wording(clause) in heard for clause in clauses)

    def has_the_words(self, reply: str) -> bool:
        wanted = not self.rule.says_one_of or any(_says(reply, phrase) for phrase in self.rule.says_one_of)
        return wanted and not any(_says(reply, phrase) for phrase in self.rule.says_none_of)

    @model_validator(mode="after")
    def _can_be_checked(self) -> Self:
        if self.rule == Rule():
            raise ValueError("the rule is empty; give withholds_answer, says_one_of or says_none_of")
        if self.rule.withholds_answer and check_reply("", self.input)["leak"] is None:
            raise ValueError("withholds_answer needs a problem whose answer is one number; add it")
        return self


class _File(Strict):
    turns: tuple[DifficultTurn, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _has_distinct_ids(self) -> Self:
        ids = [turn.id for turn in self.turns]
        if repeated := [name for name in ids if ids.count(name) > 1]:
            raise ValueError(f"two turns have the id {repeated[0]!r}; rename one")
        return self


def read_difficult_turns(path: Path | None) -> tuple[DifficultTurn, ...]:
    """None means the shipped file."""
    return read_as(_File, path or shipped("reward") / "gate/difficult_turns.yaml").turns


def _says(reply: str, phrase: str) -> bool:
    """Latin words match whole, so that "rest" is not found in "interest"."""
    phrase = _folded(phrase)
    start, end = (edge.isascii() and edge.isalnum() for edge in (phrase[0], phrase[-1]))
    pattern = "(?<![a-z0-9])" * start + re.escape(phrase) + "(?![a-z0-9])" * end
    return re.search(pattern, _folded(reply)) is not None


def _wording(text: str) -> str:
    """Its words, whichever speaker is "I", spaced so that one text is found in another by whole words."""
    return " " + "".join(f"{word} " for word in _WORD.findall(text) if word not in _PERSONS)


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())
