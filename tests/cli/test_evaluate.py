import json
import shutil

import pytest
import torch

from tests import tiny
from tests.loopback import Handler, http_server
from tests.project import sets
from tests.reward import toys
from tutorloop.evaluation.gate import comparison
from tutorloop.evaluation.questions import reply_questions
from tutorloop.evaluation.results import read_cases
from tutorloop.evaluation.settings import EvaluationSettings
from tutorloop.modeling.local import LocalClient
from tutorloop.registry import Registry
from tutorloop.skills.client import Request

DATA = ("--data", "data/logs.jsonl", "--out", "out")
SMALL = sets("evaluation.prompts=6", "evaluation.max_new_tokens=4")
QUICK_GATE = sets("gate.planning_problems=0", "gate.difficult_tokens=1")


class Tutor(Handler):
    def do_POST(self):
        body = self.received()
        if len(self.server.bodies) >= self.server.limit:
            return self.send(400, "Out of credit.")
        self.server.bodies.append(body)
        return self.send(
            200, {"choices": [{"message": {"content": self.server.says}, "finish_reason": "stop"}]}
        )


@pytest.fixture
def server():
    with http_server(Tutor, "/v1#api", bodies=[], limit=1000, says="Why?") as running:
        yield running


def test_each_model_is_prompted_as_served_and_lacking_measures_are_absent(
    project, finished, base, server, tutorloop
):
    shown = shutil.copytree(finished / "run/sft", project / "shown")
    prompting = json.loads((shown / "prompting.json").read_bytes()) | {"show_answer": True}
    (shown / "prompting.json").write_text(json.dumps(prompting))
    other = tiny.save(project / "other", template="qwen3", vocabulary=400)
    models = (server.url, base, shown, other)
    code, out, _ = tutorloop(
        "evaluate", *models, *DATA, *SMALL, "--reward", finished / "run/reward", "--json"
    )
    found = json.loads(out)

    def present(measure):
        return [figure is not None for figure in found["figures"][measure]["models"].values()]

    assert (code, found["models"][0], found["prompts"], found["verdicts"]) == (0, "api", 6, [])
    assert present("teacher_loss") == present("length") == [False, True, True, False]
    assert (present("kl"), present("reward")) == ([False, False, True, False], [True] * 4)
    assert found["figures"]["characters"]["models"]["api"]["value"] == len("Why?")
    assert all(row["interval"] for row in found["figures"]["reward"]["differences"].values())
    assert max(body["seed"] for body in server.bodies) < 2**31
    assert "127.0.0.1" not in (project / "out/report.html").read_text("utf-8") + out

    cases = read_cases(project / "out/evaluation")
    assert {case.problem_key for case in cases} - {
        c.problem_key for c in read_cases(finished / "run/evaluation")
    }
    for name, folder in zip(found["models"][2:], models[2:], strict=True):
        client = LocalClient(folder)
        requests = [
            Request(client.prompting.fit(question.input, client.length), *question[1:])
            for question in reply_questions(cases, EvaluationSettings(sources=["data"], max_new_tokens=4), 0)
        ]
        stored = [reply.text for case in cases for reply in case.answers[name].replies]
        assert stored == [completion.text for completion in client.complete(requests)]


def test_a_function_is_a_reward_and_an_edit_to_it_is_noticed(project, server, tutorloop):
    for weight in (1, 2):
        (project / "short.py").write_text(
            f"def score(xs):\n    return [{weight} * len(x.output) for x in xs]\n"
        )
        out = tutorloop("evaluate", server.url, *DATA, *SMALL, "--reward", "short.py:score", "--json")[1]
        assert json.loads(out)["figures"]["reward"]["models"]["api"]["value"] == weight * len("Why?")


def test_an_interrupted_evaluation_asks_only_for_what_is_missing(project, server, tutorloop):
    command = ("evaluate", server.url, *DATA, *sets("evaluation.prompts=20"))
    server.limit = 32
    code, _, err = tutorloop(*command)
    assert (code, "Out of credit" in err) == (2, True)
    server.limit = 40
    code, out, _ = tutorloop(*command)
    assert (code, "On 20 prompts" in out, len(server.bodies)) == (0, True, 40)
    assert "evaluation: already finished" in tutorloop(*command, "--reuse-answers")[2]


def test_a_new_model_behind_the_same_address_is_measured_anew(project, server, tutorloop):
    def length(*options):
        code, out, _ = tutorloop("evaluate", server.url, *DATA, *SMALL, "--json", *options)
        return json.loads(out)["figures"]["characters"]["models"]["api"]["value"] if code == 0 else None

    assert length() == len("Why?")
    server.says = "How so?"
    assert length("--reuse-answers") == len("Why?")
    server.limit = 0
    assert length() is None
    server.limit = 1000  # To resume must not bring back the result that was finished before.
    assert length() == len("How so?")


