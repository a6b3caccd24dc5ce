"""What SFT may imitate of the tutor's own logs. A model that copies itself unreviewed learns its faults."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeGuard

from tutorloop.pipelines.recipe import AnyRecipe
from tutorloop.pipelines.sources import Dataset
from tutorloop.records import AnyRecord, Log, ReplyInput
from tutorloop.records.base import digest
from tutorloop.skills.examples import Example, examples_of
from tutorloop.training.held_out import dialogue_key
from tutorloop.tutor.better_replies import is_better_reply

UNRATED = "records left out: the tutor's own, and not rated"


class Reviewed(NamedTuple):
    sources: dict[str, list[AnyRecord]]
    unrated: int
    """How many of the tutor's own logs are left out."""
    replies_only: set[str]
    """The ids of the tutor's own logs whose plans are context. A rating's screen shows no plan."""

    def examples_of(self, record: AnyRecord) -> Iterator[Example]:
        """Those that may be imitated."""
        has_plans = record.id not in self.replies_only
        return (e for e in examples_of(record) if has_plans or isinstance(e.input, ReplyInput))


def reviewed(recipe: AnyRecipe, data: Mapping[str, Dataset], names: Iterable[str]) -> Reviewed:
    """The sources without the tutor's unrated logs, and with the turns that teachers replaced as context.

    A rating of any copy with the same turns counts, even one exported before a turn was replaced. A rating
    of a shorter copy does not vouch for the dialogue that it grew into.
    """
    given = {name: data[name].records for name in names}
    records = [record for source in given.values() for record in source]
    rated = {dialogue_key(record) for record in records if isinstance(record, Log) and record.ratings}
    replaced = {
        _place(record, len(record.input.turns))
        for record in records
        if is_better_reply(record) and isinstance(record.input, ReplyInput)
    }
    sources = {
        name: [
            _without_imitation(record, replaced) if _is_own(record) else record
            for record in source
            if not _is_own(record) or recipe.data[name].imitate_own or dialogue_key(record) in rated
        ]
        for name, source in given.items()
    }
    own = {record.id for source in sources.values() for record in source if _is_own(record)}
    asked_for = {record.id for name in given if recipe.data[name].imitate_own for record in given[name]}
    return Reviewed(sources, len(records) - sum(map(len, sources.values())), own - asked_for)


def _is_own(record: AnyRecord) -> TypeGuard[Log]:
    """Whether `logs export` wrote it. An import may have renamed its source, but not its turns' labels."""
    return (
        isinstance(record, Log)
        and bool(record.model_version)
        and (record.source.name == "tutor" or any("model_version" in turn.labels for turn in record.turns))
    )


def _place(record: AnyRecord, turn: int) -> str:
    return digest(record.labels.get("lesson"), record.labels.get("round"), turn)


def _without_imitation(log: Log, replaced: set[str]) -> Log:
    return log.with_context_only({at for at in range(len(log.turns)) if _place(log, at) in replaced})
