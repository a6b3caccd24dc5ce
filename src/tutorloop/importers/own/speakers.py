"""Who is the tutor, and who the student."""

import re

from tutorloop.importers.options import Options, pairs
from tutorloop.importers.own.vocabulary import ROLES, folded
from tutorloop.importers.privacy.lexicon import spelling
from tutorloop.importers.privacy.people import Person
from tutorloop.importers.report import listed
from tutorloop.importers.text import TITLES
from tutorloop.records import UserError

MOST_UNKNOWN = 9
"""Reading stops at this many speakers of no known role."""

_NUMBERED = re.compile(r"(.+?)(?:[\s_#-]*\d+|[\s_-]+[A-Z]|(?<=[^\x00-\x7f])[A-Z甲乙丙丁一二三四五六七八九])")
_BRACKETED = re.compile(r"(.+?)\s*[(（\[【](.+)[)）\]】]")
_TITLED = {
    "tutor": re.compile(rf"(?:{TITLES}|Teacher|Tutor)\.? [A-Z][\w'-]*|\w{{1,3}}(?:老师|老師)"),
    "student": re.compile(r"(?:Student|Pupil) [A-Z][\w'-]*|\w{1,3}(?:同学|同學)"),
}
# Ordinary sentences end in these titles too: "请问老师：", "有位同学：".
_NOT_A_NAME = re.compile(r"[问诉给跟对位个些的请谢]")
_LONGEST = 60


class Speakers:
    """A speaker's role is "tutor", "student", "skip", or "text" for a label that is nobody."""

    def __init__(self, options: Options, people: list[Person]) -> None:
        given = pairs("role", options.role, ("tutor", "student", "teacher", "skip", "text"))
        self._given = {folded(name): ROLES.get(role, role) for name, role in given.items()}
        self.others = self._given.pop("*", None)
        self._roster: dict[str, set[str | None]] = {}
        for person in people:
            for name in (person.name, person.given, *person.aliases):
                self._roster.setdefault(spelling(name), set()).add(person.role)
        self._roster.pop("", None)
        self._known: dict[str, str | None] = {}

    def role(self, speaker: str) -> str | None:
        """Without the user's word for everyone else, which is `others`."""
        if speaker not in self._known:
            if len(self._known) > 100_000:  # A transcript offers every phrase that precedes a colon.
                self._known.clear()
            self._known[speaker] = self._role(speaker)
        return self._known[speaker]

    def is_on_roster(self, speaker: str) -> bool:
        return spelling(speaker) in self._roster

    def _role(self, speaker: str) -> str | None:
        if role := self._given.get(folded(speaker)):
            return role
        if len(speaker) > _LONGEST:
            return None
        roles = self._roster.get(spelling(speaker), set())
        if len(roles) == 1 and None not in roles:
            return next(iter(roles))
        if role := _role_word(speaker):
            return role
        if bracketed := _BRACKETED.fullmatch(speaker):
            return self._role(bracketed[1]) or _role_word(bracketed[2])
        if not _NOT_A_NAME.search(speaker):
            return next((role for role, title in _TITLED.items() if title.fullmatch(speaker)), None)
        return None


def without_remark(speaker: str) -> str:
    bracketed = _BRACKETED.fullmatch(speaker[:_LONGEST])
    return bracketed[1] if bracketed else speaker


def _role_word(speaker: str) -> str | None:
    numbered = _NUMBERED.fullmatch(speaker[:_LONGEST])
    return ROLES.get(folded(speaker)) or (ROLES.get(folded(numbered[1])) if numbered else None)


def unknown_speakers(place: str, first_lines: dict[str, int], more: str = "") -> UserError:
    return UserError(
        f"{place} {min(first_lines.values())}: is {listed(first_lines)} a tutor or a student? Say so with "
        f"--role 'NAME=tutor' and --role '*=student', or with a role column in the --roster{more}"
    )