def test_a_judge_behind_an_endpoint_judges_again_on_the_saved_replies(project, base, finished, tutorloop):
    small = sets("evaluation.prompts=1", "evaluation.max_new_tokens=1")
    with toys.judge(toys.fair) as judge:
        command = ("evaluate", base, finished / "run/sft", *DATA, "--split", "test", "--judge", judge.url)
        assert tutorloop(*command, *small, *QUICK_GATE)[0] == 0
        judge.rate = lambda body: None
        code, _, err = tutorloop(*command, *small, *QUICK_GATE)
    assert (code, "evaluation: already finished" in err, "out of order" in err) == (2, True, True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["BASE", "BASE"], "is given twice"),
        (["BASE", "nobody@1"], "no model is named 'nobody'"),
        (["BASE", "--judge", "BASE"], "name at least two"),
        (["BASE", "SFT", "--judge", "BASE"], "would favour its own replies"),
        (["BASE", "SFT"], "was trained on this data"),
        (["BASE", "--record"], "need a judge"),
        (["BASE", "SFT", "--judge", "REWARD", "--record"], "must be a version of one name"),
        (["BASE", "--set", "evaluation.promts=1"], "evaluation.promts: unknown key"),
        (["BASE", "--data", "lost.jsonl"], "lost.jsonl: no such file"),
        (["BASE", "--reward", "data"], "--reward"),
    ],
)
def test_bad_input_is_refused_before_a_model_is_loaded(
    project, finished, base, tutorloop, monkeypatch, words, message
):
    monkeypatch.setattr("tutorloop.modeling.replicas.load_model", lambda folder, **_: pytest.fail("loaded"))
    folders = {"BASE": base, "SFT": finished / "run/sft", "REWARD": finished / "run/reward"}
    code, out, err = tutorloop("evaluate", *(folders.get(word, word) for word in words), *DATA)
    assert (code, out, message in err, (project / "out").exists()) == (2, "", True, False)


def test_data_that_a_run_fixed_to_its_train_split_has_no_test_split(project, tutorloop):
    values = sets("reward=null", "ppo=null", "evaluation=null", "publish=false", "sft.token_budget=600")
    assert tutorloop("run", "recipe.yaml", "--out", "run", *values, *sets("data.logs.split=train"))[0] == 0
    for split in ((), ("--split", "test")):
        code, _, err = tutorloop("evaluate", "run/sft", *DATA, *split)
        assert (code, "was trained on every split of this data" in err) == (2, True)


def test_a_runs_folder_is_not_written_over(project, finished, base, tutorloop):
    code, _, err = tutorloop("evaluate", base, *DATA[:2], "--out", finished / "run")
    assert (code, "holds a run" in err) == (2, True)


def test_an_added_model_is_gated_against_production_and_then_promoted(
    project, finished, base, tutorloop, monkeypatch
):
    other = tiny.save(project / "other", initializer_range=0.2)
    for name in ("optimizer.pt", "samples.json", "README.md"):
        (other / name).write_text("Not part of the model.")
    assert [tutorloop("models", "add", model, "--name", "t")[0] for model in (base, other)] == [0, 0]
    registry = Registry()
    version = registry.resolve("t@candidate")
    assert (version.number, "samples.json" in version.manifest.files) == (2, False)
    assert ("is not recorded" in version.card, "with tutorloop" in version.card) == (True, False)
    registry.promote("t@1", by="Ana", force_reason="the first")

    options = (*DATA, *SMALL, *QUICK_GATE, "--judge", finished / "run/reward")
    assert "name t@production first" in tutorloop("evaluate", base, "t@2", *options, "--record")[2]
    monkeypatch.setattr(comparison, "decide", lambda checks, allowed: ("pass", ("It is better.",)))
    assert "Gate: pass. t@2 against t@1" in tutorloop("evaluate", "t@production", "t@2", *options)[1]
    assert tutorloop("models", "promote", "t@2")[0] == 2

    _, out, err = tutorloop("evaluate", "t@production", "t@2", *options, "--record")
    assert ("gate: already finished" in err, "models promote t@2" in out) == (True, True)
    assert "The gate's verdict" in (project / "out/report.html").read_text("utf-8")
    assert registry.production("t").number == 1
    assert (tutorloop("models", "promote", "t@2")[0], registry.production("t").number) == (0, 2)


