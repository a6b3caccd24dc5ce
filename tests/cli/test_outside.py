"""What a run needs from outside is tried before any stage trains."""

import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest

from tests.loopback import http_server
from tests.object_store import object_store
from tests.project import sets
from tests.reward import toys
from tutorloop.registry import Registry

RUN = ("run", "recipe.yaml", "--out", "run")
SUBMIT = ("submit", "recipe.yaml", "--out", "run", "--cluster", "cluster.yaml", "--dry-run")


@pytest.fixture
def refusal(project, tutorloop):
    (project / "cluster.yaml").write_text("reachable: [127.0.0.1]")

    def refusal(command, *overrides):
        code, _, err = tutorloop(*command, *sets(*overrides))
        assert (code, (project / "run/.work").exists()) == (2, False), err
        return err.partition("Error: ")[2]

    return refusal


@pytest.mark.parametrize(
    ("command", "override", "answer", "message"),
    [
        (RUN, "gate.judge=URL", None, "gate.judge: http"),
        (SUBMIT, "gate.judge=URL", "I like both.", "gate.judge: it gave no verdict"),
        (RUN, "ppo.rewards=[{judge: 'URL'}]", "Quite good.", "ppo.rewards.0.judge: in 3 attempts"),
    ],
)
def test_a_judge_that_cannot_judge_stops_the_run_at_once(refusal, command, override, answer, message):
    with toys.judge(lambda body: answer) as server:
        assert message in refusal(command, override.replace("URL", f"{server.url}?top_k=3"))
    assert {body["top_k"] for body in server.asked} == {3}


def test_only_the_stages_that_will_run_need_their_endpoints(project, tutorloop):
    with toys.judge(toys.fair) as server:
        dry = (*RUN, "--dry-run", *sets(f"gate.judge={server.url}", "reward=null", "ppo=null"))
        assert (tutorloop(*dry, "--only", "sft")[0], len(server.asked)) == (0, 0)
        assert (tutorloop(*dry)[0], len(server.asked)) == (0, 2)


def test_evaluate_tries_its_judge_before_any_model_answers(project, tutorloop):
    with toys.judge(lambda body: "Why?") as models, toys.judge(lambda body: None) as judge:
        command = (
            "evaluate",
            f"{models.url}-a",
            f"{models.url}-b",
            "--data",
            "data/logs.jsonl",
            "--out",
            "out",
        )
        code, _, err = tutorloop(*command, "--judge", judge.url)
    assert (code, "--judge: http" in err, models.asked) == (2, True, [])


def test_a_version_under_ollamas_name_may_not_judge_itself(finished, project, tutorloop):
    with toys.judge(toys.fair) as server:
        models = (finished / "run/sft", "tiny@1", "--registry", finished / "registry")
        judge = server.url.replace("#rater", "#tiny:1")
        err = tutorloop("evaluate", *models, "--data", "data/logs.jsonl", "--out", "out", "--judge", judge)[2]
    assert "would favour its own replies" in err


def test_evaluate_tries_the_registry_that_it_will_record_in(finished, project, base, tutorloop):
    files = partial(SimpleHTTPRequestHandler, directory=finished / "registry")
    with http_server(files) as registry:
        options = ("--registry", registry.url, "--judge", finished / "run/reward", "--record")
        err = tutorloop("evaluate", base, "tiny@1", "--data", "data/logs.jsonl", "--out", "out", *options)[2]
    assert ("is read-only" in err, (project / "out").exists()) == (True, False)


def test_a_damaged_baseline_is_found_first(finished, project, refusal):
    registry = Registry(shutil.copytree(finished / "registry", project / "registry"))
    (registry.promote("tiny@1", by="test", force_reason="a test").folder / "config.json").write_text("{}")
    with toys.judge(toys.fair) as server:
        assert "the gate's baseline" in refusal(RUN, f"gate.judge={server.url}", "reward=null", "ppo=null")


def test_a_store_without_conditional_writes_is_found_first(project, refusal, monkeypatch):
    with object_store(monkeypatch, project, "refuses If-None-Match", "refuses If-Match"):
        assert "Use a folder" in refusal(RUN, "registry=s3://models/x", "reward=null", "ppo=null")
