import json
import multiprocessing
import sys
import time

import pytest

from tests.registry.conftest import PROVENANCE, accept
from tutorloop.records import UserError
from tutorloop.registry import GateResult, Registry, StaleVerdictError, VoidPassError, promotion


@pytest.fixture(autouse=True)
def versions(publish):
    return {number: publish(number) for number in (1, 2, 3)}


@pytest.fixture
def judge(registry, versions):
    def record(number, against, outcome="pass", reasons=()):
        result = GateResult(outcome=outcome, compared_with=against, reasons=reasons)
        registry.record_verdict(versions[number], result)

    return record


@pytest.fixture
def promote(registry):
    return lambda number, reason=None: registry.promote(f"tutor@{number}", by="gate", force_reason=reason)


@pytest.fixture
def rollback(registry):
    return lambda: registry.rollback("tutor", by="operator")


def moves(registry):
    return [(move.from_, move.to, move.kind) for move in registry.index("tutor").history]


def test_there_is_no_production_before_a_promotion_or_for_a_new_name(registry, judge):
    judge(1, None)
    assert registry.production("tutor") is None
    assert registry.production("new") is None


def test_a_pass_promotes_that_exact_version(registry, versions, judge, promote):
    judge(2, None)
    with pytest.raises(UserError, match="tutor@3 has no verdict"):
        promote("candidate")
    assert promote(2) == registry.production("tutor") == registry.resolve("tutor@production") == versions[2]
    assert moves(registry) == [(None, 2, "passed")]


@pytest.mark.parametrize(
    ("outcome", "cause"), [("fail", "failed the gate"), ("too_little_evidence", "too little evidence")]
)
def test_a_later_verdict_that_is_no_pass_refuses_with_its_reasons(registry, judge, promote, outcome, cause):
    judge(1, None)
    judge(1, None, outcome, ("leaks answers",))
    with pytest.raises(UserError, match=f"{cause}.*leaks answers.*--force"):
        promote(1)
    assert registry.production("tutor") is None


def test_a_pass_is_stale_once_production_moves_until_the_gate_runs_again(judge, promote):
    judge(1, None)
    judge(2, None)
    promote(1)
    with pytest.raises(StaleVerdictError, match=r"against the base model.*tutor@1; run the gate again"):
        promote(2)
    judge(2, 1)
    assert promote(2).number == 2


def test_force_overrides_the_verdict_and_records_who_and_why(registry, judge):
    judge(1, None, "fail")
    registry.promote("tutor@1", by="operator", force_reason="a trial")
    (move,) = registry.index("tutor").history
    assert (move.to, move.who, move.kind, move.reason) == (1, "operator", "forced", "a trial")


def test_repeating_a_verdict_or_a_promotion_writes_nothing(registry, judge, promote, monkeypatch):
    judge(1, None)
    promote(1)
    monkeypatch.setattr("tutorloop.registry.folder.write_index", pytest.fail)
    judge(1, None)
    assert promote(1) == promote(1, "again")


def test_a_damaged_version_is_not_promoted_even_by_force(registry, versions, promote):
    (versions[1].folder / "config.json").write_text("[]")
    with pytest.raises(UserError, match="corrupt"):
        promote(1, "a trial")
    assert moves(registry) == []


def test_a_verdict_on_another_registrys_version_of_that_number_is_refused(registry, checkpoint, tmp_path):
    other = Registry(tmp_path / "other").publish("tutor", checkpoint(9), PROVENANCE, accept)
    with pytest.raises(UserError, match="is not a version in"):
        registry.record_verdict(other, GateResult(outcome="pass", compared_with=None, reasons=()))


def test_a_misspelt_name_leaves_no_folder(registry):
    with pytest.raises(UserError, match="the names here are: tutor"):
        registry.promote("tutr@1", by="gate")
    assert [path.name for path in registry.root.iterdir()] == ["tutor"]


