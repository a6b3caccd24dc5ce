"""The folder of teachers' better replies that an export writes, and which of them a later export supersedes.

Each export lists the replies that stand, and the learners whose lessons it covers. For each learner the
latest list holds, so exports can be read together in any order, and from any number of schools.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, Self, TypeGuard

from tutorloop.records import AnyRecord, Ranking, Strict
from tutorloop.records.base import digest
from tutorloop.records.erased import learner_of
from tutorloop.records.errors import located
from tutorloop.records.files import write_records, write_text
from tutorloop.reward.comparisons import CORRECTION

BATCH = "better-replies"
"""Of their judgements. SFT takes records with a batch first, and a version's card names it."""
RANKINGS_FILE = "rankings.jsonl"
LISTING_FILE = "better-replies.json"


class Listing(Strict):
    schema_version: Literal[1] = 1
    time: str
    """When the export began, in UTC and in ISO 8601, so that times sort as text."""
    learners: tuple[str, ...]
    """Digests of their ids, since those without consent are covered too."""
    replies: tuple[str, ...]

    @classmethod
    def of(cls, time: str, learners: Iterable[str], rankings: Iterable[Ranking]) -> Self:
        return cls(time=time, learners=sorted(map(digest, learners)), replies=sorted(map(_key, rankings)))


class Exports:
    """The exports that wrote some of these files."""

    def __init__(self, files: Iterable[Path]) -> None:
        paths = {file.with_name(LISTING_FILE) for file in files}
        self._latest: dict[str, tuple[str, frozenset[str]]] = {}
        for listing in sorted(map(_read, filter(Path.is_file, paths)), key=lambda listing: listing.time):
            self._latest |= dict.fromkeys(listing.learners, (listing.time, frozenset(listing.replies)))

    def supersede(self, record: AnyRecord) -> bool:
        """Whether it is a better reply that is missing from an export made since it was written."""
        if not (is_better_reply(record) and (latest := self._latest.get(digest(learner_of(record))))):
            return False
        time, standing = latest
        return str(record.labels.get("time", "")) <= time and _key(record) not in standing


def is_better_reply(record: AnyRecord) -> TypeGuard[Ranking]:
    """One that was pushed to Argilla comes back with its labels, but with the annotators' judgements."""
    return (
        isinstance(record, Ranking)
        and bool(record.labels.get(CORRECTION))
        and not any(judgement.task_version for judgement in record.judgements)
    )


def write_better_replies(logs: Path, rankings: Sequence[Ranking], listing: Listing) -> Path:
    """Beside the file of logs, and even if there are none: the last one may have been removed."""
    folder = logs.with_name(f"{logs.stem}-better")
    write_records(folder / RANKINGS_FILE, rankings)
    write_text(folder / LISTING_FILE, listing.model_dump_json(indent=2))
    return folder / RANKINGS_FILE


def _key(ranking: Ranking) -> str:
    """The id covers the dialogue and both replies, which two teachers or two lessons may share."""
    teachers = [judgement.annotator.name for judgement in ranking.judgements]
    return digest(ranking.id, teachers, *(ranking.labels.get(name) for name in ("lesson", "round", "time")))


def _read(path: Path) -> Listing:
    with located(path):
        return Listing.model_validate_json(path.read_bytes())
