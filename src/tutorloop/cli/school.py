"""`course`, `learners` and `logs`: what goes into the tutor's store, and what comes out."""

from collections import Counter
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter, validators

from tutorloop.cli.options import Database, Root, Settings, Url
from tutorloop.records import UserError
from tutorloop.records.files import write_records, write_text
from tutorloop.records.progress import describe, say

if TYPE_CHECKING:
    from tutorloop.tutor.store import Store
    from tutorloop.tutor.store.people import Role

_FLAGS = Parameter(negative=())
course = App(name="course", help="Add, list and remove the tutor's courses.", default_parameter=_FLAGS)
learners = App(
    name="learners", help="Accounts, tokens and consent; export or erase a learner.", default_parameter=_FLAGS
)
logs = App(name="logs", help="The tutor's dialogues, as logs for annotation.", default_parameter=_FLAGS)

Encoding = Annotated[
    str | None, Parameter(help="Of the text files, such as gb18030. By default it is detected.")
]


@course.command(name="add")
def add_course(
    path: str,
    /,
    *,
    title: str | None = None,
    reveal_after: int | Literal["never"] | None = None,
    embeddings: str | None = None,
    encoding: Encoding = None,
    settings: Settings = None,
    database: Database = None,
) -> None:
    """Add a course, or replace the one of the same title.

    Parameters
    ----------
    path
        A folder with a course.yaml, a file of problems, or example-en or example-zh.
    title
        In place of the course's own.
    reveal_after
        How many wrong answers come before the tutor may give the right one.
    embeddings
        A sentence encoder that finds passages beside BM25: a hub name or a folder.
    """
    from tutorloop.tutor.courses.reading import find_course, read_course
    from tutorloop.tutor.loops.guard import is_checkable
    from tutorloop.tutor.settings import load_settings

    left_out: Counter[str] = Counter()
    if embeddings and Path(embeddings).is_dir():
        embeddings = str(Path(embeddings).resolve())
    changes = {"title": title, "reveal_after": reveal_after, "embeddings": embeddings}
    read = read_course(find_course(path), load_settings(settings).domains, left_out, encoding, changes)
    with _store(database, create=True) as store:
        replaced = store.courses.put(read)
    print(f"{'Replaced' if replaced else 'Added'} {read.summary}")
    if +left_out:
        say(f"Left out: {describe(left_out)}")
    if worded := [task.answer for task in read.tasks if task.answer and not is_checkable(task.problem)]:
        say(
            f"The checker cannot read {len(worded):,} answers, such as {worded[0]!r}. The model judges these."
        )


@course.command(name="list")
def list_courses(*, database: Database = None) -> None:
    """List the courses."""
    with _store(database) as store:
        for own in store.courses.all():
            print(own.summary)


@course.command
def remove(title: str, /, *, database: Database = None) -> None:
    """Take a course off the list. Its lessons and mastery are kept, and return with it."""
    with _store(database) as store:
        if not store.courses.remove(title):
            raise UserError(f"no course is called {title!r}; `tutorloop course list` shows the titles")
    print(f"Removed {title}")


@learners.command(name="add")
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
    with _store(database, create=True) as store:
        for name, token in store.people.add(new).items():
            print(f"{name}\t{token}")
    say(f"Added: {describe(Counter(own.role + ' with consent' * own.consent for own in new))}")


@learners.command(name="list")
def list_people(*, json: bool = False, database: Database = None) -> None:
    """List learners and teachers."""
    with _store(database) as store:
        accounts = store.people.all()
    if json:
        print(dumps([dict(account) for account in accounts], indent=2, ensure_ascii=False))
        return
    for account in accounts:
        print(account.name, account.role, "consent" if account.consent else "no consent", sep="\t")


@learners.command
def token(name: str, /, *, database: Database = None) -> None:
    """Print a new token. The old one stops working."""
    with _store(database) as store:
        print(store.people.renew_token(store.people.named(name)))


@learners.command
def consent(name: str, answer: Literal["yes", "no"], /, *, database: Database = None) -> None:
    """Say whether a learner's lessons, past ones too, may be exported for training."""
    with _store(database) as store:
        store.people.change(account := store.people.named(name), consent=answer == "yes")
    print(f"{account.name}: {'consent' if answer == 'yes' else 'no consent'}")


@learners.command(name="export")
def export_learner(name: str, /, *, out: Path | None = None, database: Database = None) -> None:
    """Write all that is stored about a learner as JSON, to a file or to stdout."""
    from tutorloop.tutor.exports import everything_about

    with _store(database) as store:
        text = dumps(everything_about(store.people.named(name), store), indent=2, ensure_ascii=False)
        if out:
            write_text(_not_the_store(out, store), text + "\n", mode=0o600)
    print(out or text)


@learners.command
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

    argilla = connect(url) if not no_argilla and (url or is_configured()) else None
    with _store(database) as store:
        done = erase_learner(name, store, versions := Registry(registry), argilla)
    print(f"Erased {name}. Their id, {done.learner}, is now in {erased_file()}")
    again = f"not asked; where there is one, run `tutorloop learners erase {done.learner}`"
    print(f"Argilla: {f'{done.argilla_records:,} records deleted' if argilla else again}")
    print(
        f"Versions in {versions.location} that learned from their logs: {', '.join(done.versions) or 'none'}"
    )


@learners.command
def backup(*, out: Path, database: Database = None) -> None:
    """Copy the whole SQLite store, courses included, to a new file. The tutor may be running."""
    with _store(database) as store:
        store.database.copy_to(out)
    print(out)


@logs.command(name="export")
def export_logs(
    *,
    out: Path,
    limit: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None,
    roster: Path | None = None,
    encoding: Encoding = None,
    database: Database = None,
) -> None:
    """Write masked logs: the flagged ones first, then those that the tutor rated worst.

    Parameters
    ----------
    out
        The file to write. It is replaced if it exists.
    limit
        The most logs to write.
    roster
        More names to mask, beside those of the accounts.
    """
    from tutorloop.importers import Report
    from tutorloop.importers.privacy.roster import read_roster
    from tutorloop.tutor.exports import logs_of

    report = Report()
    with _store(database) as store:
        found = logs_of(store, report, read_roster(roster, encoding, Report()) if roster else ())[:limit]
        write_records(_not_the_store(out, store), found)
    print(f"{out}: {len(found):,} logs")
    for title, counts in (("Dialogues left out", report.left_out), ("Masked", report.masked)):
        if +counts:
            say(f"{title}: {describe(counts)}")


def _store(database: str | None, *, create: bool = False) -> "Store":
    from tutorloop.tutor.store import Store

    return Store(database, create=create)


def _not_the_store(out: Path, store: "Store") -> Path:
    if out.resolve() == Path(store.database.name).resolve():
        raise UserError(f"{out} is the database; choose another --out")
    return out
