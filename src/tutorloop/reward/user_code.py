"""A function or class in a user's Python file, named as FILE.py:NAME."""

import math
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, Self, SupportsFloat, cast

from tutorloop.records import UserError
from tutorloop.records.base import digest
from tutorloop.records.text import reading


@dataclass(frozen=True)
class UserCode:
    """It can be pickled. It holds the file's text, so every rank runs the text that was hashed."""

    path: Path
    name: str
    text: str = field(repr=False)

    @classmethod
    def read(cls, reference: str) -> Self:
        """Runs the file, so that a fault in it is found at once."""
        file, _, name = reference.rpartition(":")
        if not (file.endswith(".py") and name.isidentifier()):
            raise UserError(f"{reference}: write it as FILE.py:NAME, such as rewards.py:brevity")
        with reading(Path(file)) as opened:
            code = cls(Path(file), name, opened.read())
        code.load()
        return code

    @property
    def digest(self) -> str:
        return digest(self.name, self.text)

    def __str__(self) -> str:
        return f"{self.path}:{self.name}"

    def load(self) -> Callable[..., Any]:
        with self.running():
            found = getattr(_module(self.path, self.text), self.name, None)
        if not callable(found):
            raise UserError(f"{self.path} has no function or class called {self.name}; check the name")
        return cast(Callable[..., Any], found)

    @contextmanager
    def running(self) -> Iterator[None]:
        """An exception is reported with its line in the file. Prints go to stderr, apart from results."""
        try:
            with redirect_stdout(sys.stderr):
                yield
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == str(self.path)]
            cause = str(error)
            if isinstance(error, SyntaxError) and error.filename == str(self.path):
                lines, cause = [error.lineno], error.msg
            where = f"{self.path}, line {lines[-1]}" if lines else self
            raise UserError(f"{where}: {type(error).__name__}: {cause}") from error


@cache
def _module(path: Path, text: str) -> ModuleType:
    module = ModuleType(f"tutorloop_user_{digest(path, text)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # Dataclasses and pickle look for their module there.
    exec(compile(text, str(path), "exec"), vars(module))
    return module


def number(value: object, what: str) -> float:
    """A number of Python's, NumPy's or torch's. Text is refused, even where it spells one."""
    if not isinstance(value, SupportsFloat) or isinstance(value, str):
        raise TypeError(f"{what} is {'None' if value is None else type(value).__name__}, not a number")
    if not math.isfinite(converted := float(value)):
        raise ValueError(f"{what} is {converted}, not a finite number")
    return converted
