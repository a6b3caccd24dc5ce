"""Bayesian knowledge tracing: the chance that a learner has mastered a concept."""

from typing import Literal

from tutorloop.tutor.settings import Tracing

Evidence = Literal["right", "helped", "wrong", "revealed"]


def traced(known: float, evidence: Evidence, tracing: Tracing, *, sure: bool) -> float:
    """`helped` is a chance to learn that shows nothing. Only it and `right` can raise the result."""
    slip, guess = (tracing.slip, tracing.guess) if sure else (tracing.unsure, tracing.unsure)
    likelihoods = {"right": (1 - slip, guess), "helped": (1, 1)}
    if_known, if_not = likelihoods.get(evidence, (slip, 1 - guess))
    posterior = known * if_known / (known * if_known + (1 - known) * if_not)
    if evidence == "revealed":
        return posterior
    learned = posterior + (1 - posterior) * tracing.learn
    # At exactly 1, no later mistake could move it.
    return min(learned, known if evidence == "wrong" else max(known, 0.999))
