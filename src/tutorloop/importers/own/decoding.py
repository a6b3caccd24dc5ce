"""The lines of a text file, in whichever encoding it was saved."""

from collections.abc import Iterator
from pathlib import Path

from tutorloop.importers import limits
from tutorloop.importers.report import Report
from tutorloop.importers.text import as_seen
from tutorloop.records import UserError
from tutorloop.records.encodings import encoding_of

_MEND = "save it as UTF-8, or name its encoding with --encoding (--roster-encoding, --problems-encoding)"


def text_lines(path: Path, encoding: str | None, report: Report) -> Iterator[str]:
    limits.check_size(path)
    encoding = encoding or _detected(path, report)
    try:
        with path.open(encoding=encoding) as file:
            for number, line in enumerate(iter(lambda: file.readline(limits.LINE_CHARACTERS + 1), ""), 1):
                if len(line) > limits.LINE_CHARACTERS:
                    raise UserError(
                        f"{path}, line {number}: over the limit of {limits.LINE_CHARACTERS:,} characters; "
                        "write one turn a line"
                    )
                if "\0" in line:
                    raise UserError(f"{path}, line {number}: this is not {encoding} text; {_MEND}")
                yield as_seen(line.removeprefix("\ufeff"))  # Joined files have a mark in the middle too.
    except LookupError as error:
        raise UserError(f"{path}: there is no encoding {encoding!r}; use a name such as gb18030") from error
    except UnicodeError as error:
        raise UserError(f"{path}: this is not {encoding} text; {_MEND}") from error


def _detected(path: Path, report: Report) -> str:
    if (encoding := encoding_of(path)) is None:
        raise UserError(f"{path}: this is not text in a known encoding; {_MEND}")
    if not encoding.startswith("utf"):
        report.noted[f"file read as {encoding}"] += 1
    return encoding
