"""Secret keys that are made on first use."""

import os
import secrets
from pathlib import Path

from filelock import FileLock

from tutorloop.records.errors import UserError
from tutorloop.records.files import write_text
from tutorloop.records.progress import say

_SHORTEST_KEY = 16


def secret_key(variable: str, file: str, purpose: str) -> bytes:
    """The value of an environment variable, or else what `file` holds."""
    where, key = variable, os.environ.get(variable)
    if key is None:
        if not (path := Path(file).expanduser()).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):
                if not path.exists():
                    write_text(path, secrets.token_hex(32) + "\n")
                    say(f"Made {path}. Keep it, and keep it private: {purpose}.")
        where, key = str(path), path.read_text()
    if len(key.strip()) < _SHORTEST_KEY:
        raise UserError(f"{where}: the key could be guessed; use at least {_SHORTEST_KEY} random characters")
    return key.strip().encode()
