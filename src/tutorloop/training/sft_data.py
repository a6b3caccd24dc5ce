"""Which records SFT imitates, and their tokens."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from statistics import fmean

from tutorloop.modeling.packing import Tokens, packed_size
from tutorloop.modeling.rendering import Renderer
from tutorloop.records import AnyRecord, DesignLessonInput, DialogicCase, Log, Ranking, ReplyInput, SkillName
from tutorloop.records.base import digest
from tutorloop.records.kinds import batches_of
from tutorloop.records.rubric import Rubric
from tutorloop.records.splits import Split, canonical
from tutorloop.reward.comparisons import comparisons_of, input_key
from tutorloop.skills.checks.solutions import holds_solution
from tutorloop.skills.examples import Example, examples_of
from tutorloop.skills.prompts import TooLongError
from tutorloop.training.held_out import copy_key, dialogue_key, held_out
from tutorloop.training.settings import Exclusions, LogFilter, SftSettings

_MASK = re.compile(r"\[(?:NAME-[A-Z]+|PHONE|EMAIL|ID|ACCOUNT|ADDRESS|BIRTHDAY)\]")
SOLUTION_LEFT_OUT = "examples left out: the turn holds the worked solution"
SOLUTION_TAUGHT = "examples that may hold the worked solution"


@dataclass(frozen=True)
class Demonstration:
    """The examples of one record."""

    examples: list[Tokens]
    weight: float


@dataclass
class SftData:
    demonstrations: list[Demonstration] = field(default_factory=list)
    dev: list[Demonstration] = field(default_factory=list)
    tokens: int = 0
    """Packed, in one epoch."""
    counts: Counter[str] = field(default_factory=Counter)
    """What became of every record."""


def holds_a_mask(output: str) -> bool:
    """Such an output is never taught, or the tutor would call a child [NAME-KQWZTBHD]."""
    return bool(_MASK.search(output))


def sft_data(
    sources: Mapping[str, Sequence[AnyRecord]],
    settings: SftSettings,
    renderer: Renderer,
    seed: int,
    rubrics: Mapping[SkillName, Rubric] | None = None,
    exclude: Exclusions | None = None,
    imitable: Callable[[AnyRecord], Iterable[Example]] = examples_of,
) -> SftData:
    """`rubrics` and `exclude` are for `best_replies`, and are as the reward model has them."""
    named = [(name, record) for name, records in sources.items() for record in records]
    rankings = [record for _, record in named if settings.best_replies and isinstance(record, Ranking)]
    best = _best_replies(rankings, rubrics or {}, exclude or Exclusions())

    def to_imitate(record: AnyRecord) -> list[Example]:
        examples = list(imitable(record))
        return examples + [e for e in best.get((record.id, record.problem_key), ()) if e not in examples]

    def drawn(split: Split, budget: float | None) -> SftData:
        verdicts = screen([record for _, record in named], settings.filter, split, to_imitate)
        kept = [pair for pair, verdict in zip(named, verdicts, strict=True) if not verdict]
        kept.sort(key=lambda pair: digest(seed, pair[1].id))
        if budget:  # Or a large import would crowd out the teachers' work.
            annotated = {copy_key(record) for _, record in named if batches_of(record)}
            kept.sort(key=lambda pair: copy_key(pair[1]) not in annotated)
        data = SftData()
        data.counts.update(f"records left out: {verdict}" for verdict in verdicts if verdict)
        threads = _threads(record for _, record in kept)
        taught: set[str] = set()
        for name, record in kept:
            if budget and data.tokens >= budget:
                data.counts["records left out: over the token budget"] += 1
                continue
            wanted = _without_solutions(record, to_imitate(record), settings.filter, data.counts)
            new = _not_yet_taught(record, wanted, threads, taught, data.counts)
            if examples := list(_tokenised(new, renderer, data.counts)):
                data.demonstrations.append(Demonstration(examples, settings.sources[name]))
                data.tokens += packed_size(examples)
            data.counts[f"records from {name}" if examples else "records left out: no example left"] += 1
        return data

    data = drawn("train", settings.token_budget)
    if settings.dev and data.tokens:
        data.dev = drawn("dev", settings.dev.share * data.tokens).demonstrations
    return data


def _best_replies(
    rankings: Sequence[Ranking], rubrics: Mapping[SkillName, Rubric], exclude: Exclusions
) -> dict[tuple[str, str], list[Example]]:
    """All rankings of an input decide together. The result is under the id and problem key of the first."""
    first = {(input_key(ranking.input), ranking.problem_key): ranking.id for ranking in reversed(rankings)}
    return {
        (first[input_key(c.input), c.problem_key], c.problem_key): [c.examples[place] for place in c.best]
        for c in comparisons_of(map(exclude.applied_to, rankings), rubrics)
    }


def _without_solutions(
    record: AnyRecord, examples: Iterable[Example], rules: LogFilter, counts: Counter[str]
) -> Iterator[Example]:
    """A logged turn that works the problem through is taught only where revealing the answer is allowed."""
    for example in examples:
        given = example.input
        holds = (
            isinstance(record, Log)
            and isinstance(given, ReplyInput)
            and holds_solution(example.output, given)
        )
        if holds and "revealed" not in rules.outcomes:
            counts[SOLUTION_LEFT_OUT] += 1
            continue
        if holds is not False:
            counts[SOLUTION_TAUGHT] += 1
        yield example


def _threads(records: Iterable[AnyRecord]) -> dict[str, str]:
    """By `dialogue_key`, a key that the copies of a dialogue share, even if it grew between two exports.

    A dialogue is an earlier copy of the longest one that opens with all its turns. The tutor's own logs
    also name their lesson and round, which hold even if a later export masks more names.
    """
    dialogues = {dialogue_key(record): record for record in records if isinstance(record, Log | DialogicCase)}
    threads: dict[str, str] = {}
    opened: dict[str, str] = {}
    for key, record in sorted(dialogues.items(), key=lambda pair: (-len(pair[1].turns), pair[0])):
        said = (f"{turn.role}: {canonical(turn.content)}" for turn in record.turns)
        openings = list(accumulate(said, digest, initial=canonical(record.subject or "")))
        if record.source.name == "tutor" and (lesson := record.labels.get("lesson")):
            threads[key] = digest(lesson, record.labels.get("round"))
        else:
            threads[key] = opened.get(openings[-1], key)
        for opening in openings:
            opened.setdefault(opening, threads[key])
    return threads


def _not_yet_taught(
    record: AnyRecord,
    examples: Iterable[Example],
    threads: Mapping[str, str],
    taught: set[str],
    counts: Counter[str],
) -> Iterator[Example]:
    """`taught` holds the turns and logged plans that were used so far, and gains this record's."""
    thread = threads[dialogue_key(record)] if isinstance(record, Log | DialogicCase) else None
    for example in examples:
        key = _teaching_key(record, example, thread) if thread else None
        if holds_a_mask(example.output):
            counts["examples left out: the output holds a mask"] += 1
        elif key in taught:
            counts["examples left out: taught by another record"] += 1
        else:
            taught.update([key] if key else [])
            yield example


