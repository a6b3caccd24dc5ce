"""Tokens. Each is made from a seed in the store and a key outside it.

So a token can be shown again on the machine that made it, while a copy of the store gives none away.
"""

import hashlib
import hmac
import os
import re
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from tutorloop.records.erased import erased_file
from tutorloop.records.files import PRIVATE
from tutorloop.records.keys import secret_key

_SIGNS = "23456789abcdefghjkmnpqrstuvwxyz"  # None looks like another.
_LENGTH = 20  # 99 bits, so a fast hash will do.
_GROUP = 5

TOKEN = re.compile("-".join([f"[{_SIGNS}]{{{_GROUP}}}"] * (_LENGTH // _GROUP)), re.IGNORECASE)
_RENEWAL = re.compile(r"^(\w{64}) (\w{64}) (\w{32})$", re.MULTILINE)


class Stored(NamedTuple):
    """What the store holds in place of a token."""

    token_hash: str
    token_seed: str


def new_token() -> tuple[str, Stored]:
    token = token_of(seed := secrets.token_hex(16))
    return token, Stored(hashed(token), seed)


def token_of(seed: str) -> str:
    key = secret_key("TUTORLOOP_TOKEN_KEY", "~/.tutorloop/token.key", "it lets tokens be shown again")
    number = int.from_bytes(hmac.digest(key, seed.encode(), "sha256"))
    signs = "".join(_SIGNS[number // len(_SIGNS) ** place % len(_SIGNS)] for place in range(_LENGTH))
    return "-".join(signs[at : at + _GROUP] for at in range(0, _LENGTH, _GROUP))


def hashed(token: str) -> str:
    """As a child may type it: in capitals, with spaces, or with no hyphens."""
    return hashlib.sha256(re.sub("[^a-z0-9]", "", token.lower()).encode()).hexdigest()


def note_renewals(by_old_hash: Mapping[str, Stored]) -> None:
    """Outside the store, where restoring a backup cannot undo them."""
    (path := _renewals_file()).parent.mkdir(parents=True, exist_ok=True)
    path.touch(PRIVATE)
    with path.open("a", encoding="ascii") as file:
        file.write("".join(f"\n{old} {' '.join(new)}\n" for old, new in by_old_hash.items()))
        file.flush()
        os.fsync(file.fileno())


def renewals() -> dict[str, Stored]:
    """The newest token that followed each replaced one, by that one's hash."""
    text = _renewals_file().read_text("ascii", "replace") if _renewals_file().exists() else ""
    newest: dict[str, Stored] = {}
    for old, new, seed in reversed(_RENEWAL.findall(text)):
        newest.setdefault(old, newest.get(new, Stored(new, seed)))
    return newest


def _renewals_file() -> Path:
    return erased_file().with_name("renewals.txt")
