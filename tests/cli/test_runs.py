import json
import os
import shutil
import subprocess
import sys

import pytest
import yaml
from safetensors.torch import load_file, save_file

from tests import tiny
from tests.project import sets
from tutorloop.records.files import file_hash, json_lines, read_records
from tutorloop.registry import Registry
from tutorloop.registry.pulling import pull

RUN = ("run", "recipe.yaml", "--out", "run")
STAGES = ["sft", "reward", "ppo", "evaluation", "publish"]


def ran(stderr):
    return [stage for stage in STAGES if f"{stage}: finished in" in stderr]


def test_a_run_ends_in_a_report_and_a_candidate_with_its_lineage(finished):
    run = finished / "run"
    version = Registry(finished / "registry").resolve("tiny@candidate")
    assert file_hash(version.folder / "model.safetensors") == file_hash(run / "ppo" / "model.safetensors")
    assert list(version.manifest.provenance.stages) == STAGES[:-1]
    assert "Apache-2.0" in version.card
    assert "Replies side by side" in (run / "report.html").read_text("utf-8")
    for stage in STAGES:
        manifest = json.loads((run / stage / "manifest.json").read_bytes())
        assert all(file_hash(run / stage / name) == known for name, known in manifest["outputs"].items())
    figures = json.loads((run / "evaluation" / "manifest.json").read_bytes())["metrics"]
    assert figures["teacher_loss"]["differences"]["sft − base"]["interval"][1] < 0
    assert not list(run.rglob("checkpoint-*"))
    assert not (run / "wandb").exists()


def quotes_a_learner(path, project):
    turns = [turn for log in read_records(project / "data/logs.jsonl") for turn in log.turns]
    said = {turn.content for turn in turns if turn.role == "student" and len(turn.content) > 15}
    content = path.read_bytes()
    return any(text.encode() in content or json.dumps(text)[1:-1].encode() in content for text in said)


def test_learners_words_are_private_and_models_follow_the_umask(finished, tmp_path, tutorloop):
    os.umask(umask := os.umask(0))
    registry = finished / "registry"
    assert tutorloop("models", "export", "tiny@1", "--registry", registry, "--out", tmp_path / "out")[0] == 0
    pull("tiny@candidate", Registry(registry), Registry(tmp_path / "pulled"))
    models = [*(finished / "run" / stage for stage in ("sft", "reward", "ppo")), registry / "tiny/1"]
    models += [tmp_path / "out", tmp_path / "pulled/tiny/1"]
    for folder in models:
        assert folder.stat().st_mode & 0o777 == 0o777 & ~umask
        private = ("assessment.json", "predictions.json")
        shared = [path for path in folder.rglob("*") if path.is_file() and path.name not in private]
        assert {path.name: path.stat().st_mode & 0o777 for path in shared} == {
            path.name: 0o666 & ~umask for path in shared
        }
    files = [path for top in (finished / "run", registry) for path in top.rglob("*") if path.is_file()]
    quoting = [path for path in files if quotes_a_learner(path, finished)]
    assert finished / "run/report.html" in quoting
    assert [path for path in quoting if path.stat().st_mode & 0o077] == []


def test_only_what_a_change_touches_is_run_again(finished, project, tutorloop):
    shutil.copytree(finished / "run", project / "run")
    code, out, err = tutorloop(*RUN)
    assert (code, ran(err)) == (0, ["publish"])  # The copy has its own registry.
    assert f"Report: {project / 'run' / 'report.html'}" in out
    assert f"tutorloop chat tiny@1 --registry {project / 'registry'}" in out

    logs = project / "data" / "logs.jsonl"
    logs.write_text(logs.read_text("utf-8"), encoding="utf-8-sig", newline="\r\n")
    assert ran(tutorloop(*RUN, *sets("sft.checkpoint_every=5"))[2]) == []
    assert ran(tutorloop(*RUN, *sets("reward.probes.dialogues=2"))[2]) == ["reward"]
    (project / "registry/tiny/1/model.safetensors").unlink()
    (project / "run/evaluation/cases.jsonl").write_text("")
    assert ran(tutorloop(*RUN, *sets("reward.probes.dialogues=2"))[2]) == ["evaluation", "publish"]
    assert ran(tutorloop(*RUN, *sets("reward.probes.dialogues=2", "ppo.rollouts=1"))[2]) == [
        "ppo",
        "evaluation",
        "publish",
    ]
    assert Registry(project / "registry").resolve("tiny@candidate").number == 3


