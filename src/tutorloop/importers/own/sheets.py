"""Tables in CSV, TSV and workbooks, each found by its header."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

from tutorloop.importers import limits
from tutorloop.importers.own import workbooks
from tutorloop.importers.own.decoding import text_lines
from tutorloop.importers.own.vocabulary import Headers, folded
from tutorloop.importers.own.workbooks import Cells
from tutorloop.importers.report import Report, listed, quoted
from tutorloop.records import UserError

_DELIMITERS = ",\t;|，；"
_REMARK = re.compile(r"(?<=\S)\s*[(（][^()（）]*[)）]$")


class NoHeaderError(UserError):
    """Nothing near the top of the file names the columns."""


@dataclass(frozen=True)
class Layout:
    """The columns of one kind of table."""

    headers: Headers
    suffices: Callable[[Collection[str]], bool]
    """Whether a row that names these fields is the header."""
    needs: str
    mend: str
    chosen: Mapping[str, str] = field(default_factory=dict)
    """The user's own header for a field. An empty one turns the field off."""
    as_displayed: bool = False
    """Whether a workbook's cells are read as they show, and not as the values that they hold."""

    def candidates(self, cells: Sequence[str]) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for name, header in self.chosen.items():
            if header and (
                columns := [at for at, cell in enumerate(cells) if folded(cell) == folded(header)]
            ):
                found[name] = columns
        taken = set(chain(*found.values()))
        names = {at: self._name(cell[:80]) for at, cell in enumerate(cells) if at not in taken}
        for tier in self.headers:
            settled = {*found, *self.chosen}
            for at, header in names.items():
                if header in tier and tier[header] not in settled:
                    found.setdefault(tier[header], []).append(at)
        return found

    def _name(self, cell: str) -> str:
        """The brackets of "Answer (cm)" hold a remark, and those of "Option (A)" do not."""
        whole = folded(cell)
        return whole if any(whole in tier for tier in self.headers) else folded(_REMARK.sub("", cell))

    def fits(self, cells: Sequence[str]) -> bool:
        return self.suffices(self.candidates(cells))


@dataclass(frozen=True)
class Sheet:
    place: str
    """Ends in "line" or "row", for a number to follow."""
    header_number: int
    header: list[str]
    columns: dict[str, int]
    rows: Cells
    """Those under the header, blank ones too, each as wide as the header."""
    name: str = ""
    """Of a workbook's sheet."""
    titles: Sequence[str] = ()
    """What is written above the header."""


def read_sheets(
    path: Path, layout: Layout, report: Report, encoding: str | None, wanted: Sequence[str] = ()
) -> Iterator[Sheet]:
    if path.suffix.lower() not in workbooks.SUFFIXES:
        lines = text_lines(path, encoding, report)
        top = list(islice(lines, limits.TITLE_ROWS + 1))
        number, delimiter = _header_line(path, top, layout)
        report.left_out["title row"] += sum(bool(line.strip(f"{delimiter} \n")) for line in top[:number])
        rows = _csv_cells(path, chain(top[number:], lines), delimiter, number)
        sheet = _sheet(f"{path}, line", next(rows), rows, layout, report, delimiter)
        yield replace(sheet, titles=[line.strip(f"{delimiter} \n") for line in top[:number]])
        return
    found, seen = False, list[str]()
    for name, rows in workbooks.sheets(path, wanted, report, layout.as_displayed):
        titles: list[list[str]] = []
        for row in islice(rows, limits.TITLE_ROWS + 1):
            if layout.fits(row[1]):
                found = True
                report.left_out["title row"] += len(titles)
                sheet = _sheet(f"{path}, sheet {quoted(name)}, row", row, rows, layout, report)
                yield replace(sheet, name=name, titles=list(chain(*titles)))
                break
            if any(row[1]):
                titles.append([cell for cell in row[1] if cell])
        else:
            seen = seen or max(titles, key=len, default=[])
            if wanted:
                raise _no_header(f"{path}, sheet {quoted(name)}", layout, max(titles, key=len, default=[]))
            report.left_out[f"sheet {quoted(name)} with no header"] += bool(titles)
    if not found:
        raise _no_header(path, layout, seen)


def _header_line(path: Path, top: list[str], layout: Layout) -> tuple[int, str]:
    """The header's index, and the delimiter that parts it into the most names."""
    widest: list[str] = []
    for number, line in enumerate(top):
        parted = {mark: [cell.strip(' "\n') for cell in line.split(mark)] for mark in _DELIMITERS}
        if fitting := [mark for mark, cells in parted.items() if layout.fits(cells)]:
            return number, max(fitting, key=lambda mark: len(parted[mark]))
        if len(widest) < 2 and line.strip():
            widest = max(parted.values(), key=len)
    raise _no_header(path, layout, widest)


def _no_header(where: object, layout: Layout, seen: list[str]) -> NoHeaderError:
    if not seen:
        return NoHeaderError(f"{where}: there are no rows in it; give a table that has some")
    return NoHeaderError(
        f"{where}: no header in the first {limits.TITLE_ROWS} rows names {layout.needs} "
        f"(found {listed(seen)}); {layout.mend}"
    )


def _csv_cells(path: Path, lines: Iterable[str], delimiter: str, skipped: int) -> Cells:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skipped + 1  # Where the row starts: a quoted cell may run over many lines.
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}, line {line}: a quotation mark is unpaired, or a cell is over the limit of "
            f'{limits.TURN_CHARACTERS:,} characters ({error}); quote the whole cell, and double each " in it'
        ) from error


def _sheet(
    place: str, head: tuple[int, list[str]], rows: Cells, layout: Layout, report: Report, delimiter: str = ""
) -> Sheet:
    number, header = head
    candidates = layout.candidates(header)
    for name, chosen in layout.chosen.items():
        if chosen and name not in candidates:
            raise UserError(f"{place} {number}: no column {quoted(chosen)}; use one of {listed(header)}")
    if not layout.suffices(candidates):
        raise _no_header(f"{place} {number}", layout, header)
    for name, columns in candidates.items():
        if len(columns) > 1:
            rivals = " and ".join(quoted(header[at]) for at in columns)
            raise UserError(f"{place} {number}: {rivals} could each be the {name} column; {layout.mend}")
    body = _under(header, rows, place, report, delimiter)
    return Sheet(place, number, header, {name: at for name, (at,) in candidates.items()}, body)


def _under(header: list[str], rows: Cells, place: str, report: Report, delimiter: str) -> Cells:
    width = len(header)
    # A trailing delimiter must not give the overflow of an unquoted cell somewhere to hide.
    named = max(at for at, cell in enumerate(header) if cell) + 1
    for number, cells in rows:
        if delimiter and any(cells[named:]):
            raise UserError(
                f"{place} {number}: {len(cells)} cells under a header of {named}; "
                f"put quotation marks round each cell that holds {delimiter!r}, or name every column"
            )
        if cells == header:
            report.left_out["repeated header"] += 1
        else:
            yield number, cells + [""] * (width - len(cells))
