"""TalkMoves: real lessons, a sentence a row, with each sentence's talk move."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import count
from pathlib import Path

from tutorloop.importers.own.sheets import Layout, NoHeaderError, Sheet, read_sheets
from tutorloop.importers.own.vocabulary import ROLES, folded
from tutorloop.importers.own.workbooks import SUFFIXES, as_typed
from tutorloop.importers.public_sets import TALKMOVES
from tutorloop.importers.report import Report, listed
from tutorloop.importers.text import TITLES
from tutorloop.records import Log, Turn, UserError
from tutorloop.records.moves import MOVES_OF
from tutorloop.records.splits import conversation_key, split_of

INDEX = "lessons.csv"

_TITLED = re.compile(rf"^(?:{TITLES})\b|老师$")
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
    """A file itself. In a folder, those that its index lists, or else every table in it."""
    if not path.is_dir():
        files = {path: _entry_of(path.absolute())}
    elif (path / INDEX).is_file():
        files = _listed(path / INDEX)
    else:
        tables = (file for file in sorted(path.rglob("*")) if file.suffix.lower() in (*SUFFIXES, ".csv"))
        files = {
            table: _entry_of(table.absolute())
            for table in tables
            if table.name[0] not in "~." and table.name != INDEX
        }
        report.noted[f"lesson in no {INDEX}, so with no grade and not in its official split"] += list(
            files.values()
        ).count({})
    if not files:
        raise UserError(f"{path}: there is no lesson in it; give the folder of TalkMoves' workbooks")
    return (_lesson(file, entry, report) for file, entry in files.items())


def _entry_of(file: Path) -> dict[str, str]:
    for folder in file.parents:
        with suppress(NoHeaderError):  # It is some other table of that name.
            if (folder / INDEX).is_file() and file in (entries := _listed(folder / INDEX)):
                return entries[file]
    return {}


def _lesson(path: Path, entry: dict[str, str], report: Report) -> Log:
    """Only the first sheet with a header is the lesson."""
    sheet, *others = [(sheet, list(sheet.rows)) for sheet in read_sheets(path, _LESSON, report, None)]
    report.left_out["further sheet"] += len(others)
    if not (turns := tuple(_turns(*sheet, report))):
        raise UserError(f"{path}: no row has a sentence with a talk move or a speaker")
    if not any(turn.role == "tutor" or "move" in turn.labels for turn in turns):
        speakers = listed(dict.fromkeys(turn.labels["speaker"] for turn in turns))
        raise UserError(
            f"{path}: none of {speakers} is the teacher; write T or Teacher in the Speaker column"
        )
    labels = {"lesson": path.stem} | ({"grade": entry["grade"]} if entry.get("grade") else {})
    return Log(
        turns=turns, labels=labels, problem_key=_key(path.stem, entry.get("split")), **TALKMOVES.provenance
    )


def _turns(sheet: Sheet, rows: list[tuple[int, list[str]]], report: Report) -> Iterator[Turn]:
    """The role follows from the tag, and the student's tag wins. With few tags, it is the speaker's."""
    named = [{name: cells[at] for name, at in sheet.columns.items()} for _, cells in rows if any(cells)]
    coded, speaker = sum(any(map(row.get, _CODES)) for row in named) > len(named) / 2, ""
    report.rows += len(named)
    for row in named:
        text, speaker = (
            " ".join(as_typed(row["text"], "month/day", report).split()),
            row.get("speaker") or speaker,
        )
        codes = {role: re.split(r"\D", row.get(role, ""))[0] for role in _CODES}
        moves = [(role, _CODES[role][code]) for role, code in codes.items() if code in _CODES[role]]
        labels = {"speaker": speaker} if speaker else {}
        if not text:
            report.left_out["row with no sentence"] += 1
        elif moves:
            yield Turn.model_validate(
                {"role": moves[0][0], "content": text, "labels": labels | {"move": moves[0][1]}}
            )
        elif speaker and not coded:
            teaches = ROLES.get(folded(speaker).rstrip("0123456789")) == "tutor" or _TITLED.search(speaker)
            yield Turn(role="tutor" if teaches else "student", content=text, labels=labels)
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
