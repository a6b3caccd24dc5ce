"""A family's rights: `tutorloop learners consent`, `export` and `erase`."""

from json import dumps
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from tutorloop.cli.options import Database, Root, Url
from tutorloop.cli.store import not_the_store, open_store
from tutorloop.records.errors import located
from tutorloop.records.files import write_text
from tutorloop.records.progress import counted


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


def export_learner(name: str, /, *, out: Path | None = None, database: Database = None) -> None:
    """Write all that is stored about a learner as JSON, to a file or to stdout."""
    from tutorloop.tutor.exports import everything_about

    with open_store(database) as store:
        text = dumps(everything_about(store.people.named(name), store), indent=2, ensure_ascii=False)
        if out:
            write_text(not_the_store(out, store), text + "\n", mode=0o600)
    print(out or text)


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
