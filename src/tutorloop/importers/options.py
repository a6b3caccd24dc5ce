"""What a user can say about their own logs. The docstrings are the command line's help."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal, cast, get_args

from tutorloop.importers.own.vocabulary import folded
from tutorloop.importers.privacy.consent import Sense, Senses
from tutorloop.records import UserError

_ANY_OWN = ("problems", "problems_encoding", "roster", "roster_encoding", "no_mask", "consent_column")
_SPOKEN = (*_ANY_OWN, "encoding", "role", "outcome", "rating_scale", "blank_lines")
_TAKEN = {
    "chat": (*_ANY_OWN, "keep"),
    "transcript": _SPOKEN,
    "table": (*_SPOKEN, "column", "keep", "sheet", "date_order", "date_cells"),
}


@dataclass(frozen=True, kw_only=True)
class Options:
    column: tuple[str, ...] = ()
    """FIELD=HEADER, such as text=Said. FIELD= alone reads no such column. Repeat it for more."""
    role: tuple[str, ...] = ()
    """SPEAKER=tutor, student, skip or (in a transcript) text. '*' is every unknown speaker."""
    outcome: tuple[str, ...] = ()
    """VALUE=solved, revealed, unsolved or skip."""
    rating_scale: tuple[float, float] = (1, 5)
    """The worst and the best rating in the files."""
    keep: tuple[str, ...] = ()
    """Another column to keep, as a label of each turn, or another key of a chat row."""
    sheet: tuple[str, ...] = ()
    """A sheet to read. By default, every visible sheet that has the columns."""
    blank_lines: Literal["split", "ignore"] | None = None
    """Whether blank lines end a conversation, where nothing else marks one."""
    date_order: Literal["day/month", "month/day"] | None = None
    """How to read 01/02/2026 in the time column."""
    date_cells: Literal["day/month", "month/day", "iso"] | None = None
    """How to write back text that Excel turned into a date, such as the fraction 3/4."""
    encoding: str | None = None
    """The files' encoding, such as gb18030. By default it is detected."""
    problems: Path | None = None
    """A problem bank to join: a table, or JSON Lines."""
    problems_encoding: str | None = None
    """The problem bank's encoding."""
    roster: Path | None = None
    """A table or list of people, whose names become pseudonyms."""
    roster_encoding: str | None = None
    """The roster's encoding."""
    no_mask: bool = False
    """Mask nothing but the names on the roster."""
    consent_column: tuple[str, ...] = ()
    """HEADER=agrees, refuses or ignore: what a yes means in a column or key that may be consent."""

    def senses(self) -> Senses:
        given = pairs("consent-column", self.consent_column, get_args(Sense))
        return {folded(header): cast(Sense, sense) for header, sense in given.items()}

    def check(self, format: str) -> None:
        """An option that did nothing, such as a roster, would be believed to have worked."""
        for field in fields(self):
            if getattr(self, field.name) != field.default and field.name not in _TAKEN.get(format, ()):
                formats = ", ".join(name for name, taken in _TAKEN.items() if field.name in taken)
                raise UserError(f"--{field.name.replace('_', '-')} is for {formats}, not {format}; remove it")
        worst, best = self.rating_scale
        if not 0 < abs(best - worst) < float("inf"):
            raise UserError("--rating-scale: give the worst and the best rating, such as 0 10")


def pairs(option: str, given: tuple[str, ...], values: tuple[str, ...]) -> dict[str, str]:
    """An option's NAME=VALUE entries, each with one of `values`."""
    found = {}
    for entry in given:
        name, _, value = (part.strip() for part in entry.rpartition("="))
        if not name or value.lower() not in values:
            raise UserError(f"--{option} {entry}: write NAME=VALUE, with one of {', '.join(values)}")
        found[name] = value.lower()
    return found
