"""`tutorloop learners`."""

from collections import Counter
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter

from tutorloop.cli.options import Database, Encoding, Root, Url
from tutorloop.cli.secrets import keep_output_private
from tutorloop.cli.store import not_the_store, open_store
from tutorloop.records import UserError
from tutorloop.records.errors import located
from tutorloop.records.files import write_text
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


@app.command
def consent(
    names: Annotated[list[str], Parameter(name="NAME")],
    answer: Literal["yes", "no", "是", "否"],
    /,
    *,
    database: Database = None,
) -> None:
    """Say whether these learners' lessons, past ones too, may be exported for training."""
    given = answer in ("yes", "是")
    with open_store(database) as store:
        for account in [store.people.named(name) for name in names]:
            store.people.change(account, consent=given)
            print(f"{account.name}: {'consent' if given else 'no consent'}")


@app.command(name="export")
def export_learner(name: str, /, *, out: Path | None = None, database: Database = None) -> None:
    """Write all that is stored about a learner as JSON, to a file or to stdout."""
    from tutorloop.tutor.exports import everything_about

    with open_store(database) as store:
        text = dumps(everything_about(store.people.named(name), store), indent=2, ensure_ascii=False)
        if out:
            write_text(not_the_store(out, store), text + "\n", mode=0o600)
    print(out or text)


@app.command
def erase(
    name: str,
    /,
    *,
    no_argilla: bool = False,
    url: Url = None,
    registry: Root = None,
    database: Database = None,
) -> None:
    """Delete a learner here and in Argilla, keep them out of all later data, and name the versions affected.

    Parameters
    ----------
    name
        Their name; or the id of one who was erased before, to do it again after restoring a backup.
    no_argilla
        Leave Argilla for later.
    """
    from tutorloop.annotation.argilla.connection import connect, is_configured
    from tutorloop.pipelines.erasure import erase_learner
    from tutorloop.records.erased import erased_file
    from tutorloop.registry import Registry
    from tutorloop.registry.lineage import trained_on

    argilla = connect(url) if not no_argilla and (url or is_configured()) else None
    with open_store(database) as store:
        done = erase_learner(name, store, argilla)
    print(f"The id {done.learner} is in {erased_file()}. Send that file to whoever trains or annotates.")
    account = "their account and lessons deleted" if done.had_account else "no such account"
    print(f"{store.database.name}: {account}")
    print("Backups, and files that were exported before, hold their words until you delete them")
    again = f"not asked; on its machine, run `tutorloop learners erase {done.learner}`"
    deleted = f"{counted(done.argilla_records, 'record')} deleted"
    print(f"Argilla, where teachers label: {deleted if argilla else again}")
    with located("the erasure is done, but the versions that learned from their logs are not known"):
        learned = trained_on(done.learner, versions := Registry(registry))
    print(f"Versions in {versions.location} that learned from their logs: {', '.join(learned) or 'none'}")


@app.command
def backup(*, out: Path, database: Database = None) -> None:
    """Copy the whole SQLite store, courses included, to a new file. The tutor may be running."""
    with open_store(database) as store:
        store.database.copy_to(out)
    print(out)
