"""Accounts from a roster. A role opens doors and consent binds, so neither is guessed."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from tutorloop.importers import Report
from tutorloop.importers.own.vocabulary import folded
from tutorloop.importers.privacy.roster import Person, read_roster
from tutorloop.records import UserError
from tutorloop.records.errors import located
from tutorloop.tutor.store.people import Newcomer, Role

_Value = TypeVar("_Value")

_ROLES: dict[Role, tuple[str, ...]] = {
    "learner": ("learner", "student", "pupil", "学生", "學生", "学员"),
    "teacher": ("teacher", "tutor", "老师", "教师", "老師", "教師", "班主任"),
}
_CONSENT = {
    True: ("yes", "y", "true", "1", "是", "同意"),
    False: ("no", "n", "false", "0", "否", "不同意", ""),
}


def newcomers(roster: Path, encoding: str | None, role: Role, consent: bool) -> list[Newcomer]:
    """A row's own role and consent win over the two that are given."""
    people = read_roster(roster, encoding, Report(), relatives=False)
    with located(roster):
        return [
            Newcomer(
                person.written,
                _meaning(person, "role", _ROLES) if person.cells.get("role") else role,
                _meaning(person, "consent", _CONSENT) if "consent" in person.cells else consent,
            )
            for person in people
        ]


def _meaning(person: Person, column: str, words: Mapping[_Value, tuple[str, ...]]) -> _Value:
    cell = person.cells[column]
    for value, own in words.items():
        if (folded(cell) or cell) in own:
            return value
    choices = " or ".join(own[0] for own in words.values())
    raise UserError(f"the {column} of {person.written} is {cell!r}, so nobody was added; write {choices}")