def test_only_runs_one_stage_and_needs_the_ones_before_it(project, tutorloop):
    code, _, err = tutorloop(*RUN, "--only", "reward")
    assert (code, ran(err)) == (0, ["reward"])
    assert "pair accuracy, 2 folds" in err
    code, _, err = tutorloop(*RUN, "--only", "ppo")
    assert (code, "run sft first" in err) == (2, True)


def test_a_reward_model_that_fails_its_probes_stops_the_run_before_ppo(finished, project, tutorloop):
    shutil.copytree(finished / "run", project / "run", ignore=shutil.ignore_patterns("ppo"))
    blind = (*RUN, *sets("reward.weights={faults: 0, preference: 0, ratings: 0}"))
    for only, stages in (([], ["reward"]), (["--only", "ppo"], [])):
        code, _, err = tutorloop(*blind, *sets("reward.probes.on_failure=stop"), *only)
        assert (code, ran(err)) == (2, stages)
        assert all(part in err.partition("Error: ")[2] for part in ("fails probes", "good ", "spoiled "))
    code, _, err = tutorloop(*blind, "--only", "ppo")
    assert (code, ran(err), "Warning: reward: the model fails probes" in err) == (0, ["ppo"], True)


def test_new_weights_train_no_new_reward_model(finished, project, tutorloop, monkeypatch):
    shutil.copytree(finished / "run", project / "run")
    monkeypatch.delattr("tutorloop.training.reward.learner.RewardLearner.fit")
    code, _, err = tutorloop(*RUN, "--only", "reward", *sets("reward.weights.tone=9"))
    assert (code, ran(err)) == (0, ["reward"])
    before, after = (folder / "run" / "reward" for folder in (finished, project))
    assert file_hash(after / "heads.safetensors") == file_hash(before / "heads.safetensors")
    assert json.loads((after / "weights.json").read_bytes())["dimensions"]["reply.tone"] == 9


def test_a_run_that_moves_the_alias_it_started_from_is_still_finished(finished, project, tutorloop):
    shutil.copytree(finished / "registry", project / "registry")
    values = sets("model=tiny@candidate", "reward=null", "ppo=null", "sft.batch_size=99")
    assert ran(tutorloop(*RUN, *values)[2]) == ["sft", "evaluation", "publish"]
    assert ran(tutorloop(*RUN, *values)[2]) == []
    first, second = (file_hash(project / f"registry/tiny/{number}/model.safetensors") for number in (1, 2))
    assert first != second  # One update was enough to move the weights.


def test_a_dry_run_prints_the_plan_and_writes_nothing(project, tutorloop):
    code, out, _ = tutorloop(*RUN, "--dry-run", *sets("seed=7"))
    plan = yaml.safe_load(out)
    assert (code, plan["recipe"]["seed"], list(plan["stages"])) == (0, 7, STAGES)
    assert "records left out: outcome revealed" in plan["stages"]["sft"]["data"]
    assert plan["stages"]["ppo"]["after"] == ["sft", "reward"]
    assert all(plan["stages"][stage]["tokens"] > 0 for stage in STAGES[:-1])
    assert plan["stages"]["sft"]["memory"] == "about 1.0 GB a process"
    assert not (project / "run").exists()


def test_logs_alone_are_enough_and_wandb_gets_a_run_for_each_stage(base, project, tutorloop):
    values = sets(f"model={base}", "evaluation.max_new_tokens=4", "wandb.project=tests")
    code, _, err = tutorloop("run", "no-labels", "--out", "run", *values)
    assert (code, ran(err)) == (0, ["sft", "evaluation", "publish"])
    assert list(Registry().resolve("no-labels@candidate").manifest.provenance.stages) == ["sft", "evaluation"]
    sft, evaluation = sorted(project.glob("run/wandb/offline-run-*/*.wandb"), key=lambda p: p.stat().st_mtime)
    updates = list(json_lines(project / "run" / "sft" / "metrics.jsonl"))
    assert sft.read_bytes().count(b"grad_norm") >= len(updates) > 1
    assert b"teacher_loss/sft" in evaluation.read_bytes()
    sent = [path for path in project.glob("run/wandb/**/*") if path.is_file()]
    assert not [path for path in sent if "table" in path.name or quotes_a_learner(path, project)]
    assert (project / "run/wandb").stat().st_mode & 0o077 == 0


