"""The people of a school, from a table or a plain list."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from tutorloop.importers.own import workbooks
from tutorloop.importers.own.decoding import text_lines
from tutorloop.importers.own.sheets import Layout, NoHeaderError, read_sheets
from tutorloop.importers.own.vocabulary import ROLES, ROSTER_HEADERS, folded
from tutorloop.importers.privacy.consent import Answer, consent_in
from tutorloop.importers.report import Report, quoted
from tutorloop.importers.text import TITLES
from tutorloop.records import UserError
from tutorloop.records.errors import located

HAN = "\u3400-\u9fff\U00020000-\U0003134f"
WORD = re.compile(rf"[{HAN}]|(?:[^\W\d_{HAN}]|[\u0300-\u036f])+")
"""A Chinese character, or a run of letters."""

_CHINESE = re.compile(rf"[{HAN}\s]+")
_TWO_CHARACTER_SURNAMES = re.compile(
    "欧阳|司马|上官|诸葛|东方|皇甫|尉迟|公孙|慕容|司徒|夏侯|令狐|长孙|宇文|端木"
)
_TITLE = re.compile(rf"^(?:{TITLES})\.?\s+|(?<=.)(?:老师|同学)$", re.IGNORECASE)
_REMARK = re.compile(r"[(（]([^()（）]*)[)）]")
_OTHER_PEOPLE = re.compile(
    r"(?:parent|guardian|teacher|tutor)(?:name)?|(?:家长|监护人|班主任|教师|老师)(?:姓名)?"
)
_LAYOUT = Layout(
    ROSTER_HEADERS,
    suffices=lambda fields: "name" in fields or ("given" in fields and "family" in fields),
    needs="a name column",
    mend="call one column name or 姓名, or write one name a line",
)


@dataclass(frozen=True)
class Person:
    name: str
    given: str
    family: str
    aliases: tuple[str, ...] = ()
    role: str | None = None
    written: str = field(default="", compare=False)
    """As the roster has it, remarks included."""
    cells: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Of their row in a table, by field."""
    consent: Answer | None = field(default=None, compare=False)
    """None where the roster has no say."""
    columns: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Their whole row, by header."""


@lru_cache(maxsize=65_536)
def plain_word(word: str) -> str:
    """Without case, width or accents, which people leave off when they type."""
    return "".join(c for c in unicodedata.normalize("NFKD", word).casefold() if not unicodedata.combining(c))


def spelling(name: str) -> str:
    return " ".join(map(plain_word, WORD.findall(name)))


def read_roster(path: Path, encoding: str | None, report: Report, *, relatives: bool = True) -> list[Person]:
    """`relatives` adds the people in columns such as Parent and Class teacher."""
    own = Report(noted=report.noted)  # The roster's title rows would read as losses from the logs.
    try:
        people = list(_tabled(path, encoding, own, relatives))
    except NoHeaderError:
        if path.suffix.lower() in workbooks.SUFFIXES:
            raise
        names = [line.strip() for line in text_lines(path, encoding, Report())]
        if any(re.search(r"[,\t;|，；、\d]", name) for name in names):
            raise
        people = [
            person_named(f"{path}, line {at}", name) for at, name in enumerate(names, 1) if spelling(name)
        ]
    if not people:
        raise UserError(f"{path}: there are no names in it; write one a line")
    for reason, count in own.left_out.items():
        if reason not in ("title row", "repeated header"):
            report.left_out[f"roster's {reason}"] += count
    report.noted["person on the roster"] += len(people)
    return people


def _tabled(path: Path, encoding: str | None, report: Report, relatives: bool) -> Iterator[Person]:
    for sheet in read_sheets(path, _LAYOUT, report, encoding):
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
            joined = family + given if _CHINESE.fullmatch(family + given) else f"{given} {family}"
            name = row.get("name") or joined.strip()
            if folded(name) in ("student", "pupil", "teacher", "学生", "老师", "教师"):
                raise UserError(f"{where}: {quoted(name)} is a role, not a name; {_LAYOUT.mend}")
            if spelling(name):
                role = ROLES.get(folded(row.get("role", "")))
                columns = sheet.by_header(cells)
                with located(where):
                    consent = consent_in(columns)
                person = person_named(where, name, row.get("aliases", ""), role)
                yield replace(person, cells=row, consent=consent, columns=columns)
            elif row.get("aliases"):
                raise UserError(f"{where}: {quoted(row['aliases'])} has no name; fill it in")
            else:
                report.left_out["row with no name"] += any(cells)
            adults = (adult for at in others for adult in re.split(r"[;/，；、\n]", cells[at]))
            yield from (person_named(where, adult.strip()) for adult in adults if len(spelling(adult)) > 1)


def _is_more_than_a_name(name: str) -> bool:
    """A Chinese name may be spaced out, as 张 三 and 欧阳 示例 are, but only from its surname on."""
    parts = re.findall(rf"[{HAN}·•・]+", re.sub(r"\s*([·•・])\s*", r"\1", name))
    if len(parts) < 2:
        return False
    surname = len(parts[0]) == 1 or _TWO_CHARACTER_SURNAMES.fullmatch(parts[0])
    return not surname or len("".join(parts[1:])) > 2 or parts[-1] in ("男", "女")


def person_named(where: str, written: str, aliases: str = "", role: str | None = None) -> Person:
    others = (*_REMARK.findall(written), *re.split(r"[,;/|，；、\n]", aliases))
    known_as = tuple(name.strip() for name in others if len(spelling(name)) > 1)
    name = _REMARK.sub("", written).strip() or written
    bare = _TITLE.sub("", name)
    if _is_more_than_a_name(bare):
        raise UserError(
            f"{where}: {quoted(written)} is more than one name; "
            "write one name a line with nothing beside it, or use a table with a column called name or 姓名"
        )
    if _CHINESE.fullmatch(bare):
        bare = "".join(bare.split())
        cut = 2 if len(bare) > 2 and _TWO_CHARACTER_SURNAMES.match(bare) else 1
        return Person(bare if len(bare) > 1 else name, bare[cut:], bare[:cut], known_as, role, written)
    family, comma, given = bare.partition(",")
    words = re.findall(r"[^\s·•・]+", f"{given} {family}" if comma else bare) or [name]
    if len(words) == 1:
        titled = bare != name
        return Person(name, "" if titled else bare, bare if titled else "", known_as, role, written)
    return Person(" ".join(words), words[0], words[-1], known_as, role, written)
