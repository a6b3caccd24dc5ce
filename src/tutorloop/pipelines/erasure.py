"""Erasing a learner from the store, Argilla and all later data. It can be run again after a failure."""

from dataclasses import dataclass

from tutorloop.annotation.argilla.connection import Connection
from tutorloop.annotation.argilla.workspace import Workspace
from tutorloop.records.erased import erased_learners, note_erased
from tutorloop.records.errors import located
from tutorloop.tutor import erasing
from tutorloop.tutor.store import Store


@dataclass(frozen=True)
class Erased:
    learner: str
    """Their id."""
    had_account: bool
    argilla_records: int


def erase_learner(name: str, store: Store, argilla: Connection | None) -> Erased:
    """`name` may be the id of one who was erased before. The account goes last, since it holds the id."""
    known = name in erased_learners()
    account = store.people.with_id(name) if known else store.people.named(name)
    note_erased(learner := account.id if account else name)
    with located(f"Argilla is not cleared; run `tutorloop learners erase {learner}` again"):
        deleted = sum(own.delete_learner(learner) for own in Workspace.every(argilla)) if argilla else 0
    if account:
        erasing.erase(account, store)
    return Erased(learner, account is not None, deleted)
