"""Reads the list of teachers who need accounts: a name a line, or a small table."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tutorloop.records.encodings import encoding_of
from tutorloop.records.errors import UserError, located
from tutorloop.records.progress import say

Role = Literal["lead", "annotator"]
_Row = tuple[int, list[str]]  # Its line, and its cells.

_MOST_BYTES = 1_000_000
_LONGEST_NAME = 60
_HEADINGS = {
    "name": "name names fullname teacher teachers teachername teacherlist annotator annotators "
    "姓名 名字 教师 老师 教师姓名 老师姓名 标注员 名单 教师名单 老师名单",
    "username": "username user login account 用户名 账号 帐号 登录名",
    "role": "role roles 角色 身份 权限",
}
_COLUMNS = {heading: column for column, headings in _HEADINGS.items() for heading in headings.split()}
_ROLE_WORDS: dict[Role, str] = {
    "lead": "lead leader leadteacher admin 组长 教研组长 备课组长 负责人 管理员",
    "annotator": "annotator teacher member 标注员 教师 老师 组员 成员",
}
_ROLES = {word: role for role, words in _ROLE_WORDS.items() for word in words.split()}
_LIST_MARK = re.compile(r"^(\d+(\. |\.(?=[^\x00-\x7f])|[)、] ?)|[-*•] )")
# Nothing here can start a formula or a new cell in the sheet of passwords.
_NAME = re.compile(r"[^\W_][\w .'’·•・()@+-]*")


@dataclass(frozen=True)
class Person:
    name: str
    username: str
    role: Role | None = None  # None leaves an existing account's role as it is.


def read_people(path: Path, encoding: str | None = None) -> list[Person]:
    with located(path):
        rows = list(_rows(_text(path, encoding)))
    columns, body = _split_header(rows)
    people: dict[str, tuple[int, Person]] = {}
    for line, cells in body:
        with located(f"{path}, line {line}"):
            person = _person(columns, cells)
            first, _ = people.setdefault(person.username.casefold(), (line, person))
            if first != line:
                raise UserError(
                    f"{person.username!r} is also on line {first}; remove one, "
                    "or tell two people apart with a `username` column"
                )
    if not people:
        raise UserError(f"{path}: there are no names; write one a line")
    return [person for _, person in people.values()]


def _text(path: Path, encoding: str | None) -> str:
    try:
        if path.stat().st_size > _MOST_BYTES or path.suffix.lower() in (".xlsx", ".xls", ".ods", ".docx"):
            raise UserError("this is not a short text file; save the names as CSV, or one a line")
        return path.read_text(encoding or encoding_of(path) or "utf_8")
    except OSError as error:
        raise UserError(f"{error.strerror}; check the path") from error
    except (UnicodeError, LookupError) as error:
        raise UserError(
            f"this is not {encoding or 'readable'} text; save it as UTF-8, or give its --encoding"
        ) from error


def _rows(text: str) -> Iterator[_Row]:
    """Each row that is not empty, with its line. NFKC also makes full-width commas plain."""
    text = unicodedata.normalize("NFKC", text)
    text = "".join(character for character in text if unicodedata.category(character) != "Cf")
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=max(",;\t|", key=text.count), skipinitialspace=True
    )
    try:
        for row in reader:
            cells = [" ".join(cell.split()) for cell in row]
            if any(cells) and (not cells[0].startswith("#") or _columns(cells)):
                yield reader.line_num, cells
    except csv.Error as error:
        raise UserError(f"line {reader.line_num} is not CSV ({error}); check its quotes") from error


def _word(cell: str) -> str:
    """A heading or a role, without case, spacing, or a note in brackets."""
    return re.sub(r"\(.*\)|[\W_]", "", cell).casefold()


def _columns(cells: list[str]) -> dict[str, int]:
    """Where each known column is, or nothing if this row is not a header."""
    words = [_word(cell) for cell in cells]
    columns: dict[str, int] = {}
    # "Teacher" is both a heading and a role, so a plain "name" comes before it.
    for index in sorted(range(len(words)), key=lambda index: words[index] in _ROLES):
        if words[index] in _COLUMNS:
            columns.setdefault(_COLUMNS[words[index]], index)
    named = [index for column, index in columns.items() if column != "role"]
    is_header = any(words[index] not in _ROLES or index == 0 or "role" in columns for index in named)
    return columns if is_header else {}


def _split_header(rows: list[_Row]) -> tuple[dict[str, int], list[_Row]]:
    """The header's columns and the rows below it. Rows above it are titles."""
    headers = [(place, columns) for place, (_, cells) in enumerate(rows) if (columns := _columns(cells))]
    if not headers:
        return {}, rows
    place, columns = max(headers, key=lambda header: len(header[1]))
    if any(_word(cell) in _ROLES for _, cells in rows[:place] for cell in cells[1:]):
        return {}, rows  # People come first, so this was no header, and its row is refused.
    line, header = rows[place]
    if place:
        say(f"Line {line} is the header, and the lines above it are skipped.")
    return columns, [row for row in rows[place + 1 :] if row[1] != header]


def _person(columns: dict[str, int], cells: list[str]) -> Person:
    if not columns and (any(cells[2:]) or (any(cells[1:]) and _word(cells[1]) not in _ROLES)):
        raise UserError(
            "with no header, a line holds one name and at most a role (lead or annotator); "
            "for other columns, add a header such as name,username,role"
        )
    cell = {
        column: cells[index] if index < len(cells) else ""
        for column, index in (columns or {"name": 0, "role": 1}).items()
    }
    name = _LIST_MARK.sub("", cell.get("name", ""))
    name = re.sub(
        r"^([一-鿿]) ([一-鿿])$", r"\1\2", name
    )  # Rosters pad two characters to the width of three.
    username = cell.get("username") or name
    if not username:
        raise UserError("the name is empty; fill it in, or remove the line")
    for text in filter(None, (name, username)):
        _check_name(text)
    role = cell.get("role", "")
    if _word(role) and _word(role) not in _ROLES:
        raise UserError(f"{role!r} is not a role; write lead (组长) or annotator (教师), or leave it empty")
    return Person(name or username, username, _ROLES.get(_word(role)))


def _check_name(name: str) -> None:
    # Vowel signs and accents are part of a name in many scripts, and are not word characters.
    letters = "".join(character for character in name if not unicodedata.category(character).startswith("M"))
    if len(name) > _LONGEST_NAME or not _NAME.fullmatch(letters) or _columns([name]):
        raise UserError(
            f"{name[:_LONGEST_NAME]!r} does not look like one name; write one a line, in at most "
            f"{_LONGEST_NAME} letters, digits, spaces, dots or hyphens. If it is garbled, give --encoding"
        )
    last_word = re.split(r"[ (]", name)[-1]
    if last_word != name and _ROLES.get(_word(last_word)) == "lead":
        raise UserError(f"{name!r} ends in a role; put a comma between the name and the role")
