"""Finding a public data set, and what its students say."""

import os
import sys
from pathlib import Path

from tutorloop.importers import import_files
from tutorloop.records import Log

LESSONS = {"bridge": "*.json", "mathdial": "*.jsonl", "talkmoves": "**/*.xlsx"}

_ROOT = Path(__file__).resolve().parents[1]
_DATA_FOLDERS = (
    _ROOT / "data",
    Path(os.environ.get("TUTORLOOP_PUBLIC_DATA") or _ROOT.parent / "shared" / "data"),
)


def public_data(given: Path | None, name: str) -> Path:
    for folder in [given] if given else _DATA_FOLDERS:
        if (folder / name).is_dir():
            return folder / name
    sys.exit(f"Run `tutorloop data download {name} --out data`, or give the folder that holds {name}/")


def students_turns(given: Path | None, name: str) -> list[str]:
    """Each one once, from a set of `LESSONS`."""
    records = import_files(sorted(public_data(given, name).glob(LESSONS[name])), name).records
    turns = (turn for log in records if isinstance(log, Log) for turn in log.turns)
    return sorted({turn.content for turn in turns if turn.role == "student"})
