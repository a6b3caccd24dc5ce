"""Who takes part in a dialogue, as a row's speaker and its other columns or keys tell."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from tutorloop.importers.own.vocabulary import folded
from tutorloop.importers.privacy.consent import (
    Answer,
    Senses,
    concerns_consent,
    consent_in,
    may_refuse,
    refusal_in,
    speaks_of_consent,
)
from tutorloop.importers.privacy.lexicon import is_chinese
from tutorloop.records import UserError

_COLUMN = re.compile(
    r"(?:(?P<student>student|pupil|learner|child|kid|tutee|学生|學生|学员|孩子)"
    r"|(?P<adult>teacher|tutor|parent|guardian|mother|father|家长|监护人|班主任|教师|老师)"
    r"|user|speaker|sender|author|participant|account|用户)?s?"
    r"(?:(?P<given>firstname|givenname|forename)|(?P<family>lastname|familyname|surname)"
    r"|(?P<name>(?:full|display|nick|real|preferred)?name|姓名|名字?|昵称)"
    r"|(?P<id>(?<=.)(?:id|no|number|code|ref|编号)|uid|email|login|username|账号|邮箱))?"
)
_CONTAINERS = {"meta", "metadata", "info", "extra", "extrainfo", "context", "data", "labels", "profile"}


@dataclass(frozen=True, slots=True)
class Participant:
    """It is read for consent and for masking, and is never stored."""

    role: str | None
    """None for someone who is neither the tutor nor a student."""
    names: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    consent: Answer | None = None
    notes: tuple[str, ...] = ()
    """Other words beside the dialogue, such as its heading, which may say whose it is."""


def participants_in(
    row: Mapping[str, str], speaker: str, role: str | None, senses: Senses
) -> tuple[Participant, ...]:
    """The column "Student name" is the student's on any row, whereas "User id" is the speaker's."""
    cells: dict[str, dict[str, list[str]]] = {"speaker": {"name": [speaker]}, "student": {}, "adult": {}}
    notes = []
    for header, cell in row.items():
        if cell and (column := column_of(header)):
            whose = "speaker" if column[0] == role else column[0]
            cells[whose].setdefault(column[1], []).append(cell)
        elif cell and len(cell) <= 60 and not any(map(str.isdigit, cell)):
            notes.append(cell)
    consent = refusal_in(speaker) or consent_in(row, senses)
    found = [replace(_participant(role, cells["speaker"]), consent=consent, notes=tuple(notes))]
    if cells["student"]:
        found.append(replace(_participant("student", cells["student"]), consent=consent))
    return (*found, *(Participant(None, (name,)) for name in cells["adult"].get("name", ())))


@lru_cache(maxsize=4096)
def column_of(header: str) -> tuple[str, str] | None:
    """Whose the column is (speaker, student or adult), and what it holds (name, given, family or id)."""
    if folded(header) in ("upn", "学号", "学籍号", "學號"):
        return "student", "id"
    found = _COLUMN.fullmatch(folded(header)) if len(folded(header)) > 1 else None
    if not found:
        return None
    whose = next((group for group in ("student", "adult") if found[group]), "speaker")
    return whose, next((group for group in ("given", "family", "id") if found[group]), "name")


def as_row(keys: Mapping[str, Any], senses: Senses) -> dict[str, str]:
    """Nested JSON as cells by header: {"meta": {"student": {"id": 7}}} has the header "student id"."""
    cells = []
    for path, value in _leaves(keys, ()):
        first = next((at for at, key in enumerate(path) if concerns_consent(key, senses)), 0)
        words = [*(key for key in path[first:-1] if folded(key) not in _CONTAINERS), path[-1]]
        cells.append((" ".join(filter(None, words)), "" if value is None else str(value).strip()))
    return by_header(cells)


def by_header(cells: Iterable[tuple[str, str]]) -> dict[str, str]:
    """A repeated header with another value gains a space, so that no name or answer is lost."""
    row: dict[str, str] = {}
    for header, cell in cells:
        if column_of(header) or concerns_consent(header) or may_refuse(row.get(header, "")):
            while row.get(header, cell) != cell:
                header += " "
        row[header] = cell
    return row


def says_no(keys: object) -> bool:
    """For rows that are not a user's own logs, where a key that is not understood is someone else's."""
    if not isinstance(keys, dict):
        return False
    for header, cell in as_row(keys, {}).items():
        try:
            if speaks_of_consent(header) and consent_in({header: cell}) == "no":
                return True
        except UserError:
            continue
    return False


def _leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, dict | list) and len(path) < 8:
        for key, item in value.items() if isinstance(value, dict) else (("", item) for item in value):
            yield from _leaves(item, (*path, str(key)))
        if path and not value:
            yield path, None
    else:
        yield path, value


def _participant(role: str | None, cells: Mapping[str, list[str]]) -> Participant:
    given, family = (" ".join(cells.get(part, ())) for part in ("given", "family"))
    joined = family + given if is_chinese(family + given) else f"{given} {family}".strip()
    names = filter(None, [*cells.get("name", ()), joined])
    return Participant(role, tuple(dict.fromkeys(names)), tuple(cells.get("id", ())))
