"""`annotate up`, `annotate down` and `annotate users`."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from tutorloop.annotation import WORKSPACE
from tutorloop.cli.secrets import output_is_an_empty_file, print_secrets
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
    """Make teachers' accounts from a list, and print each new password as CSV.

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
    from tutorloop.annotation.argilla.accounts import OldPasswords, make_accounts
    from tutorloop.annotation.argilla.connection import connect
    from tutorloop.annotation.argilla.passwords import KeptPasswords, PasswordSheet
    from tutorloop.annotation.server.home import Home

    people = read_people(file, encoding)
    connection = connect(url)
    kept = KeptPasswords(Home.default(), connection.url)
    write = partial(print_secrets, if_not="the rest of the list is not done; run the command again")
    sheet = PasswordSheet(write, for_a_file=not os.isatty(1))
    # The shell has emptied the file, which may have held these passwords.
    old: OldPasswords = "replace" if new_passwords else "show" if output_is_an_empty_file() else "leave"
    made = make_accounts(connection, people, workspace, kept, sheet.add, old)
    say(f"{made} new, {len(people) - made} already there, in the workspace {workspace} at {connection.url}")
    if old == "leave" and made < len(people):
        say("To get everyone's password, send this command's output to a file with `>`.")
