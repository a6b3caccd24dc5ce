"""Progress bars and log lines. Both go to stderr, which leaves stdout to results."""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from operator import itemgetter

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)

_SECONDS_BETWEEN_LINES = 20
_PLURAL = re.compile(r"^((?:\w+ )?(?:candidate|dialogue|example|judgement|prompt|ranking|record|turn))s\b")


def say(message: str) -> None:
    console.print(message)


def complain(message: str) -> None:
    """Unlike `say`, this is heard from every rank."""
    console.quiet = False
    say(message)


def on_one_line(text: str) -> str:
    """Users' text, with nothing in it that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def describe(counts: Mapping[str, int]) -> str:
    """A label is plural, as in "records left out", and its noun becomes singular for a count of one."""
    return "; ".join(
        f"{count:,} {what if count > 1 else _PLURAL.sub(itemgetter(1), what)}"
        for what, count in sorted(counts.items())
        if count
    )


@contextmanager
def progress(label: str, total: int | None, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each amount finished. A log file gets lines in place of a bar."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn())
    bar = Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
    )
    task = bar.add_task(label, total=total, completed=done)
    started = said = time.monotonic()

    def advance(amount: int) -> None:
        nonlocal done, said
        done += amount
        bar.advance(task, amount)
        if bar.disable and time.monotonic() - said > _SECONDS_BETWEEN_LINES:
            said = time.monotonic()
            say(f"{label}: {done}/{total or '?'} after {said - started:.0f} s")

    with bar:
        yield advance
