"""`python -m tutorloop`, for launchers that take a module."""

import sys

from tutorloop.cli import main

if __name__ == "__main__":
    sys.exit(main())
