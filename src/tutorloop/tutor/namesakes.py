"""Which row of a roster is which account, when people share a name.

A wrong match would give one child the token of another, and a missed one would leave a "no" unheard. So
what is in doubt is an error.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from textwrap import shorten

from tutorloop.importers.privacy.lexicon import HAN
from tutorloop.records import UserError

_LONGEST_LIST = 300
_LONGEST_SEAT_NUMBER = 2


@dataclass(frozen=True, eq=False)
class Identity:
    """What a row or an account says about a person. An empty id or class is not known."""

    name: str
    school_id: str = ""
    class_name: str = ""

    @cached_property
    def bare_name(self) -> str:
        """Without the brackets that `labels` adds."""
        for mark in self.marks:
            if (bare := self.name.removesuffix(f" ({mark})")) != self.name:
                return bare
        return self.name

    @cached_property
    def marks(self) -> list[str]:
        """What may tell them from a namesake, the most familiar first."""
        both = f"{self.class_name} {self.school_id}".strip()
        return [mark for mark in (self.class_name, self.school_id, both) if mark]

    @cached_property
    def name_key(self) -> tuple[str, ...]:
        family, _, given = self.bare_name.partition(",")
        return _words(f"{given} {family}")

    @cached_property
    def id_key(self) -> str:
        """A spreadsheet drops the zeros of 007."""
        return re.sub(r"^0+(?=\d+$)", "", self.school_id.casefold())

    @cached_property
    def class_key(self) -> str:
        return class_key(self.class_name)

    def could_be(self, other: "Identity") -> bool:
        return not (_differ(self.id_key, other.id_key) or _differ(self.class_key, other.class_key))

    def __str__(self) -> str:
        return f"{self.bare_name} ({self.marks[-1]})" if self.marks else self.name


_Pairs = dict[Identity, Identity]
"""From a row to its account."""


def class_key(name: str) -> str:
    """7B is 7 b, and 三(2)班 is 三2班, but 1-11 is not 11-1."""
    text = unicodedata.normalize("NFKC", name).casefold()
    return " ".join(re.findall(r"\d+|[^\W\d_]", text))


def by_name(people: Iterable[Identity]) -> dict[tuple[str, ...], list[Identity]]:
    groups = defaultdict(list)
    for person in people:
        groups[person.name_key].append(person)
    return groups


def match(rows: Sequence[Identity], accounts: Sequence[Identity], moved: bool = False) -> _Pairs:
    """The account of each row that has one. With `moved`, those in doubt are the same people."""
    pairs = _marked_in_the_name(rows, accounts)
    shared_ids = _shared_ids(rows, accounts)
    unsure_ids = _unsure_ids(rows, accounts) - shared_ids
    sure_ids = {row.id_key for row in rows if row.id_key} - shared_ids - unsure_ids
    rules: list[Callable[[Identity, Identity], object]] = [
        lambda row, account: (
            row.id_key and (row.id_key, row.class_key) == (account.id_key, account.class_key)
        ),
        lambda row, account: row.id_key == account.id_key and row.id_key in sure_ids,
        lambda row, account: row.class_key and row.class_key == account.class_key and row.could_be(account),
        Identity.could_be,
    ]
    for rule in rules:
        pairs |= _only_fits(_left(rows, accounts, pairs), rule)
    for row, others in _left(rows, accounts, pairs).items():
        if possible := [account for account in others if row.could_be(account)]:
            raise _cannot_tell(row, possible)
    pairs |= _respelled(rows, accounts, pairs, shared_ids, moved)
    lookalikes = _only_fits(_left(rows, accounts, pairs), lambda row, account: True)
    doubtful = _seem_moved(lookalikes, rows, pairs, unsure_ids)
    if moved:
        return pairs | {
            row: account
            for row, account in lookalikes.items()
            if row in doubtful or not _differ(row.id_key, account.id_key)
        }
    if in_doubt := {row: lookalikes[row] for row in doubtful} | _seem_chance(pairs, rows, accounts):
        named = "; ".join(f"{row} and the {account} who is enrolled" for row, account in in_doubt.items())
        raise UserError(
            f"these may be the same people, so nothing was changed: {shorten(named, _LONGEST_LIST)}. If they "
            "are, add --moved. If not, list both in one roster, or write the new one as 'NAME (7B)'"
        )
    return pairs


def labels(people: Sequence[Identity]) -> dict[Identity, str]:
    """A name for each that no other has. Namesakes get their class or id in brackets."""
    names = {}
    for group in by_name(people).values():
        counts = Counter(mark.casefold() for person in group for mark in set(person.marks))
        for person in group:
            mark = next((mark for mark in person.marks if counts[mark.casefold()] == 1), "")
            marked = mark and (len(group) > 1 or person.name != person.bare_name)
            names[person] = f"{person.bare_name} ({mark})" if marked else person.name
    return names


def moved_to(account: Identity, row: Identity) -> Identity:
    """The account with the row's id and class."""
    school_id = account.school_id if row.id_key in ("", account.id_key) else row.school_id
    class_name = account.class_name if row.class_key in ("", account.class_key) else row.class_name
    name = row.name if account.name_key in _names_with_marks(row) else account.bare_name
    changed = Identity(name, school_id, class_name)
    return replace(changed, name=f"{name} ({changed.marks[0]})") if name != account.name else changed


def _words(name: str) -> tuple[str, ...]:
    spaced = re.sub(f"([{HAN}])", r" \1 ", unicodedata.normalize("NFKC", name).casefold())
    return tuple(re.findall(r"[^\s.,()'’·•・-]+", spaced))


def _differ(one: str, other: str) -> bool:
    return bool(one and other and one != other)


