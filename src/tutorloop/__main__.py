"""The `tutorloop` program, and `python -m tutorloop` for launchers that take a module."""

import gc
import sys
from io import TextIOWrapper

from tutorloop.cli import main


def program() -> None:
    # The libraries make many lasting objects. To search those for garbage, as they are imported
    # and again at the exit, is a quarter of a short command's time.
    gc.set_threshold(50_000)
    if isinstance(sys.stdout, TextIOWrapper):  # A terminal's encoding may lack Chinese.
        sys.stdout.reconfigure(errors="backslashreplace")
    code = main()
    gc.freeze()
    sys.exit(code)


if __name__ == "__main__":
    program()
