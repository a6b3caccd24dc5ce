"""Which records no stage may train on."""

from collections.abc import Sequence

from tutorloop.records import AnyRecord, DialogicCase, Log, Ranking
from tutorloop.records.base import digest
from tutorloop.records.splits import Split, canonical
from tutorloop.reward.comparisons import input_key
from tutorloop.skills.examples import examples_of

_COPIED = "a copy is held out"


def held_out(records: Sequence[AnyRecord], split: Split = "train") -> list[str | None]:
    """For each record, why it may not serve in `split`. One dialogue under two ids can be in two splits."""
    stricter = ("dev", "test") if split == "train" else ("test",)
    reserved = {_wide_key(record) for record in records if record.split in stricter}

    def reason(record: AnyRecord) -> str | None:
        if record.split != split:
            return "held out"
        return _COPIED if _wide_key(record) in reserved else None

    return [reason(record) for record in records]


def without_copies(records: Sequence[AnyRecord], others: Sequence[AnyRecord] = ()) -> list[AnyRecord]:
    """Every split, less the training records of which a copy is held out, here or among the `others`."""
    reasons = held_out([*records, *others])
    return [record for record, reason in zip(records, reasons, strict=False) if reason != _COPIED]


def copy_key(record: AnyRecord) -> str:
    if isinstance(record, Log):
        return dialogue_key(record)
    return digest(record.id, [example.output for example in examples_of(record)])


def dialogue_key(record: Log | DialogicCase) -> str:
    """Equal for dialogues that differ only in case, spacing or punctuation."""
    return digest(canonical(record.subject or ""), _words(record))


def _wide_key(record: AnyRecord) -> str:
    """A log may have been imported twice, with and without its problem. An input may be ranked twice."""
    if isinstance(record, Ranking):
        return input_key(record.input)
    return digest(_words(record)) if isinstance(record, Log) else copy_key(record)


def _words(record: Log | DialogicCase) -> list[tuple[str, str]]:
    return [(turn.role, canonical(turn.content)) for turn in record.turns]
