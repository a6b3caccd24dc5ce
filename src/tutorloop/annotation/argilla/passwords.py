"""Teachers' passwords: making them, keeping them to show again, and the sheet that they are printed on."""

import csv
import io
import json
import secrets
from collections.abc import Callable

from filelock import FileLock
from pydantic import TypeAdapter

from tutorloop.annotation.argilla.account_list import Person
from tutorloop.annotation.server.home import Home
from tutorloop.records.errors import located
from tutorloop.records.files import private_folder, write_text

# Lower-case letters only, less i, l and o: easy to copy from paper, and never a number to a spreadsheet.
_LETTERS = "abcdefghjkmnpqrstuvwxyz"
_BY_URL_AND_USERNAME = TypeAdapter(dict[str, dict[str, list[str]]])


def new_password() -> str:
    return "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(4))


class KeptPasswords:
    """Those that were set on one server. A change that was cut short leaves a teacher with several."""

    def __init__(self, home: Home, url: str) -> None:
        self.file = home.folder / "passwords.json"
        self._url = url

    def of(self, username: str) -> list[str]:
        return self._read().get(self._url, {}).get(username, [])

    def keep(self, username: str, passwords: list[str]) -> None:
        with FileLock(private_folder(self.file.parent) / "passwords.lock"):
            kept = self._read()
            kept.setdefault(self._url, {})[username] = passwords
            write_text(self.file, json.dumps(kept, indent=2, ensure_ascii=False) + "\n")

    def _read(self) -> dict[str, dict[str, list[str]]]:
        with located(self.file):
            return _BY_URL_AND_USERNAME.validate_json(self.file.read_bytes()) if self.file.exists() else {}


class PasswordSheet:
    """CSV that a spreadsheet opens as it is. `read_people` lets no name through that could be a formula."""

    def __init__(self, write: Callable[[str], None], for_a_file: bool) -> None:
        self._write = write
        # Without a byte-order mark, Excel garbles Chinese names.
        self._header = "\ufeff" * for_a_file + "name,username,role,password\n"

    def add(self, person: Person, password: str) -> None:
        row = io.StringIO()
        csv.writer(row, lineterminator="\n").writerow((person.name, person.username, person.role, password))
        self._write(self._header + row.getvalue())
        self._header = ""
