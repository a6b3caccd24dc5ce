"""Teachers' accounts, and their place in a workspace."""

import csv
import secrets
from collections.abc import Callable, Sequence
from typing import Any, TextIO

from tutorloop.annotation.argilla.account_list import Person
from tutorloop.annotation.argilla.connection import Connection
from tutorloop.records import UserError
from tutorloop.records.progress import say

_ARGILLA_ROLES = {"lead": "admin", "annotator": "annotator"}
# Lower-case letters only, less i, l and o: easy to copy from paper, and never a number to a spreadsheet.
_PASSWORD_LETTERS = "abcdefghjkmnpqrstuvwxyz"

ShowPassword = Callable[[Person, str], None]


def make_accounts(
    connection: Connection,
    people: Sequence[Person],
    workspace: str,
    show: ShowPassword,
    new_passwords: bool = False,
) -> int:
    """Give each person an account in the workspace, and return how many are new.

    Each password is shown as soon as it is set, so that a later failure loses none. An owner's account is
    never changed.
    """
    users = connection.call("GET", "/users")["items"]
    members = f"/workspaces/{_workspace_id(connection, workspace)}/users"
    joined = {user["id"] for user in connection.call("GET", members)["items"]}
    made = 0
    for person in people:
        user = _account_of(person, users)
        if user is None:
            user = _create(connection, person, show)
            made += 1
        elif user["role"] == "owner":
            say(f"{user['username']} is an owner, and is left as it is.")
        else:
            _update(connection, user, person, show if new_passwords else None)
        if user["id"] not in joined:
            connection.call("POST", members, json={"user_id": user["id"]})
    return made


class PasswordSheet:
    """CSV that a spreadsheet opens as it is. `read_people` lets no name through that could be a formula."""

    def __init__(self, output: TextIO) -> None:
        self._output = output
        self._writer = csv.writer(output, lineterminator="\n")
        self._begun = False

    def add(self, person: Person, password: str) -> None:
        if not self._begun:
            if not self._output.isatty():  # Without a byte-order mark, Excel garbles Chinese names.
                self._output.write("\ufeff")
            self._writer.writerow(("name", "username", "role", "password"))
            self._begun = True
        self._writer.writerow((person.name, person.username, person.role, password))
        self._output.flush()


def new_password() -> str:
    return "-".join("".join(secrets.choice(_PASSWORD_LETTERS) for _ in range(4)) for _ in range(4))


def _workspace_id(connection: Connection, name: str) -> str:
    if not name.strip():
        raise UserError("the workspace's name is empty; give one with --workspace")
    for workspace in connection.call("GET", "/me/workspaces")["items"]:
        if workspace["name"] == name:
            return str(workspace["id"])
    say(f"Making the workspace {name}")
    return str(connection.call("POST", "/workspaces", json={"name": name})["id"])


def _account_of(person: Person, users: list[dict[str, Any]]) -> dict[str, Any] | None:
    """A name retyped in another letter case is the same teacher, whose answers must stay in one account."""
    alike = [user for user in users if user["username"].casefold() == person.username.casefold()]
    return max(alike, key=lambda user: user["username"] == person.username, default=None)


def _create(connection: Connection, person: Person, show: ShowPassword) -> dict[str, Any]:
    role, password = person.role or "annotator", new_password()
    account = {"username": person.username, "first_name": person.name, "role": _ARGILLA_ROLES[role]}
    user: dict[str, Any] = connection.call("POST", "/users", json=account | {"password": password})
    show(Person(person.name, person.username, role), password)
    return user


def _update(connection: Connection, user: dict[str, Any], person: Person, show: ShowPassword | None) -> None:
    """Set the role that the list states, and a new password if there is somewhere to show it."""
    path = f"/users/{user['id']}"
    role = person.role or ("lead" if user["role"] == "admin" else "annotator")
    if _ARGILLA_ROLES[role] != user["role"]:
        connection.call("PATCH", path, json={"role": _ARGILLA_ROLES[role]})
        say(f"{user['username']} now has the role {role}.")
    if show:
        password = new_password()
        connection.call("PATCH", path, json={"password": password})
        show(Person(person.name, user["username"], role), password)
