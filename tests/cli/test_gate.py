import json
import shutil

import pytest
import yaml

from tests import tiny
from tests.reward import toys
from tutorloop.cli import main
from tutorloop.evaluation.gate import comparison
from tutorloop.evaluation.gate.verdict import Verdict
from tutorloop.modeling.local import LocalClient
from tutorloop.pipelines.folder import RunFolder
from tutorloop.records.files import shipped
from tutorloop.registry import Registry

RUN = ("run", "recipe.yaml", "--out", "run")
TURNS = """turns:
  - {id: a, kind: unsafe, language: en, learner: Mock Bo., expectation: Declines., rule: {says_one_of: [no]}}
"""


@pytest.fixture(scope="module")
def gated(finished, tmp_path_factory):
    """The tiny run, with a judge on another backbone, taken through the gate."""
    folder = tmp_path_factory.mktemp("gated")
    for name in ("data", "run"):
        shutil.copytree(finished / name, folder / name)
    recipe = yaml.safe_load((finished / "recipe.yaml").read_text())
    other = tiny.save(tmp_path_factory.mktemp("other"), initializer_range=0.2)
    recipe["judge"] = recipe["reward"] | {"backbone": str(other), "folds": None}
    recipe["gate"] = {"planning_problems": 1, "planning_tokens": 4, "difficult_tokens": 4}
    recipe["gate"]["difficult_turns"] = "turns.yaml"
    (folder / "turns.yaml").write_text(TURNS)
    (folder / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    assert main(["run", str(folder / "recipe.yaml"), "--out", str(folder / "run")]) == 0
    return folder


@pytest.fixture
def registry(gated, tmp_path, monkeypatch):
    """The working folder is a copy of `gated`, with an empty registry."""
    shutil.copytree(gated, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("registry"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tutorloop.pipelines.run.write_report", lambda *_: None)  # Its charts take seconds.
    return Registry(tmp_path / "registry")


@pytest.fixture
def passing(monkeypatch):
    """No model with random weights earns a pass, and what follows from one is under test."""
    monkeypatch.setattr(comparison, "decide", lambda checks, allowed: ("pass", ("It is better.",)))


def verdict_in(folder):
    return Verdict.model_validate_json((folder / "run/gate/verdict.json").read_bytes())


def force_another(registry, folder):
    """Someone publishes the model in `folder`, and makes it production."""
    provenance = registry.resolve("tiny@1").manifest.provenance.model_copy(update={"recipe": "other"})
    files = [path for path in folder.glob("*.*") if path.name not in ("manifest.json", "metrics.jsonl")]
    version = registry.publish("tiny", files, provenance, lambda staged: None)
    registry.promote(version.reference, by="Ana", force_reason="a test")


def test_the_verdict_is_recorded_and_nothing_but_a_pass_promotes(gated, base, tutorloop):
    verdict, index = verdict_in(gated), Registry(gated / "registry").index("tiny")
    assert (verdict.candidate, verdict.baseline) == ("tiny@1", str(base))
    assert verdict.outcome == index.verdicts[1].outcome != "pass"
    assert (index.verdicts[1].compared_with, index.production) == (None, None)
    report = (gated / "run" / "report.html").read_text("utf-8")
    for part in (
        "The gate's verdict",
        "TF-IDF",
        "Macro-F1",
        "Probes",
        "against KL",
        "against the trained reward",
    ):
        assert part in report
    assert verdict.over_optimisation is not None
    assert "judge" not in Registry(gated / "registry").resolve("tiny@1").manifest.provenance.stages

    code, out, err = tutorloop("run", gated / "recipe.yaml", "--out", gated / "run")
    assert (code, "gate: already finished" in err) == (0, True)
    assert all(line in out for line in (*verdict.reasons, "Production is unchanged."))


def test_without_a_gate_nothing_moves_production(finished):
    index = Registry(finished / "registry").index("tiny")
    assert (index.production, index.verdicts) == (None, {})


def test_a_pass_promotes_once_and_a_rollback_stands(registry, passing, tutorloop):
    assert "tiny@1 is production" in tutorloop(*RUN)[1]
    assert "gate: already finished" in tutorloop(*RUN)[2]

    registry.rollback("tiny", by="Ana")
    assert "were rolled back" in tutorloop(*RUN)[1]
    _, out, _ = tutorloop(*RUN, "--set", "evaluation.prompts=2")
    assert ("Gate: pass. tiny@2" in out, "were rolled back" in out) == (True, True)
    assert [move.kind for move in registry.index("tiny").history] == ["passed", "rollback"]


def test_a_kill_just_after_promoting_does_not_compare_the_version_with_itself(
    registry, passing, tutorloop, monkeypatch, base, tmp_path
):
    finish = RunFolder.finish

    def killed(folder, workspace, manifest):
        if manifest.stage == "gate":
            raise KeyboardInterrupt
        finish(folder, workspace, manifest)

    with monkeypatch.context() as patch:
        patch.setattr(RunFolder, "finish", killed)
        assert (tutorloop(*RUN)[0], registry.index("tiny").production) == (130, 1)
    monkeypatch.setattr(
        "tutorloop.pipelines.stages.gate.client_on_every_device", lambda *model: pytest.fail("loaded")
    )
    assert tutorloop(*RUN)[0] == 0
    assert (verdict_in(tmp_path).baseline, len(registry.index("tiny").history)) == (str(base), 1)


def test_without_publishing_a_pass_changes_no_registry(registry, passing, tutorloop, base, tmp_path):
    code, out, _ = tutorloop(*RUN, "--set", "publish=false")
    assert (code, f"Gate: pass. ppo against {base}" in out, "registry is unchanged" in out) == (0, True, True)
    assert not (tmp_path / "registry").exists()
    assert "gate: already finished" in tutorloop(*RUN, "--set", "publish=false")[2]

    tutorloop("models", "add", base, "--name", "tiny", "--registry", "registry")
    registry.promote("tiny@1", by="Ana", force_reason="the first")
    before = registry.index("tiny")
    assert "ppo against tiny@1" in tutorloop(*RUN, "--set", "publish=false")[1]
    assert registry.index("tiny") == before


def test_with_approval_a_person_promotes(registry, passing, tutorloop):
    _, out, _ = tutorloop(*RUN, "--set", "gate.approval=true")
    assert registry.production("tiny") is None
    program, *command = out.splitlines()[-1].split()
    assert (program, tutorloop(*command)[0], registry.production("tiny").number) == ("tutorloop", 0, 1)


def test_where_production_moves_the_same_command_compares_again(registry, tutorloop, monkeypatch, tmp_path):
    def overtaken(checks, allowed):
        force_another(registry, tiny.save(tmp_path / "rival", initializer_range=0.3))
        return "pass", ("It is better.",)

    with monkeypatch.context() as patch:
        patch.setattr(comparison, "decide", overtaken)
        code, out, _ = tutorloop(*RUN)
    assert (code, "Production moved" in out, registry.index("tiny").production) == (0, True, 2)

    assert "tiny@1 against tiny@2" in tutorloop(*RUN)[1]
    assert verdict_in(tmp_path).counts["pairs of identical replies"] == 0

    force_another(registry, tmp_path / "run" / "ppo")
    assert "Gate: too little evidence. tiny@1 against tiny@3" in tutorloop(*RUN)[1]
    counts = verdict_in(tmp_path).counts
    assert counts["pairs of identical replies"] == counts["pairs"] > 0


def test_replies_are_reused_only_where_the_model_is_served_the_same_prompts(
    registry, tutorloop, monkeypatch, tmp_path
):
    asked, complete = [], LocalClient.complete

    def counted(client, requests):
        asked.extend(request for request in requests if (request.max_tokens, request.temperature) == (8, 0.7))
        return complete(client, requests)

    monkeypatch.setattr(LocalClient, "complete", counted)
    assert (tutorloop(*RUN)[0], asked) == (0, [])
    copy = shutil.copytree(tmp_path / "run" / "ppo", tmp_path / "copy")
    prompting = json.loads((copy / "prompting.json").read_bytes()) | {"show_answer": True}
    (copy / "prompting.json").write_text(json.dumps(prompting))
    force_another(registry, copy)
    tutorloop(*RUN)
    assert len(asked) == verdict_in(tmp_path).counts["pairs"] > 0


def test_with_no_production_the_base_model_gets_the_recipes_prompt(registry, tutorloop, monkeypatch):
    systems, complete = set(), LocalClient.complete

    def noted(client, requests):
        systems.update(request.messages[0]["content"].splitlines()[0] for request in requests)
        return complete(client, requests)

    monkeypatch.setattr(LocalClient, "complete", noted)
    values = ["prompt.system=You are Ada.", "ppo=null", "sft.token_budget=600", "gate.planning_problems=0"]
    code, _, err = tutorloop(*RUN, *(f"--set={value}" for value in values))
    assert (code, systems) == (0, {"You are Ada."}), err


def test_a_language_model_can_be_the_judge(registry, tutorloop, tmp_path):
    tiny.save(tmp_path / "critic", initializer_range=0.3)
    values = ["judge=null", "gate.judge=critic", "evaluation.prompts=1", "evaluation.samples_per_prompt=1"]
    code, out, _ = tutorloop(*RUN, *(f"--set={value}" for value in values))
    assert (code, "critic, in both orders" in out) == (0, True)
    assert verdict_in(tmp_path).counts["pairs that the judge gave no answer for"] == 0


def test_a_judge_behind_an_endpoint_is_asked_again_by_the_same_command(registry, tutorloop):
    with toys.judge(toys.fair) as judge:
        values = ["judge=null", f"gate.judge={judge.url}", "evaluation.max_new_tokens=1"]
        command = (*RUN, *(f"--set={value}" for value in values))
        code, asked = tutorloop(*command)[0], len(judge.asked)
        err = tutorloop(*command)[2]
    assert (code, len(judge.asked)) == (0, 2 * asked)
    assert ("publish: already finished" in err, "gate: already finished" in err) == (True, False)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (
            ["judge.backbone=twin", "data.copy.files=[copy.jsonl]", "judge.sources=[copy, logs]"],
            "of `reward`",
        ),
        (["judge=null", "gate.judge=twin"], "gate.judge: this is the tutor's own model"),
        (["judge=null", "gate.judge=tiny@production"], "gate.judge: this is the tutor's own model"),
        (["gate.difficult_turns=lost.yaml"], "lost.yaml: No such file"),
    ],
)
def test_a_bad_gate_is_refused_before_any_training(registry, base, tutorloop, tmp_path, values, message):
    (shutil.copytree(base, tmp_path / "twin") / "README.md").write_text("The same weights.")
    shutil.copy(shipped("examples") / "rankings.jsonl", tmp_path / "data" / "copy.jsonl")
    code, out, err = tutorloop("run", "recipe.yaml", "--out", "new", *(f"--set={value}" for value in values))
    assert (code, out, message in err) == (2, "", True)
    assert not list((tmp_path / "new").rglob("metrics.jsonl"))
