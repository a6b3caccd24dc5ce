"""The rows of a roster, for enrolment. A role opens doors and consent binds, so neither is guessed."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tutorloop.importers import Report
from tutorloop.importers.own.vocabulary import NO_VALUE, folded, without_point
from tutorloop.importers.privacy.consent import Answer
from tutorloop.importers.privacy.people import Person
from tutorloop.importers.privacy.roster import read_roster
from tutorloop.records import UserError
from tutorloop.records.errors import located
from tutorloop.tutor.store.people import Role, checked_name

_ROLES: dict[Role, tuple[str, ...]] = {
    "learner": ("learner", "student", "pupil", "学生", "學生", "学员"),
    "teacher": ("teacher", "tutor", "老师", "教师", "老師", "教師", "班主任"),
}
# Folded headers, the surest first. A row's number (No., 序号) is no id: it changes when a row is put in.
_ID_HEADERS = (
    "(?:student|pupil|learner|child|school|admission|enroll?ment|staff|sis|mis)(?:id|no|number|code)"
    "|adno|[学學]生?[号號]|学生(?:id|编号)|工号",
    "upn|uln|(?:全国)?学籍号",
    "id|uid|userid|idno|idnumber|编号|編號",
    "(?:roll|seat|register)(?:no|number)|座位?[号號]|班内学号",
)
_CLASS_HEADERS = (
    "class(?:name|code|id|group|no|number)?|(?:所在|行政)?班[级級别別号號]?(?:名称)?|年级班级",
    "form|formgroup|formclass|homeroom|reg|reggroup|registrationgroup|tutorgroup",
    "section|group",
)
_YEAR_HEADERS = ("year(?:group|level)?|ncyear|grade(?:level)?|年[级級]",)
_REMARK = re.compile(r"[(（].*[)）]")
_SPOILT = re.compile(r"\d[.,]\d+E\+\d+|#+|#[A-Z/0]+[!?]", re.IGNORECASE)
_THOUSANDS = re.compile(r"\d{1,3}([,. ])\d{3}(?:\1\d{3})*")
_LONGEST_MARK = 30


@dataclass(frozen=True)
class Row:
    """Somebody to enrol."""

    name: str
    role: Role
    consent: Answer | None = None
    """None where the roster has no say."""
    school_id: str = ""
    class_name: str = ""


def roster_rows(roster: Path, encoding: str | None, role: Role, class_name: str = "") -> list[Row]:
    """A row's own role and class win over the two that are given."""
    rows = []
    for person in read_roster(roster, encoding, Report(), relatives=False):
        with located(person.where):
            marks = _school_id(person), _class(person) or class_name
            rows.append(Row(checked_name(person.written), _role(person) or role, person.consent, *marks))
    return rows


def _role(person: Person) -> Role | None:
    if not (cell := person.cells.get("role")):
        return None
    for role, words in _ROLES.items():
        if folded(cell) in words:
            return role
    raise UserError(
        f"the role of {person.written} is {cell!r}, so nobody was added; write learner or teacher"
    )


def _school_id(person: Person) -> str:
    if _SPOILT.fullmatch(school_id := _cell(person.columns, _ID_HEADERS)):
        raise UserError(
            f"the id of {person.written} is {school_id}, which a spreadsheet has spoilt; "
            "format that column as text, and enter the ids again"
        )
    return re.sub(r"\D", "", school_id) if _THOUSANDS.fullmatch(school_id) else school_id


def _class(person: Person) -> str:
    """Every year may have a class 1 or A, so the year is part of such a name."""
    year, class_name = _cell(person.columns, _YEAR_HEADERS), _cell(person.columns, _CLASS_HEADERS)
    number = re.sub(r"^(?:year|grade|y)|年[级級]$", "", folded(year))
    repeats_year = (
        folded(class_name).startswith((number, folded(year)))
        and folded(class_name).removesuffix("班") != number
    )
    return class_name if repeats_year else f"{year} {class_name}".strip()


def _cell(columns: Mapping[str, str], headers: tuple[str, ...]) -> str:
    """The cell under the surest of these headers that the row has."""
    for pattern in headers:
        for header, cell in columns.items():
            if re.fullmatch(pattern, folded(_REMARK.sub("", header))):
                text = without_point(" ".join(unicodedata.normalize("NFKC", cell).split())).lstrip("'")
                if len(text) > _LONGEST_MARK or not text.isprintable():
                    raise UserError(f"{header!r} holds {text[:_LONGEST_MARK]!r}, which is no id or class")
                return "" if text.casefold() in NO_VALUE else text
    return ""
