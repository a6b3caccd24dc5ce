"""A problem bank's rows as problems. A bank with faulty rows is refused, and every such row is named."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tutorloop.importers.options import Options
from tutorloop.importers.own import keys
from tutorloop.importers.own.bank_rows import BankRow, bank_rows
from tutorloop.importers.own.choices import Choices, numberings, resolved_key
from tutorloop.importers.own.vocabulary import BANK_HEADERS, folded
from tutorloop.importers.own.workbooks import ClockCell, DateCell, as_typed
from tutorloop.importers.report import Report, quoted
from tutorloop.importers.text import tidy
from tutorloop.records import Exercise, UserError
from tutorloop.records.progress import counted

# People write '3/4 or ="3/4" in a CSV file to keep a spreadsheet from reading it as a date.
_GUARDED = re.compile(r"""'([-+=]?\d[^']*)|="([^"]*)\"""")
_RETYPE = (
    "format the column as Text and type the value again, and do not open a CSV file in a spreadsheet "
    'afterwards. If a date or a time is meant, ask for it ("What date…", "What time…", "几月几日")'
)


@dataclass(frozen=True)
class Entry:
    where: str
    id: str
    stem: str
    """The question without its options."""
    choices: Choices
    key: str
    key_is_an_index: bool
    steps: tuple[str, ...]
    problem_key: str

    @property
    def problem(self) -> Exercise:
        return Exercise(question=self.choices.under(self.stem), steps=self.steps, answer=self.key or None)


def read_bank(path: Path, options: Options, report: Report) -> list[Entry]:
    faults: dict[str, str] = {}
    rows, entries = list(bank_rows(path, options, report)), []
    for row in rows:
        with _collected(row.where, faults):
            entries.append(_entry(row, options, report))
    keyed = [entry for entry in entries if entry.key and entry.choices.texts]
    readings = numberings(
        [(entry.choices, entry.key) for entry in keyed], any(entry.key_is_an_index for entry in keyed)
    )
    for at, entry in enumerate(entries):
        with _collected(entry.where, faults):
            if entry.key and entry.choices.texts:
                entries[at] = replace(entry, key=resolved_key(entry.key, entry.choices, readings))
                report.noted["key written as its option's letter"] += entries[at].key != entry.key
    if faults:
        raise UserError(_refusal(path, {row.where: faults[row.where] for row in rows if row.where in faults}))
    if not entries:
        raise UserError(f"{path}: there are no problems in it; give a bank that has some")
    return entries


@contextmanager
def _collected(where: str, faults: dict[str, str]) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        faults[where] = str(error)


def _refusal(path: Path, faults: dict[str, str]) -> str:
    """Rows with the same mend come together, and it is given once."""
    by_mend: dict[str, list[str]] = {}
    for where, fault in faults.items():
        cause, _, mend = fault.rpartition("; ")
        by_mend.setdefault(mend, []).append(f"  {where.removeprefix(f'{path}, ')}: {cause}")
    lines = [f"{path}: {counted(len(faults), 'row')} cannot be used, so nothing was read"]
    for mend, causes in by_mend.items():
        lines += [*causes, f"  To mend: {mend}"]
    return "\n".join(lines)


def _entry(row: BankRow, options: Options, report: Report) -> Entry:
    cells = {
        name: as_typed(cell, options.date_cells, report)
        if isinstance(cell, DateCell) and options.date_cells
        else cell
        for name, cell in row.cells.items()
    }
    stem = _text(cells["question"], "question")
    if not stem:
        raise UserError("the question is empty; write one, or remove the row")
    key = _text(cells.get("answer", cells.get("index")), "answer", ", ")
    steps, solution = _steps(cells.get("steps")), _steps(cells.get("solution"))
    for name, lines in {"question": [stem], "steps": steps, "solution": solution}.items():
        if any(keys.is_error(line) for line in lines) or (name == "question" and isinstance(stem, DateCell)):
            raise UserError(f"a spreadsheet turned the {name} into {quoted(_typed(lines[0]))}; {_RETYPE}")
    parts = _option_cells(cells)
    choices = Choices.labelled({label: _typed(cell) for label, cell in parts.items()})
    if not choices.texts:
        choices = _choices(cells.get("options"))
    elif cells.get("options"):
        report.left_out["options cell beside option columns"] += 1
    if len(solution) == 1 and not cells.keys() & {"answer", "index"}:
        (value,) = solution
        if keys.is_final_value(value) or choices.with_text(value) or keys.damage(value, ""):
            key, solution = value, ()
            report.noted["solution read as the key"] += 1
    report.left_out["solution beside steps"] += bool(steps and solution)
    named = {f"option {label}": cell for label, cell in parts.items() if cell}
    named = named or {f"option {number}": text for number, text in enumerate(choices.texts, 1)}
    _check_undamaged({"the key": key} | named, stem, dates_are_meant=options.date_cells == "iso")
    if (
        not choices.texts
        and re.fullmatch("[A-H]", key)
        and not re.search(rf"(?<![A-Za-z]){key}(?![a-z])", stem)
    ):
        if f"option {key}" in cells and len(parts) > 1:
            raise UserError(
                f"the key is {key!r}, but there are no options; add them, or write the answer out"
            )
        report.noted["key that is a letter, with no options"] += 1
    return Entry(
        where=row.where,
        id=_typed(_text(cells.get("id"), "id")),
        stem=stem,
        choices=choices,
        key=_typed(key),
        key_is_an_index="index" in cells,
        steps=tuple(map(_typed, steps or solution)),
        problem_key=_text(cells.get("problem_key"), "problem_key"),
    )


def _check_undamaged(cells: dict[str, str], question: str, dates_are_meant: bool) -> None:
    causes = [
        f"{name} into {made} ({quoted(_typed(cell))})"
        for name, cell in cells.items()
        if (made := keys.damage(_typed(cell) if isinstance(cell, ClockCell) else cell, question))
        and not (dates_are_meant and made == "a date")
    ]
    if causes:
        raise UserError(f"a spreadsheet turned {' and '.join(causes)}; {_RETYPE}")


def _option_cells(cells: dict[str, Any]) -> dict[str, str]:
    """Those of the option columns, by label."""
    found = {name.removeprefix("option "): cell for name, cell in cells.items() if name.startswith("option ")}
    return {label: _text(cell, f"option {label}") for label, cell in found.items()}


def _choices(value: Any) -> Choices:
    """From one cell, or from any of the shapes that JSON gives them."""
    match value:
        case {"label": list(labels), "text": list(texts)} if len(labels) == len(texts):
            return _choices(dict(zip(map(str, labels), texts, strict=True)))
        case dict():
            return Choices.labelled({_label(label): _text(text, "options") for label, text in value.items()})
        case [dict(), *_] if all(isinstance(item, dict) for item in value):
            texts = [item.get("text", item.get("content", item.get("value"))) for item in value]
            labels = [item.get("label", item.get("key", item.get("id"))) for item in value]
            if None in texts:
                raise UserError('an option has no text; write each as {"label": "A", "text": "…"}')
            return _choices(texts if None in labels else {"label": labels, "text": texts})
        case list():
            return Choices.listed([_text(item, "options") for item in value])
    cell = _typed(_text(value, "options"))
    return Choices.in_one_cell(cell) if cell else Choices()


def _label(name: str) -> str:
    """B from "b" or "option_b"."""
    field = next((tier[folded(name)] for tier in BANK_HEADERS if folded(name) in tier), name)
    return field.removeprefix("option ").upper()


def _steps(value: Any) -> tuple[str, ...]:
    if isinstance(value, list):
        return tuple(filter(None, (_text(step, "steps") for step in value)))
    text = _text(value, "steps")
    return (text,) if isinstance(text, DateCell | ClockCell) else tuple(tidy(text).splitlines())


def _text(value: Any, name: str, joiner: str | None = None) -> str:
    """A cell, or a JSON value. A list is allowed where there is a `joiner` for its items."""
    match value:
        case DateCell() | ClockCell():
            return value
        case str():
            guarded = _GUARDED.fullmatch(value.strip())
            return guarded[1] or guarded[2] if guarded else value.strip()
        case None:
            return ""
        case int() | float():
            return str(value) if value == value else ""  # pandas writes an empty cell as NaN.
        case list() if joiner:
            return joiner.join(_text(item, name) for item in value)
    raise UserError(f"`{name}` is not text or a number; write it in quotation marks")


def _typed(cell: str) -> str:
    """A date or a time as its cell shows it."""
    return cell.shown if isinstance(cell, DateCell | ClockCell) else cell
