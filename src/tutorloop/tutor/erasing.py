"""Erasing a learner: their own rows, and their name in what others wrote."""

from functools import partial

from tutorloop.importers import Report
from tutorloop.importers.privacy.pseudonyms import Names, pseudonym_key
from tutorloop.records.base import with_texts
from tutorloop.records.erased import erased_learners
from tutorloop.tutor.consent import list_refusals, withdraw_again
from tutorloop.tutor.exports import people_of
from tutorloop.tutor.store import Store
from tutorloop.tutor.store.people import Account


def erase(account: Account, store: Store) -> None:
    """With the account gone, no export could mask its name. So that is done first, for good."""
    others = [own for own in store.people.all() if own.id != account.id]
    names = Names(people_of([account]), pseudonym_key(), Report())
    namesakes = names.characters("\n".join(own.name for own in others))
    mask = partial(names.replace, characters=namesakes)
    for other in others:
        store.people.change(other, goals=mask(other.goals), interests=mask(other.interests))
        for lesson, notes in store.lessons.flags_of(other.id).items():
            for round_, note in notes.items():
                store.lessons.flag(lesson, round_, mask(note))
        for alert in store.alerts.of(other.id):
            store.alerts.reword(alert, mask)
        for stored in store.lessons.of(other.id):
            _mask_lesson(stored.id, names, namesakes, store)
    store.people.erase(account)


def erase_again(store: Store) -> int:
    """Those whom a restored backup has brought back. Returns how many. Withdrawals are applied too."""
    withdraw_again(store)
    erased = erased_learners()
    returned = [account for account in store.people.all() if account.id in erased]
    for account in returned:
        erase(account, store)
    list_refusals(store)
    return len(returned)


def _mask_lesson(lesson: str, names: Names, namesakes: set[tuple[str, ...]], store: Store) -> None:
    while stored := store.lessons.get(lesson):
        before = stored.state
        story = names.characters(before.task.model_dump_json()) if before.task else set()
        masked = with_texts(before, partial(names.replace, characters=namesakes | story))
        stored.state = masked.model_copy(update={"task": before.task})
        if stored.state == before or store.lessons.save(stored, touch=False):
            return
