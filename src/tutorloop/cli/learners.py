"""`tutorloop learners`."""

from collections import Counter
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from tutorloop.cli import privacy
from tutorloop.cli.options import Database, Encoding
from tutorloop.cli.secrets import keep_output_private
from tutorloop.cli.store import open_store
from tutorloop.records import UserError
from tutorloop.records.progress import counted, say

if TYPE_CHECKING:
    from tutorloop.tutor.store.people import Role

app = App(
    name="learners",
    help="Accounts, tokens and consent; export or erase a learner.",
    default_parameter=Parameter(negative=()),
)


@app.command(name="add")
def add_people(
    names: Annotated[tuple[str, ...], Parameter(name="NAME", show_default=False)] = (),
    /,
    *,
    roster: Path | None = None,
    teacher: bool = False,
    consent: bool = False,
    encoding: Encoding = None,
    database: Database = None,
) -> None:
    """Add people, and print each name, a tab and a token. A token is shown only once.

    Parameters
    ----------
    roster
        A table or list of names. Its `role` and `consent` columns win over the flags.
    teacher
        They are teachers, who see every learner.
    consent
        Their lessons may be used for training.
    """
    from tutorloop.tutor.enrolment import newcomers
    from tutorloop.tutor.store.people import Newcomer

    role: Role = "teacher" if teacher else "learner"
    new = [Newcomer(name, role, consent) for name in names]
    new += newcomers(roster, encoding, role, consent) if roster else []
    if not new:
        raise UserError("give one or more names, or --roster FILE")
    keep_output_private()
    with open_store(database, create=True) as store:
        for name, token in store.people.add(new).items():
            print(f"{name}\t{token}")
    kinds = Counter((own.role, " with consent" * own.consent) for own in new)
    say(f"Added {', '.join(counted(count, role) + more for (role, more), count in kinds.items())}")


@app.command(name="list")
def list_people(*, json: bool = False, database: Database = None) -> None:
    """List learners and teachers."""
    with open_store(database) as store:
        accounts = store.people.all()
    if json:
        print(dumps([dict(account) for account in accounts], indent=2, ensure_ascii=False))
        return
    for account in accounts:
        print(account.name, account.role, "consent" if account.consent else "no consent", sep="\t")


@app.command
def token(name: str, /, *, database: Database = None) -> None:
    """Print a new token. The old one stops working."""
    keep_output_private()
    with open_store(database) as store:
        print(store.people.renew_token(store.people.named(name)))


app.command(privacy.consent)
app.command(privacy.export_learner, name="export")
app.command(privacy.erase)
app.command(privacy.enforce)


@app.command
def backup(*, out: Path, database: Database = None) -> None:
    """Copy the whole SQLite store, courses included, to a new file. The tutor may be running."""
    with open_store(database) as store:
        store.database.copy_to(out)
    print(out)
