"""Learners and teachers, and their tokens."""

import hashlib
import re
import secrets
import unicodedata
from collections.abc import Sequence
from time import time
from typing import Any, Literal, NamedTuple

from sqlalchemy import Executable, bindparam, case, delete, insert, select, update
from sqlalchemy.exc import IntegrityError

from tutorloop.importers.privacy.roster import person_named
from tutorloop.records import Strict, UserError
from tutorloop.tutor.store.database import Database
from tutorloop.tutor.store.tables import people

Role = Literal["learner", "teacher"]

_TOKEN_SIGNS = "23456789abcdefghjkmnpqrstuvwxyz"  # None looks like another.
_TOKEN_LENGTH = 20  # 99 bits, so a fast hash will do.
_LONGEST_NAME = 80

TOKEN = re.compile("-".join([f"[{_TOKEN_SIGNS}]{{5}}"] * (_TOKEN_LENGTH // 5)), re.IGNORECASE)


class Account(Strict):
    id: str
    """Random. It stands for the learner in exported logs."""
    name: str
    role: Role
    consent: bool
    """To training on their lessons."""
    goals: str
    interests: str


class Newcomer(NamedTuple):
    name: str
    role: Role = "learner"
    consent: bool = False


_ACCOUNTS = select(*(people.c[name] for name in Account.model_fields))
_WITH_TOKEN = _ACCOUNTS.where(people.c.token_hash == bindparam("token"))
_SAME_MINUTE = people.c.minute == bindparam("now")
_COUNT_REQUEST = (
    update(people)
    .where(people.c.id == bindparam("account"), ~_SAME_MINUTE | (people.c.requests < bindparam("most")))
    .values(minute=bindparam("now"), requests=case((_SAME_MINUTE, people.c.requests + 1), else_=1))
)


class People:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, new: Sequence[Newcomer]) -> dict[str, str]:
        """All or none. Returns each one's token, of which only a hash is kept."""
        tokens, rows = {}, []
        taken = {account.name.casefold() for account in self.all()}
        for written, role, consent in new:
            if (name := _name(written)).casefold() in taken:
                raise UserError(
                    f"{name!r} is taken, so nobody was added; tell them apart, as in '{name} (7B)'"
                )
            taken.add(name.casefold())
            tokens[name] = _token()
            account = Account(
                id=secrets.token_hex(8), name=name, role=role, consent=consent, goals="", interests=""
            )
            rows.append(dict(account) | {"token_hash": _hash(tokens[name]), "minute": 0, "requests": 0})
        try:
            with self._database.changing() as connection:
                connection.execute(insert(people), rows)
        except IntegrityError as error:
            raise UserError("one of these names was added just now; run the command again") from error
        return tokens

    def all(self) -> list[Account]:
        return sorted(self._found(_ACCOUNTS), key=lambda account: account.name)

    def named(self, name: str) -> Account:
        wanted = _plain(name).casefold()
        if not (
            found := [account for account in self.all() if wanted in (account.name.casefold(), account.id)]
        ):
            raise UserError(f"nobody is called {name!r}; `tutorloop learners list` shows the names")
        return found[0]

    def with_id(self, account: str) -> Account | None:
        return next(iter(self._found(_ACCOUNTS.where(people.c.id == account))), None)

    def with_token(self, token: str) -> Account | None:
        return next(iter(self._found(_WITH_TOKEN, token=_hash(token))), None)

    def renew_token(self, account: Account) -> str:
        self.change(account, token_hash=_hash(token := _token()))
        return token

    def change(self, account: Account, **values: Any) -> None:
        self._database.change(update(people).where(people.c.id == account.id).values(values))

    def count_request(self, account: Account, most: int) -> bool:
        """False once there have been `most` in this minute, on all workers together."""
        return self._database.change(_COUNT_REQUEST, account=account.id, most=most, now=int(time() // 60))

    def erase(self, account: Account) -> None:
        """With their lessons, flags, alerts and practice."""
        self._database.change(delete(people).where(people.c.id == account.id))
        self._database.purge()

    def _found(self, query: Executable, **values: object) -> list[Account]:
        return [Account(**row._asdict()) for row in self._database.rows(query, **values)]


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def _name(written: str) -> str:
    """It starts with a letter or digit, so that it is no formula in a sheet of tokens."""
    name = _plain(written)
    if not (name[:1].isalnum() and name.isprintable() and len(name) <= _LONGEST_NAME):
        raise UserError(
            f"{name[:_LONGEST_NAME]!r}: a name starts with a letter or digit, and has at most {_LONGEST_NAME}"
        )
    person_named("the name", name)  # Exported logs must be able to mask it.
    return name


def _token() -> str:
    return "-".join(
        "".join(secrets.choice(_TOKEN_SIGNS) for _ in range(5)) for _ in range(_TOKEN_LENGTH // 5)
    )


def _hash(token: str) -> str:
    """As a child may type it: in capitals, with spaces, or with no hyphens."""
    return hashlib.sha256(re.sub("[^a-z0-9]", "", token.lower()).encode()).hexdigest()
