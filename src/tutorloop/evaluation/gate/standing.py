"""Where a version stands in the registry: what it must beat, and what its verdict does."""

import shlex
from collections.abc import Mapping
from contextlib import suppress

from tutorloop.evaluation.gate.verdict import Verdict
from tutorloop.records.base import digest
from tutorloop.registry import (
    GateResult,
    Index,
    Location,
    Registry,
    StaleVerdictError,
    Version,
    VoidPassError,
)


def weights_of(hashes: Mapping[str, str]) -> str:
    """What makes two folders the same model, whatever else lies in them."""
    return digest(sorted(value for name, value in hashes.items() if name.endswith(".safetensors")))


def published_weights(registry: Registry, name: str, number: int) -> str:
    files = registry.manifest(name, number).files
    return weights_of({file: stored.sha256 for file, stored in files.items()})


def rival(index: Index, number: int) -> int | None:
    """`production`; or, where the version is that itself, what it replaced. None is the base model."""
    if index.production != number:
        return index.production
    promotions = [move for move in index.history if move.to == number and move.kind != "rollback"]
    return promotions[-1].from_ if promotions else None


def was_rolled_back(registry: Registry, name: str, number: int) -> bool:
    """By its weights, since a change to the evaluation alone publishes them under a new number."""
    undone = {move.from_ for move in registry.index(name).history if move.kind == "rollback"}
    weights = published_weights(registry, name, number)
    return any(published_weights(registry, name, other) == weights for other in undone if other)


def result_of(verdict: Verdict, compared_with: int | None) -> GateResult:
    return GateResult(outcome=verdict.outcome, compared_with=compared_with, reasons=verdict.reasons)


def act_on(result: GateResult, version: Version, registry: Registry, approval: bool) -> None:
    registry.record_verdict(version, result)
    if result.outcome != "pass" or approval or was_rolled_back(registry, version.name, version.number):
        return
    # Someone moved production during the comparison. `announce` says so, and the next run compares again.
    with suppress(StaleVerdictError, VoidPassError):
        registry.promote(version.reference, by="the gate")


def announce(verdict: Verdict, root: Location) -> str:
    """The verdict, its reasons, and what is now true of production."""
    return f"{verdict.summary()}\n{_what_follows(verdict, root)}"


def _what_follows(verdict: Verdict, root: Location) -> str:
    registry = Registry(root)
    name, _, digits = verdict.candidate.partition("@")
    index, number = registry.index(name), int(digits)
    if index.production == number:
        return f"{verdict.candidate} is production."
    if index.verdicts[number].compared_with != index.production:
        return "Production moved during the comparison; run the same command to compare again."
    if verdict.outcome != "pass":
        return "Production is unchanged."
    if was_rolled_back(registry, name, number):
        return "Production is unchanged: these weights were rolled back, so only a person can promote them."
    command = [
        "tutorloop",
        "models",
        "promote",
        verdict.candidate,
        *(["--registry", str(root)] if root else []),
    ]
    return f"It awaits approval. To make it production:\n  {shlex.join(command)}"
