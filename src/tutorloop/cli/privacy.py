"""A family's rights: `tutorloop learners consent`, `export`, `erase` and `enforce`."""

from collections.abc import Iterable
from json import dumps
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from tutorloop.cli.options import Database, Root, Url
from tutorloop.cli.secrets import keep_output_private
from tutorloop.cli.store import not_the_store, open_store
from tutorloop.records.erased import (
    consent_answers,
    entries,
    erased_file,
    erased_learners,
    note_consent,
    note_erased,
)
from tutorloop.records.errors import located
from tutorloop.records.files import write_text
from tutorloop.records.progress import counted, say

NoArgilla = Annotated[bool, Parameter(help="Leave Argilla for later.")]


def consent(
    names: Annotated[list[str], Parameter(name="NAME")],
    answer: Literal["yes", "no", "是", "否"],
    /,
    *,
    no_argilla: NoArgilla = False,
    url: Url = None,
    registry: Root = None,
    database: Database = None,
) -> None:
    """Give or withdraw consent to training. A withdrawal reaches earlier exports, Argilla and backups."""
    from tutorloop.tutor.consent import set_consent

    given, listed = answer in ("yes", "是"), consent_answers()
    with open_store(database) as store:
        # A machine that only trains has their ids in the list, and no accounts.
        absent = [name for name in names if name in listed and not given and not store.people.with_id(name)]
        accounts = [store.people.named(name) for name in names if name not in absent]
        note_consent(absent, given)
        set_consent(store, accounts, given)
    for name in (*(account.name for account in accounts), *absent):
        print(f"{name}: {'consent' if given else 'no consent'}")
    say(f"The answer is in {erased_file()}. Send that file to whoever trains or annotates.")
    if not given:
        print(_cleared(url, no_argilla, "enforce"))
        _name_versions([*(account.id for account in accounts), *absent], registry, "consent is withdrawn")


def export_learner(name: str, /, *, out: Path | None = None, database: Database = None) -> None:
    """Write all that is stored about a learner as JSON, to a file or to stdout."""
    from tutorloop.tutor.exports import everything_about

    with open_store(database) as store:
        text = dumps(everything_about(store.people.named(name), store), indent=2, ensure_ascii=False)
        if out:
            write_text(not_the_store(out, store), text + "\n")
        else:
            keep_output_private()
    print(out or text)


def erase(
    name: str,
    /,
    *,
    no_argilla: NoArgilla = False,
    url: Url = None,
    registry: Root = None,
    database: Database = None,
) -> None:
    """Delete a learner here and in Argilla, keep them out of all later data, and name the versions affected.

    Parameters
    ----------
    name
        Their name or id. The id of one who was erased before does it again.
    """
    from tutorloop.tutor import erasing

    if name in entries() and name not in erased_learners():  # Another kind of entry, which erases nobody.
        enforce(no_argilla=no_argilla, url=url, database=database)
        return
    with open_store(database) as store:
        account = store.people.with_id(name) if name in erased_learners() else store.people.named(name)
        note_erased(learner := account.id if account else name)
        print(f"The id {learner} is in {erased_file()}. Send that file to whoever trains or annotates.")
        print(_cleared(url, no_argilla, f"erase {learner}"))
        if account:  # It goes last, so that the same command can be run again after a failure.
            erasing.erase(account, store)
    print(f"{store.database.name}: {'their account and lessons deleted' if account else 'no such account'}")
    print("Backups, and files that were exported before, hold their words until you delete them")
    _name_versions([learner], registry, "the erasure is done")


def enforce(*, no_argilla: NoArgilla = False, url: Url = None, database: Database = None) -> None:
    """Apply every erasure and withdrawal in erased.txt to the store and to Argilla."""
    from tutorloop.tutor.erasing import erase_again

    with open_store(database) as store:
        print(f"{store.database.name}: {counted(erase_again(store), 'account')} deleted")
    print(_cleared(url, no_argilla, "enforce"))


def clear_argilla(url: str | None = None) -> None:
    """After a roster has withdrawn consent. Standard output is left to the tokens."""
    say(_cleared(url, False, "enforce"))


def _cleared(url: str | None, skip: bool, command: str) -> str:
    """Delete the records of all who were erased or withdrew consent, and say how that went."""
    from tutorloop.annotation.argilla.connection import connect, is_configured
    from tutorloop.annotation.argilla.workspace import delete_barred

    again = f"run `tutorloop learners {command}`"
    if skip or not (url or is_configured()):
        return f"Argilla, where teachers label: not asked; on its machine, {again}"
    with located(f"their records are no longer used, but Argilla is not cleared; {again} to finish"):
        deleted = delete_barred(connect(url))
    return f"Argilla, where teachers label: {counted(deleted, 'record')} deleted"


def _name_versions(learners: Iterable[str], registry: str | None, done: str) -> None:
    from tutorloop.registry import Registry
    from tutorloop.registry.lineage import trained_on

    with located(f"{done}, but the versions that learned from their logs are not known"):
        versions = Registry(registry)
        learned = dict.fromkeys(version for learner in learners for version in trained_on(learner, versions))
    print(f"Versions in {versions.location} that learned from their logs: {', '.join(learned) or 'none'}")
