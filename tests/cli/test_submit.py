"""What `submit` checks before any job exists."""

import shutil

import pytest
import yaml

from tests.project import sets

DRY = ("submit", "recipe.yaml", "--out", "run", "--cluster", "cluster.yaml", "--dry-run")
REMOTE_JUDGE = "gate.judge=http://127.0.0.1:9/v1#big"


def test_only_unfinished_stages_get_a_script(finished, project, tutorloop):
    shutil.copytree(finished / "run", project / "run")
    (project / "cluster.yaml").write_text("nodes: 2")
    plan = yaml.safe_load(tutorloop(*DRY, *sets("ppo.rollouts=9"))[1])
    assert list(plan["scripts"]) == ["ppo", "evaluation", "publish"]
    assert (plan["stages"]["sft"], plan["stages"]["ppo"]["zero"]) == ("already finished", 2)
    assert tutorloop("status", "run")[1].split()[:2] == ["sft", "finished"]


@pytest.mark.parametrize(
    ("profile", "overrides", "message"),
    [
        ("{}", [REMOTE_JUDGE], "gate.judge: an offline node cannot call 127.0.0.1"),
        ("{}", ["gate.judge=no/such"], "no/such is neither"),
        ("{}", ["judge={sources: [rankings], backbone: no/such}", "gate={}"], "judge.backbone: no/such"),
        ("shared: [.]", [], "is in none of the profile's `shared` folders"),
        ("env: {HF_HOME: /scratch}", [], "the jobs must use the cache that `submit` fills"),
        ("{}", ["deepspeed=zero4"], "no such DeepSpeed config"),
        ("{}", ["ppo.deepspeed=odd.json"], "zero_optimization: stage3_gather: unknown key"),
        ("{}", ["data.logs.files=[lost.jsonl]"], "no file matches"),
    ],
)
def test_what_would_fail_on_a_node_is_found_first(project, tutorloop, profile, overrides, message):
    (project / "cluster.yaml").write_text(profile)
    (project / "odd.json").write_text('{"zero_optimization": {"stage": 3, "stage3_gather": true}}')
    code, out, err = tutorloop(*DRY, *sets(*overrides))
    assert (code, out) == (2, "")
    assert message in err.partition("Error: ")[2]


@pytest.mark.parametrize("command", ["status", "cancel"])
def test_a_folder_that_holds_no_run_is_refused(project, tutorloop, command):
    code, _, err = tutorloop(command, "data")
    assert (code, "give the --out folder" in err) == (2, True)
