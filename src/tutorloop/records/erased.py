"""The list of learners whose records may not be used: those erased, and those who withdrew consent.

An erased learner's entry is their id. An answer on consent is `ID-withdrawn-TIME` or `ID-consented-TIME`,
and the latest one holds. So lists can be joined in any order, and any number of times.

`ID-withheld` is a classmate's lesson that may still name someone who was erased, and so is not exported.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from tutorloop.records.base import now
from tutorloop.records.kinds import AnyRecord
from tutorloop.records.text import reading

ERASED_VARIABLE = "TUTORLOOP_ERASED"

# One word, so that no spreadsheet can part the id from the rest and make an erasure of it.
_ANSWER = re.compile(r"(?P<learner>.+)-(?P<answer>withdrawn|consented)-(?P<time>\d+)")
_WITHHELD = "-withheld"


def erased_file() -> Path:
    return Path(os.environ.get(ERASED_VARIABLE) or "~/.tutorloop/erased.txt").expanduser().absolute()


def erased_learners() -> frozenset[str]:
    return frozenset(
        entry for entry in entries() if not (_ANSWER.fullmatch(entry) or entry.endswith(_WITHHELD))
    )


def withheld_lessons() -> frozenset[str]:
    return frozenset(entry.removesuffix(_WITHHELD) for entry in entries() if entry.endswith(_WITHHELD))


def consent_answers() -> dict[str, bool]:
    """Whether each learner's latest answer gave consent."""
    return {learner: given for learner, (_, given) in _latest_answers().items()}


def withdrawn_learners() -> frozenset[str]:
    return frozenset(learner for learner, given in consent_answers().items() if not given)


def barred_learners() -> dict[str, str]:
    """No record with one of these ids as its label `learner` is read. Each has the reason, for a count."""
    withdrawn = dict.fromkeys(withdrawn_learners(), "a learner who withdrew consent")
    return withdrawn | dict.fromkeys(erased_learners(), "an erased learner")


def entries() -> list[str]:
    """Lists are joined by hand, so an entry may have any mark beside it."""
    if not erased_file().exists():
        return []
    with reading(erased_file()) as file:
        return re.findall(r"[\w-]+", file.read().replace("\0", ""))  # PowerShell's >> appends UTF-16.


def note_erased(learner: str) -> None:
    if learner not in erased_learners():
        _append([learner])


def note_withheld(lessons: Iterable[str]) -> None:
    _append([lesson + _WITHHELD for lesson in sorted(set(lessons) - withheld_lessons())])


def note_consent(learners: Iterable[str], given: bool) -> None:
    """Each answer is timed after the one before, even where the clock has been put back."""
    latest, time = _latest_answers(), int(f"{now():%Y%m%d%H%M%S}")
    answer, new = "consented" if given else "withdrawn", []
    for learner in learners:
        before, was_given = latest.get(learner, (0, None))
        if was_given is not given:
            new.append(f"{learner}-{answer}-{max(time, before + 1)}")
    _append(new)


def learner_of(record: AnyRecord) -> str | None:
    return learner if isinstance(learner := record.labels.get("learner"), str) else None


def _latest_answers() -> dict[str, tuple[int, bool]]:
    """Of two at the same time, the withdrawal holds."""
    answers = filter(None, map(_ANSWER.fullmatch, entries()))
    return {
        entry["learner"]: (int(entry["time"]), entry["answer"] == "consented")
        for entry in sorted(answers, key=lambda row: (int(row["time"]), row["answer"] == "withdrawn"))
    }


def _append(new: list[str]) -> None:
    if new:
        erased_file().parent.mkdir(parents=True, exist_ok=True)
        with erased_file().open("a", encoding="utf-8") as file:
            file.write("".join(f"\n{entry}\n" for entry in new))
            file.flush()
            os.fsync(file.fileno())
