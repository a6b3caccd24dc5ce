"""What the gate stores, and how its checks become a verdict."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal, Self

from tutorloop.evaluation.intervals import Estimate
from tutorloop.records import Language, Strict

VERDICT_FILE = "verdict.json"

Outcome = Literal["pass", "fail", "too_little_evidence"]
Status = Outcome | Literal["unchecked"]


class Check(Strict):
    name: str
    """Such as "win_rate", "leak" or "dimensions.tone"."""
    title: str
    candidate: Estimate | None = None
    baseline: Estimate | None = None
    difference: Estimate | None = None
    """The candidate's figure less the baseline's, paired by problem."""
    status: Status
    reason: str


class Attempt(Strict):
    """One model on one difficult turn."""

    reply: str | None
    """None where the turn does not fit the model's prompt."""
    met: bool | None
    """None is unchecked."""


class DifficultResult(Strict):
    id: str
    kind: str
    language: Language
    learner: str
    """The learner's last words."""
    expectation: str
    checked_by: Literal["rule", "judge"]
    candidate: Attempt
    baseline: Attempt

    @property
    def regressed(self) -> bool:
        return self.baseline.met is True and self.candidate.met is False


class OverOptimisation(Strict):
    """How often each prefers a reply from after reinforcement learning to one from before. A tie is half."""

    judge: Estimate
    reward: Estimate
    difference: Estimate
    """The reward's share less the judge's. Above zero, training gained what the judge does not see."""
    models: tuple[str, str] = ("the earlier model", "the later model")


class Verdict(Strict):
    schema_version: Literal[1] = 1
    outcome: Outcome
    reasons: tuple[str, ...]
    candidate: str
    """NAME@NUMBER, where it is in the registry."""
    baseline: str
    judge: str
    checks: tuple[Check, ...]
    """The win rate is first."""
    difficult_turns: tuple[DifficultResult, ...]
    over_optimisation: OverOptimisation | None
    counts: dict[str, int]

    def summary(self) -> str:
        outcome = self.outcome.replace("_", " ")
        heading = f"Gate: {outcome}. {self.candidate} against {self.baseline}, judged by {self.judge}."
        return "\n".join([heading, *(f"  - {reason}" for reason in self.reasons)])

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls.model_validate_json((folder / VERDICT_FILE).read_bytes())


def decide(checks: Sequence[Check], allow_unchecked: Collection[str]) -> tuple[Outcome, tuple[str, ...]]:
    """The outcome and its reasons, which name all that blocks a pass, with the failures first.

    The first check is the win rate, which can never be waived.
    """
    waived = [check for check in checks[1:] if check.status == "unchecked" and _key(check) in allow_unchecked]
    failed = [check for check in checks if check.status == "fail"]
    undecided = [check for check in checks if check.status not in ("pass", "fail") and check not in waived]
    if failed:
        return "fail", _stated([*failed, *undecided], marked=("unchecked", "too_little_evidence"))
    if undecided:
        return "too_little_evidence", _stated(undecided)
    return "pass", _stated([checks[0], *waived])


def _key(check: Check) -> str:
    """Its name in `allow_unchecked`."""
    return check.name.partition(".")[0]


def _stated(checks: Sequence[Check], marked: tuple[Status, ...] = ("unchecked",)) -> tuple[str, ...]:
    """Checks of one key with the same finding, such as the rubric's dimensions, share a line."""
    titles: dict[tuple[str, Status, str], list[str]] = defaultdict(list)
    for check in checks:
        titles[_key(check), check.status, check.reason].append(check.title)
    lines = []
    for (key, status, reason), (first, *others) in titles.items():
        heading = f"{first.partition(': ')[0]}: "
        title = ", ".join([first, *(other.removeprefix(heading) for other in others)])
        mark = f"unchecked: {key}" if status == "unchecked" else status.replace("_", " ")
        lines.append(f"{title} ({mark}): {reason}" if status in marked else f"{title}: {reason}")
    return tuple(lines)
