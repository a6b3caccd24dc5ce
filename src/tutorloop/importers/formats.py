"""Files of a named format to records, with a count of whatever is left out."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic_core import PydanticSerializationError

from tutorloop.importers import bridge, chat, mathdial, mrbench, problems, stepverify
from tutorloop.importers.rows import Rows, json_array
from tutorloop.records import AnyRecord, UserError
from tutorloop.records.errors import located
from tutorloop.records.files import json_lines, read_records, write_records

Format = Literal["mathdial", "bridge", "mrbench", "stepverify", "gsm8k", "mgsm", "cmath", "chat", "records"]


@dataclass(frozen=True)
class Imported:
    records: list[AnyRecord]
    rows: int
    left_out: Counter[str]
    """How many rows, turns or other parts, by reason."""

    def summary(self) -> str:
        kinds = Counter(record.kind.replace("_", " ") for record in self.records)
        made = ", ".join(_counted(count, kind) for kind, count in kinds.items()) or "no records"
        reasons = ", ".join(f"{reason} ({count})" for reason, count in self.left_out.most_common())
        return f"{_counted(self.rows, 'row')} gave {made}; left out: {reasons or 'nothing'}"


@dataclass(frozen=True)
class _Reader:
    rows: Callable[[Path], Rows]
    records: Callable[[Any, Counter[str]], Iterable[AnyRecord]]
    """From one row. It adds what it leaves out to the counter."""


def _stored(path: Path) -> Rows:
    return ((str(path), record) for record in read_records(path))


_READERS: dict[Format, _Reader] = {
    "mathdial": _Reader(mathdial.rows, mathdial.records),
    "bridge": _Reader(json_array, bridge.records),
    "mrbench": _Reader(json_array, mrbench.records),
    "stepverify": _Reader(json_array, stepverify.records),
    "gsm8k": _Reader(json_lines, problems.gsm8k),
    "mgsm": _Reader(problems.mgsm_rows, problems.mgsm),
    "cmath": _Reader(json_lines, problems.cmath),
    "chat": _Reader(chat.rows, chat.records),
    "records": _Reader(_stored, lambda record, _: [record]),
}


def import_files(paths: Sequence[Path], format: Format) -> Imported:
    """The records of the files, in order. Only a record identical in every field is a duplicate."""
    records: dict[str, AnyRecord] = {}
    rows, left_out = 0, Counter[str]()
    for path in paths:
        for of_row in _records_by_row(path, format, left_out):
            rows += 1
            left_out["identical record"] += sum(stored in records for stored in of_row)
            records |= of_row
    return Imported(list(records.values()), rows, +left_out)  # Unary plus drops the zero counts.


def convert_files(paths: Sequence[Path], format: Format, out: Path) -> Imported:
    """Import the files and write their records to `out`, which is untouched after an error."""
    try:
        if out.exists() and not out.is_file():
            raise UserError(f"{out}: this is not a file; name one, such as records.jsonl")
        if out.exists() and any(path.exists() and out.samefile(path) for path in paths):
            raise UserError(f"{out}: this is one of the inputs; write the records to another file")
        imported = import_files(paths, format)
        if not imported.records:
            raise UserError(f"{out}: not written, because {imported.summary()}; check the input")
        write_records(out.resolve(), imported.records)
    except OSError as error:
        raise UserError(
            f"{out}: cannot be written ({error.strerror}); check the folder and its disk"
        ) from error
    return imported


def _records_by_row(path: Path, format: Format, left_out: Counter[str]) -> Iterator[dict[str, AnyRecord]]:
    """Each row's records, by their JSON."""
    reader, rows = _READERS[format], 0
    try:
        for where, value in reader.rows(path):
            with located(where):
                records = {_as_json(record): record for record in reader.records(value, left_out)}
            rows += 1
            yield records
    except UserError as error:
        if rows or not path.is_file():
            raise
        others = ", ".join(name for name in _READERS if name != format)
        raise UserError(f"{error}\n  If the file's format is not {format}, name another: {others}") from error
    if not rows:
        raise UserError(f"{path}: there are no rows in it; give a {format} file that has some")


def _as_json(record: AnyRecord) -> str:
    try:
        return record.model_dump_json()
    except PydanticSerializationError as error:
        raise UserError(r"a label holds half of a character, such as \ud83d alone; remove it") from error


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
