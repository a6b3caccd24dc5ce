"""Tokens. Each is made from a seed in the store and a key outside it.

So a token can be shown again on the machine that made it, while a copy of the store gives none away.
"""

import hashlib
import hmac
import re

from tutorloop.records.keys import secret_key

_SIGNS = "23456789abcdefghjkmnpqrstuvwxyz"  # None looks like another.
_LENGTH = 20  # 99 bits, so a fast hash will do.
_GROUP = 5

TOKEN = re.compile("-".join([f"[{_SIGNS}]{{{_GROUP}}}"] * (_LENGTH // _GROUP)), re.IGNORECASE)


def token_of(seed: str) -> str:
    key = secret_key("TUTORLOOP_TOKEN_KEY", "~/.tutorloop/token.key", "it lets tokens be shown again")
    number = int.from_bytes(hmac.digest(key, seed.encode(), "sha256"))
    signs = "".join(_SIGNS[number // len(_SIGNS) ** place % len(_SIGNS)] for place in range(_LENGTH))
    return "-".join(signs[at : at + _GROUP] for at in range(0, _LENGTH, _GROUP))


def hashed(token: str) -> str:
    """As a child may type it: in capitals, with spaces, or with no hyphens."""
    return hashlib.sha256(re.sub("[^a-z0-9]", "", token.lower()).encode()).hexdigest()
