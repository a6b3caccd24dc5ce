"""TalkMoves: real lessons, a sentence a row, with each sentence's talk move."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from pathlib import Path

from pydantic import JsonValue

from tutorloop.importers.own.sheets import Layout, Sheet, read_sheets
from tutorloop.importers.own.vocabulary import ROLES, folded
from tutorloop.importers.own.workbooks import SUFFIXES, as_typed
from tutorloop.importers.public_sets import TALKMOVES
from tutorloop.importers.report import Report
from tutorloop.records import Log, Turn, UserError
from tutorloop.records.moves import MOVES_OF
from tutorloop.records.splits import conversation_key, split_of

INDEX = "lessons.csv"

_CODES = {
    "student": dict(zip("12345", MOVES_OF["student"], strict=True)),
    "tutor": dict(zip("1234589", MOVES_OF["teacher"], strict=True)),
}
_LESSON = Layout(
    ({"sentence": "text", "speaker": "speaker", "teachertag": "tutor", "studenttag": "student"},),
    suffices=lambda fields: "text" in fields and len(fields) > 1,
    needs="Sentence, with Speaker or Teacher Tag and Student Tag",
    mend="give a lesson as TalkMoves has it",
)
_INDEX = Layout(
    ({name: name for name in ("path", "split", "grade")},),
    suffices=lambda fields: "path" in fields and "split" in fields,
    needs="path and split",
    mend="give each lesson's path, its split (train or test) and any grade",
)


def read_lessons(report: Report, path: Path) -> Iterator[Log]:
    return (_lesson(own, report) for own in _lesson_files(path))


def _lesson_files(path: Path) -> list[Path]:
    """A file itself. In a folder, those that its index lists, or else every workbook."""
    if not path.is_dir():
        return [path]
    if (path / INDEX).is_file():
        return list(_listed(path / INDEX))
    found = [
        own for own in sorted(path.rglob("*")) if own.suffix.lower() in SUFFIXES and own.name[0] not in "~."
    ]
    if not found:
        raise UserError(f"{path}: there is no workbook in it; give the folder of TalkMoves' lessons")
    return found


def _lesson(path: Path, report: Report) -> Log:
    """Only the first sheet with a header is the lesson."""
    sheet, *others = [(own, list(own.rows)) for own in read_sheets(path, _LESSON, report, None)]
    report.left_out["further sheet"] += len(others)
    if not (turns := tuple(_turns(*sheet, report))):
        raise UserError(f"{path}: no row has a sentence with a talk move or a speaker")
    place = path.absolute()
    index = next((own for folder in place.parents[:2] if (own := folder / INDEX).is_file()), None)
    entry = _listed(index).get(place, {}) if index else {}
    labels: dict[str, JsonValue] = {"lesson": path.stem} | {k: entry[k] for k in ("grade",) if entry.get(k)}
    key = _key(path.stem, entry.get("split"))
    return Log(turns=turns, labels=labels, problem_key=key, **TALKMOVES.provenance)


def _turns(sheet: Sheet, rows: list[tuple[int, list[str]]], report: Report) -> Iterator[Turn]:
    """The role follows from the tag, and the student's tag wins. With no tag at all, it is the speaker's."""
    named = [{name: cells[at] for name, at in sheet.columns.items()} for _, cells in rows if any(cells)]
    tagged = any(row.get(role) for row in named for role in _CODES)
    report.rows += len(named)
    for row in named:
        text, speaker = " ".join(as_typed(row["text"], "month/day", report).split()), row.get("speaker", "")
        codes = {role: re.split(r"\D", row.get(role, ""))[0] for role in _CODES}
        moves = [(role, _CODES[role][code]) for role, code in codes.items() if code in _CODES[role]]
        labels = {"speaker": speaker} if speaker else {}
        if not text:
            report.left_out["row with no sentence"] += 1
        elif moves:
            yield Turn.model_validate(
                {"role": moves[0][0], "content": text, "labels": labels | {"move": moves[0][1]}}
            )
        elif speaker and not tagged:
            role = "tutor" if ROLES.get(folded(speaker)) == "tutor" else "student"
            yield Turn.model_validate({"role": role, "content": text, "labels": labels})
        elif codes["tutor"] in ("6", "7"):
            report.left_out["row tagged only as marking or context"] += 1
        else:
            report.left_out[f"row with {'an unknown' if any(map(row.get, _CODES)) else 'no'} tag"] += 1


def _listed(index: Path) -> dict[Path, dict[str, str]]:
    return _read_index(index.absolute(), index.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _read_index(index: Path, changed: int) -> dict[Path, dict[str, str]]:
    entries = {}
    for sheet in read_sheets(index, _INDEX, Report(), None):
        for number, cells in filter(lambda row: any(row[1]), sheet.rows):
            row = {name: cells[at] for name, at in sheet.columns.items()}
            row["split"] = row["split"].lower()
            if row["split"] not in ("train", "test"):
                raise UserError(f"{sheet.place} {number}: the split is {row['split']!r}; write train or test")
            entries[index.parent / row["path"].replace("\\", "/")] = row
    return entries


def _key(lesson: str, split: str | None) -> str:
    """The first of the lesson's keys that falls in its official split. Our dev split is cut from train."""
    keys = (conversation_key("talkmoves", f"{lesson} {number}") for number in count())
    return next(key for key in keys if split is None or (split_of(key) == "test") == (split == "test"))
