"""When `production` may move. Each rule takes an index and returns the next one."""

from datetime import datetime

from tutorloop.records import UserError
from tutorloop.registry.layout import PRODUCTION, AliasChange, GateResult, Index


class StaleVerdictError(UserError):
    """The version passed, but `production` is no longer what it was compared with."""


class VoidPassError(UserError):
    """The version passed, but a rollback has overruled that pass."""


def with_verdict(index: Index, number: int, result: GateResult) -> Index:
    return index.model_copy(update={"verdicts": index.verdicts | {number: result}})


def promoted(
    index: Index, name: str, number: int, *, by: str, force_reason: str | None, time: datetime
) -> Index:
    if force_reason is not None and not force_reason.strip():
        raise UserError("a forced promotion is recorded with its reason; give one with --reason TEXT")
    if number == index.production:
        return index
    if force_reason is None:
        _require_pass(index, name, number)
    change = AliasChange(
        time=time,
        from_=index.production,
        to=number,
        who=by,
        kind="passed" if force_reason is None else "forced",
        reason=force_reason,
    )
    return _changed(index, change)


def rolled_back(index: Index, name: str, *, by: str, reason: str | None, time: datetime) -> Index:
    standing: list[AliasChange] = []
    for past in index.history:
        standing = standing[:-1] if past.kind == "rollback" else [*standing, past]
    if not standing or index.production is None:
        raise UserError(f"{name} has no promotion to undo; see `tutorloop models history {name}`")
    left, restored = index.production, standing[-1].from_
    change = AliasChange(time=time, from_=left, to=restored, who=by, kind="rollback", reason=reason)
    return _changed(_voided(index, left, restored), change)


def baseline(name: str, compared_with: int | None) -> str:
    """What a version was compared with, in words."""
    return "the base model" if compared_with is None else f"{name}@{compared_with}"


def _require_pass(index: Index, name: str, number: int) -> None:
    reference, verdict = f"{name}@{number}", index.verdicts.get(number)
    force = f"promote it anyway with `tutorloop models promote {reference} --force --reason TEXT`"
    if verdict is None:
        gate = "`tutorloop run`, or `tutorloop evaluate --record`"
        raise UserError(f"{reference} has no verdict; put it through the gate ({gate}), or {force}")
    why = f" ({'; '.join(verdict.reasons)})" if verdict.reasons else ""
    if verdict.outcome == "fail":
        raise UserError(f"{reference} failed the gate{why}; train a better version, or {force}")
    if verdict.outcome == "too_little_evidence":
        raise UserError(
            f"the gate had too little evidence on {reference}{why}; "
            f"run it on more held-out problems, or {force}"
        )
    passed = f"{reference} passed against {baseline(name, verdict.compared_with)}"
    if index.has_void_pass(number):
        raise VoidPassError(f"{passed}, but a rollback voided that pass; train a new version, or {force}")
    if verdict.compared_with != index.production:
        now = "there is no production" if index.production is None else f"it is {name}@{index.production}"
        raise StaleVerdictError(
            f"{passed}, but production has moved and now {now}; run the gate again, or {force}"
        )


def _voided(index: Index, number: int, restored: int | None) -> Index:
    """Void the comparison and not one result, since a judge that is asked again may give other figures."""
    against = [*index.voided.get(number, ()), restored]
    # A version that was forced may hold a pass against an older production, which rollbacks can bring back.
    if (verdict := index.verdicts.get(number)) and verdict.outcome == "pass":
        against.append(verdict.compared_with)
    return index.model_copy(update={"voided": index.voided | {number: tuple(dict.fromkeys(against))}})


def _changed(index: Index, change: AliasChange) -> Index:
    if not change.who.strip():
        raise UserError("the history records who moved production; give a name with --by NAME")
    aliases = {alias: number for alias, number in index.aliases.items() if alias != PRODUCTION}
    if change.to is not None:
        aliases[PRODUCTION] = change.to
    return index.model_copy(update={"aliases": aliases, "history": (*index.history, change)})