def test_wandb_gets_replies_when_asked(base, project, tutorloop):
    values = sets(f"model={base}", "evaluation.max_new_tokens=4", "wandb={project: tests, replies: true}")
    assert tutorloop("run", "no-labels", "--out", "run", *values)[0] == 0
    (table,) = project.glob("run/wandb/offline-run-*/files/media/table/replies*.json")
    assert quotes_a_learner(table, project)


def keep_lines(path, keep):
    lines = path.read_text("utf-8").splitlines(keepends=True)
    path.write_text("".join(lines[:keep]), encoding="utf-8")


def append(path, text):
    path.write_text(path.read_text("utf-8") + text, encoding="utf-8")


def without_norm(folder):
    weights = load_file(tiny.save(folder) / "model.safetensors")
    del weights["model.norm.weight"]
    save_file(weights, folder / "model.safetensors")


def resized(folder):
    config = tiny.save(folder) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"intermediate_size": 48}))


MISTAKES = {
    "wrong key": (lambda p: append(p / "recipe.yaml", "sead: 1"), [], "recipe.yaml: sead: unknown key"),
    "missing file": (lambda p: (p / "data/rankings.jsonl").unlink(), [], "no file matches"),
    "malformed row": (lambda p: append(p / "data/rankings.jsonl", "{"), [], "rankings.jsonl, line 51"),
    "empty split": (lambda p: keep_lines(p / "data/logs.jsonl", 1), [], "split is empty"),
    "no chat template": (lambda p: tiny.save(p / "bare", template=None), ["model=bare"], "no chat template"),
    "no such backbone": (lambda p: None, ["reward.backbone=no/such"], "reward.backbone: no/such is neither"),
    "cut-off backbone": (
        lambda p: (tiny.save(p / "cut") / "model.safetensors").write_bytes(b"half"),
        ["reward.backbone=cut"],
        "cannot load this model",
    ),
    "a missing weight": (lambda p: without_norm(p / "part"), ["reward.backbone=part"], "no weights for norm"),
    "weights of another size": (lambda p: resized(p / "odd"), ["model=odd"], "not of the size"),
    "no such home": (lambda p: None, ["data_dir=~nobody-at-all/data"], "no file matches"),
    "no rankings": (lambda p: None, ["reward.sources=[logs]"], "records left out: not a ranking"),
    "too many folds": (lambda p: None, ["reward.folds=60"], "reward.folds"),
    "no such annotator": (lambda p: None, ["reward.exclude.annotators=[Bo]"], "no judgement has 'Bo'"),
    "no such weight": (lambda p: None, ["reward.weights.charm=2"], "no weight called 'charm'"),
    "registry is a file": (lambda p: (p / "registry").touch(), [], "registry"),
    "someone else's folder": (lambda p: (p / "run/ppo").mkdir(parents=True), [], "not written by a run"),
}


@pytest.mark.parametrize(("spoil", "overrides", "message"), MISTAKES.values(), ids=MISTAKES)
def test_bad_input_exits_2_before_anything_is_trained(project, tutorloop, spoil, overrides, message):
    spoil(project)
    code, out, err = tutorloop(*RUN, *sets(*overrides))
    assert (code, out) == (2, "")
    assert message in err.partition("Error: ")[2]
    assert not list(project.rglob("metrics.jsonl"))


def test_help_and_a_wrong_key_do_not_wait_for_torch():
    program = (
        "import sys; from tutorloop.cli import main\n"
        "codes = main(['--help']), main('run quickstart --out run --set sead=1'.split()), main(['rnu'])\n"
        "assert (codes, 'torch' in sys.modules) == ((0, 2, 2), False)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 0
