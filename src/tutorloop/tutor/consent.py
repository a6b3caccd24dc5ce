"""Consent to training. A withdrawal is also kept outside the store, where no restore can undo it."""

from collections.abc import Sequence

from tutorloop.records.erased import consent_answers, note_consent, withdrawn_learners
from tutorloop.tutor.store import Store
from tutorloop.tutor.store.people import Account


def set_consent(store: Store, accounts: Sequence[Account], given: bool) -> None:
    """The list is written first. If the store then fails, nothing is exported that should not be."""
    note_consent([account.id for account in accounts], given)
    for account in accounts:
        store.people.change(account, consent=given)


def withdraw_again(store: Store) -> int:
    """Consent that a restored backup has brought back. Returns how many learners had it."""
    withdrawn = withdrawn_learners()
    returned = [account for account in store.people.all() if account.consent and account.id in withdrawn]
    set_consent(store, returned, False)
    return len(returned)


def list_refusals(store: Store) -> None:
    """A store may say no for a learner whom the list lacks, and whose lessons were once exported."""
    settled = {*consent_answers(), *store.people.awaiting_consent()}
    refusing = (
        account.id for account in store.people.all() if not account.consent and account.id not in settled
    )
    note_consent([learner for learner in refusing if store.lessons.of(learner, most=1)], False)