def _teaching_key(record: AnyRecord, example: Example, thread: str) -> str | None:
    """A dialogue may be here as several logs, and as a case from each teacher, who gave it their own plan."""
    if isinstance(example.input, ReplyInput):
        return digest(thread, len(example.input.turns))
    if not isinstance(record, Log):
        return None
    if isinstance(example.input, DesignLessonInput):  # Each dialogue of the lesson holds it.
        return digest(record.labels.get("lesson") or record.subject, example.output)
    return digest(thread, example.output)


def _tokenised(examples: Iterable[Example], renderer: Renderer, counts: Counter[str]) -> Iterator[Tokens]:
    for example in examples:
        try:
            yield renderer.example(example)
            counts[f"examples of {example.input.skill}"] += 1
            counts["examples that lost their oldest turns"] += renderer.drops_turns(example.input)
        except TooLongError:
            counts["examples left out: too long"] += 1


def screen(
    records: Sequence[AnyRecord],
    rules: LogFilter,
    split: Split = "train",
    to_imitate: Callable[[AnyRecord], Iterable[Example]] = examples_of,
) -> list[str | None]:
    """For each record, the reason not to imitate it, or None."""
    keys = [copy_key(record) for record in records]
    copies: dict[str, list[Log]] = defaultdict(list)
    for key, record in zip(keys, records, strict=True):
        if isinstance(record, Log):
            copies[key].append(record)

    objected = _grown_from_poor([record for record in records if isinstance(record, Log)], rules)
    verdicts: list[str | None] = []
    seen = set()
    for key, record, withheld in zip(keys, records, held_out(records, split), strict=True):
        if withheld:
            verdicts.append(withheld)
        elif next(iter(to_imitate(record)), None) is None:
            verdicts.append("no tutor output")
        elif key in seen:
            verdicts.append("duplicate")
        elif key in objected:
            seen.add(key)
            verdicts.append("low rating")
        else:
            seen.add(key)
            verdicts.append(fault_of(copies[key], rules) if isinstance(record, Log) else None)
    return verdicts


def _grown_from_poor(logs: Sequence[Log], rules: LogFilter) -> set[str]:
    """The keys of the dialogues that hold a shorter copy, to which a teacher objected."""
    poor = [
        log
        for log in logs
        if any(rating.task_version and rating.overall < rules.min_rating for rating in log.ratings)
    ]
    if not poor:
        return set()
    threads = _threads(logs)
    shortest: dict[str, int] = {}
    for log in sorted(poor, key=lambda log: len(log.turns)):
        shortest.setdefault(threads[dialogue_key(log)], len(log.turns))
    return {key for log in logs if len(log.turns) > shortest.get(threads[key := dialogue_key(log)], math.inf)}


def fault_of(copies: Sequence[Log], rules: LogFilter) -> str | None:
    """Why a dialogue is not good teaching. What is known of any copy of it holds for all."""
    if by_teachers := [rating.overall for log in copies for rating in log.ratings if rating.task_version]:
        # They read the dialogue to decide this, so they outrank what was logged. One objection is enough.
        return "low rating" if min(by_teachers) < rules.min_rating else None
    outcomes: set[str] = {log.outcome for log in copies if log.outcome}
    for outcome in sorted(outcomes or {"unknown"}):
        if outcome not in rules.outcomes:
            return f"outcome {outcome}"
    ratings = [rating.overall for rating in {rating for log in copies for rating in log.ratings}]
    if not ratings:
        return None if rules.keep_unrated else "not rated"
    return "low rating" if fmean(ratings) < rules.min_rating else None
