"""An account of one import: what went in, what came out, and what became of the rest."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from tutorloop.records.progress import counted

_LISTED = 8
_WIDTH = 40


@dataclass
class Coverage:
    """How well a problem bank covers the logs."""

    problems: int
    logs: int = 0
    matched: int = 0
    used: set[int] = field(default_factory=set)
    missing: Counter[str] = field(default_factory=Counter)
    """Logs by the problem id that the bank lacks."""
    keyless: int = 0
    """How many of the problems have no answer."""

    def summary(self) -> str:
        missing = f"; ids not in it: {listed(self.missing)}" if self.missing else ""
        return (
            f"{self.matched} of {counted(self.logs, 'log')} matched ({self.matched / (self.logs or 1):.0%}), "
            f"using {len(self.used)} of {counted(self.problems, 'problem')}{missing}"
        )

    def missing_keys(self) -> str:
        if self.keyless == self.problems:
            return "no problem has a key; call the column of keys `answer`"
        return f"no key for {counted(self.keyless, 'problem')}" if self.keyless else ""


@dataclass
class Report:
    rows: int = 0
    made: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    """How many rows, turns or other parts, by reason."""
    masked: Counter[str] = field(default_factory=Counter)
    noted: Counter[str] = field(default_factory=Counter)
    """Readings that a user may want to check."""
    coverage: Coverage | None = None
    refused: int = 0

    def refuse(self, reason: str) -> None:
        """Count what is left out for want of consent."""
        self.left_out[reason] += 1
        self.refused += 1

    def summary(self) -> str:
        made = ", ".join(counted(count, kind.replace("_", " ")) for kind, count in self.made.items())
        first = f"{counted(self.rows, 'row')} gave {made or 'no records'}"
        more = {
            "masked": tallied(self.masked),
            "problem bank": self.coverage.summary() if self.coverage else "",
            "bank's keys": self.coverage.missing_keys() if self.coverage else "",
            "noted": tallied(self.noted),
        }
        lines = (f"  {title}: {text}" for title, text in more.items() if text)
        return "\n".join([f"{first}; left out: {tallied(self.left_out) or 'nothing'}", *lines])


def quoted(value: object) -> str:
    text = str(value)
    return repr(f"{text[:_WIDTH]}…" if len(text) > _WIDTH else text)


def listed(values: Iterable[object]) -> str:
    first = [quoted(value) for value in islice(values, _LISTED + 1)]
    return ", ".join(first[:_LISTED]) + (" and more" if len(first) > _LISTED else "")


def tallied(counts: Counter[str]) -> str:
    return ", ".join(f"{reason} ({count})" for reason, count in counts.most_common() if count)
