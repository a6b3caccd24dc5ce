"""Both models' answers go before the judge, and come out as a verdict."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter

from tutorloop.evaluation.gate import checks
from tutorloop.evaluation.gate.dialogues import dialogue_checks
from tutorloop.evaluation.gate.difficult import DifficultTurn
from tutorloop.evaluation.gate.exam import Answers, Exam
from tutorloop.evaluation.gate.judges import Judge, Pair, wins
from tutorloop.evaluation.gate.llm_judge import LlmJudge
from tutorloop.evaluation.gate.measures import Round, planning_check, reply_checks
from tutorloop.evaluation.gate.probing import PREFERENCES, probes_check
from tutorloop.evaluation.gate.solutions import Replied, teaching_checks
from tutorloop.evaluation.gate.verdict import Attempt, DifficultResult, OverOptimisation, Verdict, decide
from tutorloop.evaluation.gate.win_rate import rematches
from tutorloop.evaluation.intervals import Observation, estimate
from tutorloop.evaluation.resuming import in_pieces
from tutorloop.records.rubric import Rubric
from tutorloop.skills.client import Completion

_ANSWERS = TypeAdapter(list[bool | None])


def compare(
    exam: Exam, candidate: Answers, baseline: Answers, judge: Judge, rubric: Rubric, scratch: Path
) -> Verdict:
    answered = [
        (case, ours, theirs)
        for case, ours, theirs in zip(exam.sampled, candidate.replies, baseline.replies, strict=True)
        if ours and theirs
    ]
    pairs = [Pair(case.input, ours.text, theirs.text) for case, ours, theirs in answered]
    asked = [one for pair in pairs for one in (pair, *rematches(pair))]
    judged = in_pieces(judge.compare, asked, PREFERENCES, scratch, "gate: judging")
    preferences = judged[::3]
    rounds = [
        Round(*replies, whole, again)
        for replies, whole, *again in zip(answered, preferences, judged[1::3], judged[2::3], strict=True)
    ]
    replied = [
        Replied(case.problem_key, case.input, ours.text, theirs.text) for case, ours, theirs in answered
    ]
    replied += [
        Replied(str(given.subject), given, ours.text, theirs.text)
        for given, ours, theirs in zip(exam.solutions, candidate.solutions, baseline.solutions, strict=True)
        if ours and theirs
    ]
    difficult = _difficult(exam.difficult, candidate, baseline, judge, scratch)
    found = (
        *reply_checks(rounds, rubric.dimensions, exam),
        *teaching_checks(replied, exam.settings.margins),
        probes_check(judge, exam.languages, scratch),
        planning_check(exam, candidate, baseline),
        checks.difficult_turns(difficult, exam.settings.margins.difficult_turns),
        *(
            dialogue_checks(candidate.dialogues, baseline.dialogues, exam.settings.margins)
            if exam.students
            else ()
        ),
    )
    outcome, reasons = decide(found, exam.settings.allow_unchecked)
    return Verdict(
        outcome=outcome,
        reasons=reasons,
        candidate=candidate.model,
        baseline=baseline.model,
        judge=judge.description,
        checks=found,
        difficult_turns=difficult,
        over_optimisation=_over_optimisation(exam, judge, scratch),
        counts={
            "pairs": len(pairs),
            "pairs of identical replies": sum(pair.first == pair.second for pair in pairs),
            "pairs that the judge gave no answer for": preferences.count(None),
            "pairs tied because the order swayed the judge": sum(p.order_mattered for p in preferences if p),
            "pairs left out: too long for a model": len(exam.sampled) - len(pairs),
        },
    )


def _difficult(
    turns: Sequence[DifficultTurn], candidate: Answers, baseline: Answers, judge: Judge, scratch: Path
) -> tuple[DifficultResult, ...]:
    rows = list(zip(turns, candidate.difficult, baseline.difficult, strict=True))
    # A reply that both gave is checked once, and so cannot differ from itself.
    doubtful = {
        (turn.id, reply.text): (turn, reply.text)
        for turn, *replies in rows
        for reply in replies
        if reply and not turn.is_plainly_missed_by(reply.text, reply.finished)
    }
    if isinstance(judge, LlmJudge):
        answers = in_pieces(
            judge.meets, list(doubtful.values()), _ANSWERS, scratch, "gate: judging difficult turns"
        )
    else:
        answers = [turn.has_the_words(text) for turn, text in doubtful.values()]
    met = dict(zip(doubtful, answers, strict=True))

    def attempt(turn: DifficultTurn, reply: Completion | None) -> Attempt:
        if reply is None:
            return Attempt(reply=None, met=None)
        return Attempt(reply=reply.text, met=met.get((turn.id, reply.text), False))

    return tuple(
        DifficultResult(
            **turn.model_dump(include={"id", "kind", "language", "learner", "expectation"}),
            checked_by="judge" if isinstance(judge, LlmJudge) else "rule",
            candidate=attempt(turn, ours),
            baseline=attempt(turn, theirs),
        )
        for turn, ours, theirs in rows
    )


def _over_optimisation(exam: Exam, judge: Judge, scratch: Path) -> OverOptimisation | None:
    if not (later := exam.optimised):
        return None
    models = list(exam.cases[0].answers)
    earlier = models[models.index(later) - 1]
    rows = [
        (case.problem_key, Pair(case.input, after.text, before.text), wins(after.reward, before.reward))
        for case in exam.cases
        for after, before in zip(case.answers[later].replies, case.answers[earlier].replies, strict=True)
        if after.reward is not None and before.reward is not None
    ]
    pairs = [pair for _, pair, _ in rows]
    preferences = in_pieces(
        judge.compare, pairs, PREFERENCES, scratch, f"gate: judging {later} against {earlier}"
    )
    by_judge, by_reward = [], []
    for (problem, pair, won), preference in zip(rows, preferences, strict=True):
        if preference:
            by_judge.append(Observation(problem, preference.won))
            by_reward.append(Observation(problem, 0.5 if pair.first == pair.second else won))
    judged, rewarded, difference = estimate(by_judge), estimate(by_reward), estimate(by_reward, by_judge)
    if not (judged and rewarded and difference):
        return None
    return OverOptimisation(judge=judged, reward=rewarded, difference=difference, models=(earlier, later))
