"""Running a command with its output sent where a shell would send it."""

import os
from contextlib import redirect_stdout
from pathlib import Path

from tutorloop.cli import main

FAILING = ("a full disk", "a closed pipe")


def passed_to(output, *arguments, mode="w"):
    """The exit code. `output` is a path, or one of FAILING."""
    if output == "a closed pipe":
        reader, writer = os.pipe()
        os.close(reader)
        file = os.fdopen(writer, mode)
    else:
        file = Path("/dev/full" if output == "a full disk" else output).open(mode)  # noqa: SIM115
    with file, redirect_stdout(file):
        return main([str(argument) for argument in arguments])