def test_rollbacks_walk_back_past_what_is_already_undone(registry, versions, promote, rollback):
    promote(1, "a trial")
    promote(2, "a trial")
    assert rollback() == versions[1]
    promote(3, "a trial")
    assert rollback() == versions[1]
    assert rollback() is None
    assert registry.production("tutor") is None
    with pytest.raises(UserError, match="no promotion to undo"):
        rollback()
    assert moves(registry)[-2:] == [(3, 1, "rollback"), (1, None, "rollback")]


def test_a_rollback_may_leave_a_damaged_version_but_not_return_to_one(registry, versions, promote, rollback):
    for number in versions:
        promote(number, "a trial")
    for number in (1, 3):
        (versions[number].folder / "config.json").write_text("[]")
    assert rollback() == versions[2]
    with pytest.raises(UserError, match="corrupt"):
        rollback()
    assert registry.production("tutor") == versions[2]


@pytest.mark.parametrize("reasons", [(), ("other figures",)])
def test_repeating_the_run_does_not_undo_a_rollback_but_force_does(
    publish, judge, promote, rollback, reasons
):
    judge(1, None)
    promote(1)
    judge(1, 1, "too_little_evidence")  # A run repeated before the rollback replaces the pass.
    rollback()
    publish(1)
    judge(1, None, reasons=reasons)
    with pytest.raises(VoidPassError, match=r"rollback voided.*--force"):
        promote(1)
    assert promote(1, "a false alarm").number == 1


def test_a_rollback_voids_a_forced_versions_older_pass(judge, promote, rollback):
    judge(2, None)
    promote(1, "a trial")
    promote(2, "a trial")
    rollback()
    rollback()
    with pytest.raises(VoidPassError):
        promote(2)


def test_a_version_that_was_rolled_back_may_pass_against_another_production(judge, promote, rollback):
    judge(1, None)
    promote(1)
    rollback()
    promote(2, "a trial")
    judge(1, 2)
    assert promote(1).number == 1


def test_publishing_keeps_production_verdicts_and_history(registry, publish, judge, promote, rollback):
    judge(1, None)
    promote(1)
    promote(2, "a trial")
    rollback()
    before = registry.index("tutor")
    publish(4)
    after = registry.index("tutor")
    assert after.aliases == {"candidate": 4, "production": 1}
    assert (after.verdicts, after.voided, after.history) == (before.verdicts, before.voided, before.history)


def test_an_index_with_only_versions_and_aliases_is_read(registry, promote):
    path = registry.root / "tutor/index.json"
    stored = json.loads(path.read_text())
    path.write_text(json.dumps({key: stored[key] for key in ("schema_version", "versions", "aliases")}))
    assert promote(1, "a trial").number == 1


def test_of_two_processes_racing_against_one_production_exactly_one_wins(
    registry, judge, promote, monkeypatch
):
    promote(1, "a trial")
    judge(2, 1)
    judge(3, 1)
    context = multiprocessing.get_context("fork")
    start, stale, rule = context.Barrier(2), 7, promotion.promoted

    def slow_rule(*arguments, **options):
        time.sleep(0.3)  # Between reading and writing, so that without the lock both would win.
        return rule(*arguments, **options)

    def race(number):
        start.wait(timeout=30)
        try:
            promote(number)
        except StaleVerdictError:
            sys.exit(stale)

    monkeypatch.setattr(promotion, "promoted", slow_rule)
    racers = {number: context.Process(target=race, args=(number,)) for number in (2, 3)}
    for racer in racers.values():
        racer.start()
    for racer in racers.values():
        racer.join()
    by_exit_code = {racer.exitcode: number for number, racer in racers.items()}
    assert set(by_exit_code) == {0, stale}
    assert registry.production("tutor").number == by_exit_code[0]
    assert moves(registry) == [(None, 1, "forced"), (1, by_exit_code[0], "passed")]
