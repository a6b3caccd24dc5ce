"""The tutor's store, as `course`, `learners` and `logs` use it."""

from pathlib import Path
from typing import TYPE_CHECKING

from tutorloop.records import UserError

if TYPE_CHECKING:
    from tutorloop.tutor.store import Store


def open_store(database: str | None, *, create: bool = False) -> "Store":
    """Where it is a restored backup, the consent that was withdrawn since is withdrawn again."""
    from tutorloop.tutor.consent import withdraw_again
    from tutorloop.tutor.store import Store

    withdraw_again(store := Store(database, create=create))
    return store


def not_the_store(out: Path, store: "Store") -> Path:
    if out.resolve() == Path(store.database.name).resolve():
        raise UserError(f"{out} is the database; choose another --out")
    return out
