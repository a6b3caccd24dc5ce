"""The people of a school, from a table or a plain list."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from tutorloop.importers.own import workbooks
from tutorloop.importers.own.decoding import text_lines
from tutorloop.importers.own.sheets import Layout, NoHeaderError, read_sheets
from tutorloop.importers.own.vocabulary import ROLES, ROSTER_HEADERS, folded
from tutorloop.importers.privacy.consent import (
    Senses,
    concerns_consent,
    consent_in,
    is_a_note,
    is_a_refusal,
    speaks_of_consent,
)
from tutorloop.importers.privacy.lexicon import is_chinese, spelling
from tutorloop.importers.privacy.participants import by_header
from tutorloop.importers.privacy.people import REMARK, Person, person_named
from tutorloop.importers.report import Report, quoted
from tutorloop.records import UserError
from tutorloop.records.errors import located

_OTHER_PEOPLE = re.compile(
    r"(?:parent|guardian|teacher|tutor)(?:name)?|(?:家长|监护人|班主任|教师|老师)(?:姓名)?"
)
_LAYOUT = Layout(
    ROSTER_HEADERS,
    suffices=lambda fields: "name" in fields or ("given" in fields and "family" in fields),
    needs="a name column",
    mend="call one column name or 姓名, or write one name a line",
)


def read_roster(
    path: Path, encoding: str | None, report: Report, *, relatives: bool = True, senses: Senses | None = None
) -> list[Person]:
    """`relatives` adds the people in columns such as Parent and Class teacher."""
    roster_report = Report(noted=report.noted)  # The roster's title rows would read as losses from the logs.
    try:
        people = list(_tabled(path, encoding, roster_report, relatives, senses))
    except NoHeaderError:
        if path.suffix.lower() in workbooks.SUFFIXES:
            raise
        names = [line.strip() for line in text_lines(path, encoding, Report())]
        if any(re.search(r"[,\t;|，；、\d]", REMARK.sub("", name)) for name in names):
            raise
        _check_titles(path, (REMARK.sub("", name) for name in names))
        people = [
            _with_consent(person_named(f"{path}, line {at}", name))
            for at, name in enumerate(names, 1)
            if spelling(name)
        ]
    if not people:
        raise UserError(f"{path}: there are no names in it; write one a line")
    for reason, count in roster_report.left_out.items():
        if reason not in ("title row", "repeated header"):
            report.left_out[f"roster's {reason}"] += count
    report.noted["person on the roster"] += len(people)
    return people


def _tabled(
    path: Path, encoding: str | None, report: Report, relatives: bool, senses: Senses | None
) -> Iterator[Person]:
    for sheet in read_sheets(path, _LAYOUT, report, encoding):
        if not any(concerns_consent(header) or folded(header) in (senses or {}) for header in sheet.header):
            _check_titles(path, [sheet.name, *sheet.titles])
        # Parents and class teachers often have columns of their own.
        others = [
            at
            for at, header in enumerate(sheet.header)
            if relatives and at not in sheet.columns.values() and _OTHER_PEOPLE.fullmatch(folded(header))
        ]
        for number, cells in sheet.rows:
            where = f"{sheet.place} {number}"
            row = {name: cells[at] for name, at in sheet.columns.items()}
            given, family = row.get("given", ""), row.get("family", "")
            if family and not given and spelling(family) not in spelling(row.get("name", "")):
                given = row.pop("name", "")  # The columns are Name and Surname.
            joined = family + given if is_chinese(family + given) else f"{given} {family}"
            name = row.get("name") or joined.strip()
            if folded(name) in ("student", "pupil", "teacher", "学生", "老师", "教师"):
                raise UserError(f"{where}: {quoted(name)} is a role, not a name; {_LAYOUT.mend}")
            if spelling(name):
                role = ROLES.get(folded(row.get("role", "")))
                person = person_named(where, name, row.get("aliases", ""), role)
                yield _with_consent(
                    replace(person, cells=row, columns=by_header(zip(sheet.header, cells, strict=False))),
                    senses,
                )
            elif row.get("aliases"):
                raise UserError(f"{where}: {quoted(row['aliases'])} has no name; fill it in")
            else:
                report.left_out["row with no name"] += any(cells)
            adults = (adult for at in others for adult in re.split(r"[;/，；、\n]", cells[at]))
            yield from (person_named(where, adult.strip()) for adult in adults if len(spelling(adult)) > 1)


def _check_titles(path: Path, titles: Iterable[str]) -> None:
    """A list headed "Opted out" must not pass for one of children who have not refused."""
    if title := next(filter(speaks_of_consent, titles), None):
        raise UserError(
            f"{path}: {quoted(title)} speaks of consent, but no column holds the answers; "
            "give the roster a column `consent` with yes or no for each name"
        )


def _with_consent(person: Person, senses: Senses | None = None) -> Person:
    """A refusal may also be written beside the name, or in a column of notes."""
    notes = (
        REMARK.sub("", cell) if cell == person.written else cell
        for header, cell in person.columns.items()
        if is_a_note(header, senses)
    )
    with located(person.where):
        refuses = any(map(is_a_refusal, [*REMARK.findall(person.written), *notes]))
        return replace(person, consent="no" if refuses else consent_in(person.columns, senses))
