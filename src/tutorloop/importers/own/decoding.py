"""The lines of a text file, in whichever encoding it was saved."""

from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import from_path

from tutorloop.importers import limits
from tutorloop.importers.report import Report
from tutorloop.importers.text import as_seen
from tutorloop.records import UserError

# What Excel and Notepad write on English and Chinese systems. A longer list misreads short files.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "gb18030", "cp1252"]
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
    # Maths is dense in symbols, which the default threshold takes for a wrong decoding.
    matches = from_path(path, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False)
    # They come best first, but text that is valid UTF-8 is UTF-8, however odd it looks.
    match = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if match is None:
        raise UserError(f"{path}: this is not text in a known encoding; {_MEND}")
    if not match.encoding.startswith("utf"):
        report.noted[f"file read as {match.encoding}"] += 1
    return match.encoding
