"""Enrolling a roster: newcomers get accounts, and those who have one keep it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tutorloop.records import UserError
from tutorloop.records.erased import withdrawn_learners
from tutorloop.tutor.consent import set_consent
from tutorloop.tutor.namesakes import Identity, by_name, class_key, labels, match, moved_to
from tutorloop.tutor.rosters import Row
from tutorloop.tutor.store import Store
from tutorloop.tutor.store.people import Account, Deliver, Newcomer, checked_name


@dataclass(frozen=True)
class Enrolment:
    """What a roster would change."""

    names: list[str]
    """Of everyone on it, in its order, as their accounts are called."""
    new: list[Newcomer]
    kept: list[tuple[Row, Account]]
    changed: list[Account]
    """Those with a new id or class, or a new namesake to be told from."""
    refusing: list[Account]
    consenting: list[Account]
    """Those who had given no answer, and now say yes."""
    notes: list[str]
    """What whoever enrols should check."""

    @property
    def withdrawing(self) -> list[Account]:
        return [account for account in self.refusing if account.consent]


def plan_enrolment(
    store: Store, rows: Sequence[Row], consent: bool = False, moved: bool = False
) -> Enrolment:
    """`consent` is for newcomers about whom the roster has no say. Nothing is written."""
    listed = _distinct(rows)
    accounts = {
        Identity(account.name, account.school_id, account.class_name): account
        for account in store.people.all()
    }
    pairs = match(list(listed), list(accounts), moved)
    after = {identity: identity for identity in accounts} | {
        identity: moved_to(identity, row) for row, identity in pairs.items()
    }
    names = labels([*after.values(), *(row for row in listed if row not in pairs)])
    updated = {
        identity: accounts[identity].model_copy(
            update={"name": names[now], "school_id": now.school_id, "class_name": now.class_name}
        )
        for identity, now in after.items()
    }
    kept = [(listed[row], updated[identity]) for row, identity in pairs.items()]
    for row, account in kept:
        if row.role != account.role:
            raise UserError(
                f"{account.name} is enrolled as a {account.role} and listed as a {row.role}, so nothing was "
                "changed; correct the role, or write another name for another person"
            )
    unanswered = store.people.awaiting_consent() - withdrawn_learners()
    asking = [account for row, account in kept if row.consent == "yes" and not account.consent]
    notes = [
        f"{accounts[identity].name} is now called {now.name}."
        for identity, now in updated.items()
        if now.name != accounts[identity].name
    ]
    notes += [
        f"{row.name} has the id of {updated[identity].name}, whose name and token are kept."
        for row, identity in pairs.items()
        if row.id_key and row.id_key == identity.id_key and row.name_key != identity.name_key
    ]
    enrolled = by_name(accounts)
    notes += [
        f"{names[row]} is new, and has a namesake who was enrolled before."
        for row in listed
        if row not in pairs and row.name_key in enrolled
    ]
    if overruled := [account.name for account in asking if account.id not in unanswered]:
        notes.append(
            f"A roster's yes does not undo an earlier no: {', '.join(overruled)}. "
            "To give consent, run `tutorloop learners consent NAME… yes`."
        )
    if blank := [account.name for row, account in kept if row.consent == "blank" and account.consent]:
        notes.append(f"An empty cell does not withdraw consent; write no for that: {', '.join(blank)}.")
    return Enrolment(
        names=[updated[pairs[row]].name if row in pairs else names[row] for row in listed],
        new=[
            _newcomer(names[identity], row, consent)
            for identity, row in listed.items()
            if identity not in pairs
        ],
        kept=kept,
        changed=[now for identity, now in updated.items() if now != accounts[identity]],
        refusing=[account for row, account in kept if row.consent == "no"],
        consenting=[account for account in asking if account.id in unanswered],
        notes=notes,
    )


def enrol(store: Store, plan: Enrolment, deliver: Deliver) -> None:
    """A no is saved first, so that it holds even if the tokens cannot be delivered."""
    set_consent(store, plan.refusing, False)
    store.people.add(plan.new, deliver, plan.changed)
    set_consent(store, plan.consenting, True)


def in_class(store: Store, name: str) -> list[Account]:
    accounts = [account for account in store.people.all() if account.class_name]
    if found := [account for account in accounts if class_key(account.class_name) == class_key(name)]:
        return found
    known = ", ".join(sorted({account.class_name for account in accounts}))
    mend = f"the classes are {known}" if known else "no account has a class, so give its --roster"
    raise UserError(f"nobody is in the class {name!r}; {mend}")


def on_roster(store: Store, rows: Sequence[Row]) -> list[Account]:
    """The account of every row."""
    listed = _distinct(rows)
    accounts = {
        Identity(account.name, account.school_id, account.class_name): account
        for account in store.people.all()
    }
    pairs = match(list(listed), list(accounts))
    if missing := [str(row) for row in listed if row not in pairs]:
        raise UserError(f"not enrolled: {', '.join(missing)}; run `tutorloop learners add --roster` first")
    return [accounts[pairs[row]] for row in listed]


def _distinct(rows: Sequence[Row]) -> dict[Identity, Row]:
    """Rows with one name, id and class are one person, whose no outweighs their yes."""
    listed = {Identity(checked_name(row.name), row.school_id, row.class_name): row for row in rows}
    for group in by_name(listed).values():
        for at, one in enumerate(group):
            if not (first := next((earlier for earlier in group[:at] if earlier.could_be(one)), None)):
                continue
            if not (one.id_key and one.id_key == first.id_key and listed[one].role == listed[first].role):
                raise UserError(
                    f"{one} is listed twice, so nothing was changed; remove one row, "
                    "or tell two people apart with an id or class column"
                )
            if listed[first].consent != "no" and (answer := listed[one].consent) in ("no", "blank"):
                listed[first] = replace(listed[first], consent=answer)
            del listed[one]
    return listed


def _newcomer(name: str, row: Row, consent: bool) -> Newcomer:
    given = consent if row.consent is None else row.consent == "yes"
    return Newcomer(name, row.role, given, row.school_id, row.class_name, not given and row.consent != "no")
