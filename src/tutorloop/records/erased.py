"""The ids of erased learners. No record with one of them as its label `learner` is read again."""

import os
import re
from pathlib import Path

from tutorloop.records.kinds import AnyRecord
from tutorloop.records.text import reading

ERASED_VARIABLE = "TUTORLOOP_ERASED"


def erased_file() -> Path:
    return Path(os.environ.get(ERASED_VARIABLE) or "~/.tutorloop/erased.txt").expanduser().absolute()


def erased_learners() -> frozenset[str]:
    """Lists are joined by hand, so an id may have any mark beside it."""
    if not erased_file().exists():
        return frozenset()
    with reading(erased_file()) as file:
        return frozenset(re.findall(r"[\w-]+", file.read()))


def note_erased(learner: str) -> None:
    if learner not in erased_learners():
        erased_file().parent.mkdir(parents=True, exist_ok=True)
        with erased_file().open("a", encoding="utf-8") as file:
            file.write(f"\n{learner}\n")
            file.flush()
            os.fsync(file.fileno())


def learner_of(record: AnyRecord) -> str | None:
    return learner if isinstance(learner := record.labels.get("learner"), str) else None