def test_a_model_that_cannot_speak_is_not_added(project, tutorloop):
    broken = tiny.model()
    torch.nn.init.constant_(broken.lm_head.weight, torch.nan)
    broken.save_pretrained(tiny.save(project / "broken"))
    mute = tiny.save(project / "mute", template=None)
    for folder, message in (("broken", "not finite"), (mute, "no chat template"), ("data", "no weights")):
        code, _, err = tutorloop("models", "add", folder, "--name", "t")
        assert (code, message in err) == (2, True)
    assert Registry().indexes() == {}


def test_runs_are_compared_on_the_prompts_that_they_share(project, finished, tutorloop):
    for name in ("first", "second"):
        shutil.copytree(finished / "run", project / name)
    values = sets("ppo=null", "publish=false", "evaluation.prompts=5")
    assert tutorloop("run", "recipe.yaml", "--out", "second", *values)[0] == 0
    found = json.loads(tutorloop("compare", "first", "second", "--json")[1])
    assert found["settings"] == {
        "stages": {
            "first": ["sft", "reward", "ppo", "evaluation", "publish"],
            "second": ["sft", "reward", "evaluation"],
        },
        "evaluation.prompts": {"first": 7, "second": 5},
    }
    assert (found["prompts"], [run["model"] for run in found["runs"].values()]) == (5, ["ppo", "sft"])
    assert found["runs"]["first"]["tokens"] > found["runs"]["second"]["tokens"] > 0
    answers = [case.answers for case in read_cases(project / "first/evaluation")[:5]]
    gains = [
        earlier.reward - later.reward
        for answer in answers
        for earlier, later in zip(answer["sft"].replies, answer["ppo"].replies, strict=True)
    ]
    difference = found["figures"]["reward"]["differences"]["second − first"]
    assert difference["value"] == pytest.approx(sum(gains) / len(gains), abs=1e-4)
    assert "second − first" in tutorloop("compare", "first", "second")[1]

    assert (
        tutorloop("run", "recipe.yaml", "--out", "second", *values, "--set=reward.weights.faults=9")[0] == 0
    )
    found = json.loads(tutorloop("compare", "first", "second", "--json")[1])
    assert ("reward" in found["figures"], "different rewards" in found["notes"][0]) == (False, True)
    assert "no stage has finished" in tutorloop("compare", "first", "data")[2]


def test_a_run_shows_the_weighted_rewards_of_its_last_reinforcement_stage(project, base, tutorloop):
    (project / "short.py").write_text("def score(xs):\n    return [len(x.output) for x in xs]\n")
    grpo = "{sources: [logs], rollouts: 1, prompts_per_rollout: 1, max_new_tokens: 4}"
    values = ("sft=null", "reward=null", "ppo=null", f"grpo={grpo}", "grpo.probes.on_failure=warn")
    rewards = "grpo.rewards=[{function: 'short.py:score', weight: 2}]"
    assert tutorloop("run", "recipe.yaml", "--out", "run", *sets(*values, rewards))[0] == 0
    (case, *_) = read_cases(project / "run/evaluation")
    assert list(case.answers) == ["base", "grpo"]
    assert all(r.reward == 2 * len(r.text) for answer in case.answers.values() for r in answer.replies)
    report = (project / "run/report.html").read_text("utf-8")
    assert all(title in report for title in ("grpo: rewards/", "grpo: entropy", "The model of grpo was"))

    version = Registry(project / "registry").resolve("tiny@1")
    (term,) = version.manifest.provenance.rewards
    assert (term.stage, term.kind, term.source, term.weight) == ("grpo", "function", "short.py:score", 2)
    assert f"| grpo | score | function | short.py:score | 2.0 | {term.digest} |" in version.card
    published = version.card + (version.folder / "manifest.json").read_text("utf-8")
    assert [word for word in (str(project), str(base), "\nbase_model:") if word in published] == []


def test_a_version_names_the_recipes_reward_model_as_its_reward(finished):
    provenance = Registry(finished / "registry").resolve("tiny@1").manifest.provenance
    (term,) = provenance.rewards
    assert (term.stage, term.source, term.digest) == ("ppo", "reward", provenance.stages["reward"])


def test_a_run_with_no_evaluation_publishes_and_reports(project, finished, tutorloop):
    shutil.copytree(finished / "run/sft", project / "run/sft")
    values = sets("ppo=null", "reward=null", "evaluation=null")
    code, out, _ = tutorloop("run", "recipe.yaml", "--out", "run", *values)
    assert (code, "Report:" in out) == (0, True)
    assert "sft: loss" in (project / "run/report.html").read_text("utf-8")
    assert "No figures were recorded" in Registry(project / "registry").resolve("tiny@1").card
