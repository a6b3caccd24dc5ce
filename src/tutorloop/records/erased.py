"""The ids of erased learners. No record with one of them as its label `learner` is read again."""

import os
from pathlib import Path

from tutorloop.records.kinds import AnyRecord

ERASED_VARIABLE = "TUTORLOOP_ERASED"


def erased_file() -> Path:
    return Path(os.environ.get(ERASED_VARIABLE) or "~/.tutorloop/erased.txt").expanduser().absolute()


def erased_learners() -> frozenset[str]:
    return frozenset(path.read_text("utf-8-sig").split() if (path := erased_file()).exists() else ())


def note_erased(learner: str) -> None:
    if learner not in erased_learners():
        erased_file().parent.mkdir(parents=True, exist_ok=True)
        with erased_file().open("a", encoding="utf-8") as file:
            file.write(f"\n{learner}\n")
            file.flush()
            os.fsync(file.fileno())


def learner_of(record: AnyRecord) -> str | None:
    return learner if isinstance(learner := record.labels.get("learner"), str) else None
