"""Sign-ins on the page. Each has a secret of its own, so that no browser has to keep a token."""

import secrets
from time import time

from sqlalchemy import bindparam, delete, insert, select, update

from tutorloop.tutor.store.database import Database
from tutorloop.tutor.store.people import Account
from tutorloop.tutor.store.tables import people, sign_ins
from tutorloop.tutor.store.tokens import hashed

_WATCH_SECONDS = 24 * 3600

_HOLDER = (
    select(*(people.c[name] for name in Account.model_fields))
    .join_from(people, sign_ins)
    .where(sign_ins.c.secret_hash == bindparam("secret"), sign_ins.c.ends_at > bindparam("after"))
)


class SignIns:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, account: Account, seconds: float) -> str:
        """Returns its secret, of which only a hash is kept."""
        secret = secrets.token_hex(24)
        row = {"secret_hash": hashed(secret), "account": account.id, "ends_at": time() + seconds}
        self._database.change(delete(sign_ins).where(sign_ins.c.ends_at < time() - _WATCH_SECONDS))
        self._database.change(insert(sign_ins).values(row))
        return secret

    def holder(self, secret: str) -> Account | None:
        return self._holder(secret, time())

    def watcher(self, secret: str) -> Account | None:
        """The holder of a sign-in that is open, or that ran out within the last day."""
        return self._holder(secret, time() - _WATCH_SECONDS)

    def end_in(self, secret: str, seconds: float) -> None:
        """One that has run out stays so."""
        still_open = (sign_ins.c.secret_hash == hashed(secret)) & (sign_ins.c.ends_at > time())
        self._database.change(update(sign_ins).where(still_open).values(ends_at=time() + seconds))

    def end(self, secret: str) -> None:
        self._database.change(delete(sign_ins).where(sign_ins.c.secret_hash == hashed(secret)))

    def _holder(self, secret: str, after: float) -> Account | None:
        rows = self._database.rows(_HOLDER, secret=hashed(secret), after=after)
        return Account(**rows[0]._asdict()) if rows else None