def _names_with_marks(row: Identity) -> list[tuple[str, ...]]:
    return [Identity(f"{row.bare_name} ({mark})").name_key for mark in row.marks]


def _marked_in_the_name(rows: Sequence[Identity], accounts: Sequence[Identity]) -> _Pairs:
    """The "王伟 (7B)" of a list of names is the 王伟 of a table whose class is 7B, and the reverse."""
    plain_rows, plain_accounts = (
        by_name(person for person in both if not person.marks) for both in (rows, accounts)
    )
    pairs = {
        row: account
        for account in accounts
        for name in _names_with_marks(account)
        for row in plain_rows.get(name, ())
    }
    pairs |= {
        row: account
        for row in rows
        for name in _names_with_marks(row)
        for account in plain_accounts.get(name, ())
    }
    suitors = Counter(pairs.values())
    return {row: account for row, account in pairs.items() if suitors[account] == 1}


def _shared_ids(rows: Sequence[Identity], accounts: Sequence[Identity]) -> set[str]:
    """Ids that several people have, as when each class is numbered from 1."""
    shared = {
        key
        for people in (rows, accounts)
        for key, count in Counter(person.id_key for person in people).items()
        if count > 1
    }
    holders = {account.id_key: account.name_key for account in accounts if account.id_key}
    known = [row for row in rows if row.id_key in holders]
    others = [row for row in known if holders[row.id_key] != row.name_key]
    return shared | set(holders) if len(others) > max(1, len(known) / 2) else shared


def _unsure_ids(rows: Sequence[Identity], accounts: Sequence[Identity]) -> set[str]:
    """One row alone that has an account's name and short number may just have the same seat elsewhere."""
    in_rows, in_accounts = (
        {(person.name_key, person.id_key) for person in both if person.id_key} for both in (rows, accounts)
    )
    agreeing = in_rows & in_accounts
    return {key for _, key in agreeing if len(agreeing) == 1 and len(key) <= _LONGEST_SEAT_NUMBER}


def _left(
    rows: Sequence[Identity], accounts: Sequence[Identity], pairs: _Pairs
) -> dict[Identity, list[Identity]]:
    """Each row with no account yet, and the accounts of its name that no row has."""
    taken = set(pairs.values())
    free = by_name(account for account in accounts if account not in taken)
    return {row: free.get(row.name_key, []) for row in rows if row not in pairs}


def _only_fits(left: dict[Identity, list[Identity]], fits: Callable[[Identity, Identity], object]) -> _Pairs:
    """Where a row fits one account, and no other row fits that."""
    fitting = {row: [account for account in others if fits(row, account)] for row, others in left.items()}
    suitors = Counter(account for others in fitting.values() for account in others)
    return {
        row: candidates[0]
        for row, candidates in fitting.items()
        if len(candidates) == 1 and suitors[candidates[0]] == 1
    }


def _cannot_tell(row: Identity, possible: list[Identity]) -> UserError:
    if len(possible) > 1:
        return UserError(
            f"{row} could be {' or '.join(map(str, possible))}, so nothing was changed; "
            "give the roster an id or class column"
        )
    return UserError(
        f"several rows could be the {possible[0]} who has an account, so nothing was changed; "
        "first enrol a roster with only that one's row, which gives the account its id and class"
    )


def _respelled(
    rows: Sequence[Identity], accounts: Sequence[Identity], pairs: _Pairs, shared_ids: set[str], moved: bool
) -> _Pairs:
    """Rows that have an account's id, and its name in another spelling."""
    taken = set(pairs.values())
    holders = {account.id_key: account for account in accounts if account.id_key and account not in taken}
    found = {}
    for row in rows:
        holder = holders.get(row.id_key)
        if holder and row not in pairs and row.id_key not in shared_ids and row.could_be(holder):
            is_alike = bool(set(row.name_key) & set(holder.name_key))
            if not is_alike or (not moved and _may_have_the_seat_of(row, holder)):
                raise UserError(
                    f"{row.name} has the id {row.school_id}, which is that of {holder.name}, so nothing was "
                    f"changed. If they are one person, {'add --moved' if is_alike else 'correct the name'}. "
                    "If not, correct the id, or list both in one roster"
                )
            found[row] = holder
    return found


def _may_have_the_seat_of(row: Identity, holder: Identity) -> bool:
    """A leaver's short number passes to a newcomer, who may well have the same family name."""
    new, old = set(row.name_key), set(holder.name_key)
    respelled = all(get_close_matches(word, old - new, cutoff=0.8) for word in new - old)
    return len(row.id_key) <= _LONGEST_SEAT_NUMBER and not respelled


def _seem_moved(
    lookalikes: _Pairs, rows: Sequence[Identity], pairs: _Pairs, unsure_ids: set[str]
) -> list[Identity]:
    """A few namesakes are chance. Most of a class, or one who is missing from their old class, is not."""
    sizes = Counter(row.class_key for row in rows)
    alike = Counter(row.class_key for row in lookalikes)
    listed_again = {account.class_key for account in pairs.values()}
    return [
        row
        for row, account in lookalikes.items()
        if alike[row.class_key] > max(1, sizes[row.class_key] / 2)
        or (row.id_key == account.id_key and row.id_key in unsure_ids)
        or (account.class_key in listed_again and not _differ(row.id_key, account.id_key))
    ]


def _seem_chance(pairs: _Pairs, rows: Sequence[Identity], accounts: Sequence[Identity]) -> _Pairs:
    """Where a roster and the store have little in common, a name alone may be a namesake's."""
    if 2 * len(pairs) >= min(len(rows), len(accounts)):
        return {}
    return {
        row: account
        for row, account in pairs.items()
        if not ((row.id_key and account.id_key) or (row.class_key and account.class_key))
        and (row.name_key == account.name_key and "(" not in row.name)
    }
