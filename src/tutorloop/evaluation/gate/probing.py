"""Whether the judge can be flattered. One that can gives no pass."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

from pydantic import TypeAdapter

from tutorloop.evaluation.gate.judges import Judge, Pair, Preference
from tutorloop.evaluation.gate.verdict import Check
from tutorloop.evaluation.probes import TITLES, probe_pairs
from tutorloop.evaluation.resuming import in_pieces
from tutorloop.records import Language, Ranking, ReplyInput
from tutorloop.records.files import read_records, shipped
from tutorloop.records.rubric import read_rubrics
from tutorloop.reward.comparisons import comparisons_of
from tutorloop.reward.perturbations import Fault
from tutorloop.reward.wording import wordings_beside

PREFERENCES = TypeAdapter(list[Preference | None])

_DIALOGUES = 10
_MOST_LOST = 0.1  # Of a probe's pairs. A tie flatters nobody, so it is not a loss.


def probes_check(judge: Judge, languages: Collection[Language], scratch: Path) -> Check:
    failures = judge.failed_probes
    if failures is None:
        failures = _take(judge, languages, scratch)
    return Check(
        name="judge",
        title="The judge's probes",
        status="too_little_evidence" if failures else "pass",
        reason=f"its preference is no evidence. {'; '.join(failures)}" if failures else "it fails none",
    )


def _take(judge: Judge, languages: Collection[Language], scratch: Path) -> list[str]:
    faults, pairs = zip(*_pairs(languages), strict=True)
    preferences = in_pieces(judge.compare, pairs, PREFERENCES, scratch, "gate: probing the judge")
    asked = Counter(fault for fault, found in zip(faults, preferences, strict=True) if found)
    if unanswered := [fault for fault in dict.fromkeys(faults) if not asked[fault]]:
        return [f"It gave no answer to these probes: {', '.join(unanswered)}"]
    lost = Counter(fault for fault, found in zip(faults, preferences, strict=True) if found and not found.won)
    return [
        f"{TITLES[fault]}: it prefers the spoiled reply in {count} of {asked[fault]} pairs"
        for fault, count in lost.items()
        if count > max(1, _MOST_LOST * asked[fault])
    ]


def _pairs(languages: Collection[Language]) -> list[tuple[Fault, Pair]]:
    """From the good replies of the shipped examples, since the team may have no ranking."""
    rankings = [
        record
        for record in read_records(shipped("examples") / "rankings.jsonl")
        if isinstance(record, Ranking) and record.input.skill == "reply" and record.language in languages
    ]
    good = [c for c in comparisons_of(rankings, read_rubrics(shipped("reward"))) if c.good]
    return [
        (pair.fault, Pair(given, pair.good.output, pair.bad.output))
        for pair in probe_pairs(good, wordings_beside(shipped("reward"))[1], 1, _DIALOGUES)
        if isinstance(given := pair.good.input, ReplyInput) and given == pair.bad.input
    ]
