"""What a collection of records holds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from typing import get_args

from pydantic import JsonValue

from tutorloop.records import AnyRecord, DialogicCase, Log, Ranking, Strict
from tutorloop.records.progress import on_one_line
from tutorloop.records.splits import Split, split_of

_LISTED_VALUES = 10
_LISTED_WIDTH = 48


class Distribution(Strict):
    count: int
    distinct: int
    commonest: dict[str, int]
    """Empty for ids and free text: labels whose commonest values cover less than half of the count."""


class Overlap(Strict):
    sources: tuple[str, str]
    problems: int


class Stats(Strict):
    records: int
    by_kind: dict[str, int]
    by_source: dict[str, int]
    by_language: dict[str, int]
    by_split: dict[str, int]
    problems: int
    """Distinct problem keys, so a conversation with no stated problem counts as one."""
    problems_by_source: dict[str, int]
    problems_by_split: dict[str, int]
    shared_problems: tuple[Overlap, ...]
    turns: dict[str, int]
    """Of logs and dialogic cases, by role. A ranking's turns are only its context."""
    candidates: int
    labels: dict[str, dict[str, Distribution]]
    """By source, then by name."""

    def text(self) -> str:
        lines = [
            f"records: {self.records}",
            f"  by kind: {_listed(self.by_kind)}",
            f"  by source: {_listed(self.by_source)}",
            f"  by language: {_listed(self.by_language)}",
            f"  by split: {_listed(self.by_split)}",
            f"problems: {self.problems}",
            f"  by source: {_listed(self.problems_by_source)}",
            f"  by split: {_listed(self.problems_by_split)}",
            *(f"  in both {' and '.join(each.sources)}: {each.problems}" for each in self.shared_problems),
            f"turns: {_listed(self.turns) or 0}",
            f"candidates: {self.candidates}",
        ]
        for source, labels in self.labels.items():
            lines.append(f"labels of {source}:")
            for name, label in labels.items():
                values = f": {_listed(label.commonest)}" if label.commonest else ""
                lines.append(f"  {name}, {label.distinct} distinct in {label.count}{values}")
        return "\n".join(lines)


def stats_of(records: Iterable[AnyRecord]) -> Stats:
    """In one pass, so that the records need not fit in memory."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    candidates = 0
    keys: dict[str, set[str]] = defaultdict(set)
    labels: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for record in records:
        keys[record.source.name].add(record.problem_key)
        counts["kind"][record.kind] += 1
        counts["source"][record.source.name] += 1
        counts["language"][record.language] += 1
        counts["split"][record.split] += 1
        if isinstance(record, Log | DialogicCase):
            counts["turns"].update(turn.role for turn in record.turns)
        if isinstance(record, Ranking):
            candidates += len(record.candidates)
        for name, value in _labels(record):
            if isinstance(value, str | int | float):
                labels[record.source.name][name][str(value)] += 1
    problems = set[str]().union(*keys.values())
    overlaps = (Overlap(sources=(a, b), problems=len(keys[a] & keys[b])) for a, b in combinations(keys, 2))
    return Stats(
        records=counts["kind"].total(),
        by_kind=counts["kind"],
        by_source=counts["source"],
        by_language=counts["language"],
        by_split=_by_split(counts["split"]),
        problems=len(problems),
        problems_by_source={source: len(found) for source, found in keys.items()},
        problems_by_split=_by_split(Counter(map(split_of, problems))),
        shared_problems=tuple(overlap for overlap in overlaps if overlap.problems),
        turns=counts["turns"],
        candidates=candidates,
        labels={
            source: {name: _distribution(values) for name, values in sorted(named.items())}
            for source, named in labels.items()
        },
    )


def _labels(record: AnyRecord) -> Iterator[tuple[str, JsonValue]]:
    """Typed labels and publishers' own, each under one flat name."""
    yield from record.labels.items()
    if isinstance(record, Log):
        yield "outcome", record.outcome
        yield from (("rating.overall", rating.overall) for rating in record.ratings)
    if isinstance(record, DialogicCase):
        yield "teaching_mode", record.teaching_mode
        yield "dialogue_mode", record.dialogue_plan.dialogue_mode
    if isinstance(record, Log | DialogicCase):
        yield from ((f"turn.{name}", value) for turn in record.turns for name, value in turn.labels.items())
    if isinstance(record, Ranking):
        yield from (("author", candidate.author) for candidate in record.candidates)
        for judgement in record.judgements:
            for ratings in judgement.ratings or ():
                yield from ((f"rating.{name}", level) for name, level in ratings.items())


def _by_split(splits: Counter[str]) -> dict[str, int]:
    """With the zeros: an empty split is worth seeing."""
    return {split: splits[split] for split in get_args(Split)}


def _distribution(values: Counter[str]) -> Distribution:
    commonest = dict(values.most_common(_LISTED_VALUES))
    telling = 2 * sum(commonest.values()) >= values.total()
    return Distribution(count=values.total(), distinct=len(values), commonest=commonest if telling else {})


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{_shortened(name)} ({count})" for name, count in counts.items())


def _shortened(text: str) -> str:
    shown = on_one_line(text[:_LISTED_WIDTH])
    return f"{shown}…" if len(text) > _LISTED_WIDTH else shown
