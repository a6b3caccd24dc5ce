"""`annotate up`, `annotate down` and `annotate users`."""

import io
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from tutorloop.annotation import WORKSPACE
from tutorloop.cli.secrets import keep_output_private
from tutorloop.records.progress import counted, say


def up(*, port: int | None = None) -> None:
    """Start a local Argilla, installing it the first time. Run it again to restart whatever has stopped.

    Parameters
    ----------
    port
        The port on 127.0.0.1. The default is the last one used, else 6900.
    """
    from tutorloop.annotation.argilla.connection import Connection
    from tutorloop.annotation.argilla.workspace import delete_barred
    from tutorloop.annotation.server import lifecycle
    from tutorloop.annotation.server.home import OWNER, Home

    home = Home.default()
    settings = lifecycle.up(home, port)
    if count := delete_barred(Connection(settings.url, settings.api_key)):  # Its folder may be a backup.
        say(f"Deleted {counted(count, 'record')} of learners who were erased or withdrew consent")
    print(f"Argilla is running at {settings.url}")
    print(f"Sign in as `{OWNER}`, with the owner_password in {home.settings_file}")
    print("Make the teachers' accounts with `tutorloop annotate users FILE`.")


def down() -> None:
    """Stop the local Argilla. Its accounts, records and answers are kept."""
    from tutorloop.annotation.server import lifecycle
    from tutorloop.annotation.server.home import Home

    home = Home.default()
    if lifecycle.down(home):
        print(f"Argilla is stopped. Its data stays in {home.folder}")
    else:
        print(f"No Argilla is running from {home.folder}")


def users(
    file: Path,
    /,
    *,
    url: str | None = None,
    workspace: str = WORKSPACE,
    encoding: str | None = None,
    new_passwords: Annotated[bool, Parameter(negative=())] = False,
) -> None:
    """Make teachers' accounts from a list, and print each new password, once, as CSV.

    Parameters
    ----------
    file
        A name a line, or a table with a `name` column and optional `username` and `role` (lead or annotator).
    url
        Argilla's address. The default is $ARGILLA_API_URL, else the local server.
    workspace
        The workspace that they join. It is made if it is missing.
    encoding
        The file's encoding, such as gb18030, where it is not recognised.
    new_passwords
        Also give a new password to everyone in the list who already has an account.
    """
    from tutorloop.annotation.argilla.account_list import read_people
    from tutorloop.annotation.argilla.accounts import PasswordSheet, make_accounts
    from tutorloop.annotation.argilla.connection import connect

    people = read_people(file, encoding)
    connection = connect(url)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name that could not be printed would lose its password.
        sys.stdout.reconfigure(encoding="utf-8")
    keep_output_private()
    made = make_accounts(connection, people, workspace, PasswordSheet(sys.stdout).add, new_passwords)
    say(f"{made} new, {len(people) - made} already there, in the workspace {workspace} at {connection.url}")
    if made or new_passwords:
        say("The passwords are not kept anywhere: give each teacher theirs now.")
