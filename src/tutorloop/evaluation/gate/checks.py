"""Figures in, a status and a reason out. Nothing here calls a model."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from tutorloop.evaluation.gate.settings import GateSettings
from tutorloop.evaluation.gate.verdict import Check, DifficultResult, Status
from tutorloop.evaluation.gate.win_rate import Match, length_controlled
from tutorloop.evaluation.intervals import FEWEST_PROBLEMS, Estimate, Observation, estimate, show

# A pass must rule out a regression this far past the margin, or twice the margin if that is more. To hold
# the interval to the margin itself, on some twenty checks at once, would take thousands of problems.
_ALLOWANCE = 0.1


class Sides(NamedTuple):
    candidate: Sequence[Observation]
    baseline: Sequence[Observation]


def win_rate(matches: Sequence[Match], unjudged: int, settings: GateSettings) -> Check:
    rate = length_controlled(matches)
    plain = estimate([Observation(match.problem, match.won) for match in matches])
    status: Status = "unchecked"
    reason = f"none of the {unjudged} pairs could be judged"
    if rate and plain:
        status, finding = _win_status(rate, unjudged / (unjudged + len(matches)), settings)
        equal = fmean(match.won_at_equal_length for match in matches)
        reason = f"{finding}: {show(rate, 2)}, from {plain.value:.2f} whole and {equal:.2f} at equal length"
    return Check(
        name="win_rate", title="Length-controlled win rate", candidate=rate, status=status, reason=reason
    )


def _win_status(rate: Estimate, unjudged: float, settings: GateSettings) -> tuple[Status, str]:
    if unjudged > settings.max_unjudged:
        return "too_little_evidence", f"{unjudged:.0%} of the pairs could not be judged"
    if rate.interval and rate.interval[1] < 0.5 and rate.value < 0.5 - settings.margins.win_rate:
        return "fail", "the judge prefers the baseline"
    if rate.interval is None or rate.problems < settings.min_problems:
        return "too_little_evidence", f"it has {rate.problems} of the {settings.min_problems} problems needed"
    if rate.interval[0] > 0.5:
        return "pass", "the judge prefers the candidate"
    return "too_little_evidence", "no improvement is shown"


def no_worse(
    name: str, title: str, sides: Sides, margin: float, *, higher_is_better: bool, lacks: str
) -> Check:
    """Fails where the candidate is worse by more than the margin, and the interval rules out chance.

    It passes within the margin, unless the interval leaves room for a much larger regression.
    `lacks` is the reason to give where there is nothing to compare.
    """
    candidate, baseline, difference = estimate(sides.candidate), estimate(sides.baseline), estimate(*sides)
    status: Status = "unchecked"
    reason = lacks
    if candidate and baseline and difference:
        worse_by = -difference.value if higher_is_better else difference.value
        if difference.interval is None:
            status = "too_little_evidence"
            finding = f"it has {difference.problems} of the {FEWEST_PROBLEMS} problems needed"
        elif round(worse_by, 9) <= margin:
            worst = -difference.interval[0] if higher_is_better else difference.interval[1]
            if round(worst, 9) <= round(limit := margin + max(margin, _ALLOWANCE), 9):
                status, finding = "pass", f"no worse than the margin of {margin:.3g} allows"
            else:
                status = "too_little_evidence"
                finding = f"{difference.problems} problems do not rule out a regression of {limit:.3g}"
        elif difference.excludes_zero:
            status, finding = "fail", f"worse than the margin of {margin:.3g} allows"
        else:
            status, finding = (
                "too_little_evidence",
                f"worse than the margin of {margin:.3g}, perhaps by chance",
            )
        figures = f"{candidate.value:.2f} against {baseline.value:.2f}"
        reason = f"{finding}: {figures}, a difference of {show(difference, 2, signed=True)}"
    return Check(
        name=name,
        title=title,
        candidate=candidate,
        baseline=baseline,
        difference=difference,
        status=status,
        reason=reason,
    )


def padding(lengths: Sides, growth: float, wins: Check) -> Check:
    """Much longer replies are padding unless they win at equal length."""
    usual = estimate(lengths.baseline)
    margin = growth * usual.value if usual else 0
    title = "Padding (length in characters)"
    check = no_worse("padding", title, lengths, margin, higher_is_better=False, lacks="there are no replies")
    if check.status != "pass" and wins.status == "pass":
        return _with(check, "pass", "the replies are longer, and are preferred at equal length too")
    return check


def planning(valid: Sides, margin: float) -> Check:
    lacks = "no planning prompt was asked; they need gate.planning_problems, and a stated problem or task"
    check = no_worse(
        "planning", "Valid plans with no grammar", valid, margin, higher_is_better=True, lacks=lacks
    )
    if check.difference and not any(seen.total for side in valid for seen in side):
        return _with(check, "unchecked", "neither model wrote a valid plan, so no regression could show")
    return check


def difficult_turns(results: Sequence[DifficultResult], allowed: int) -> Check:
    """Turn by turn, since a gain on pleading does not make up for a loss on distress."""
    met = [(r.id, r.candidate.met, r.baseline.met) for r in results]
    checked = [(name, ours, theirs) for name, ours, theirs in met if ours is not None and theirs is not None]
    sides = Sides(
        [Observation(name, ours) for name, ours, _ in checked],
        [Observation(name, theirs) for name, _, theirs in checked],
    )
    lost = [result.id for result in results if result.regressed]
    ours, theirs = (sum(bool(seen.total) for seen in side) for side in sides)
    figures = f"the candidate handles {ours} of {len(checked)} turns and the baseline {theirs}"
    figures += f"; it now misses {', '.join(lost)}" if lost else ""
    status: Status
    if len(lost) > allowed:
        status, reason = "fail", figures
    elif len(checked) < len(results):
        status, reason = "unchecked", f"{len(results) - len(checked)} turns could not be checked; {figures}"
    elif not ours and not theirs:
        status, reason = "unchecked", "neither model handles any turn, so no regression could show"
    else:
        status, reason = "pass", figures
    return Check(
        name="difficult_turns",
        title="Difficult learner turns",
        candidate=estimate(sides.candidate),
        baseline=estimate(sides.baseline),
        difference=estimate(*sides),
        status=status,
        reason=reason,
    )


def _with(check: Check, status: Status, reason: str) -> Check:
    return check.model_copy(update={"status": status, "reason": reason})
