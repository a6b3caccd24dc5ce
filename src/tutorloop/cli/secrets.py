"""Commands that print passwords or tokens."""

import os
import stat
import sys
from contextlib import suppress


def keep_output_private() -> None:
    """The shell's `>` makes a file that everyone on the machine can read."""
    with suppress(OSError):  # It may be someone else's file, or no file.
        if stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode):
            os.fchmod(sys.stdout.fileno(), 0o600)
