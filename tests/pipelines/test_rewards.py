import json
import pickle
import re
import shutil
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import pytest

from tests import tiny
from tests.project import sets
from tests.reward import toys
from tests.training.rl.toys import PROMPTS, of_rollouts, opinionated, task
from tutorloop.modeling.rendering import Renderer
from tutorloop.pipelines.folder import RunFolder
from tutorloop.pipelines.plan import plan_of
from tutorloop.pipelines.recipe import load_recipe
from tutorloop.pipelines.reuse import flattened
from tutorloop.pipelines.stages.base import Context
from tutorloop.pipelines.stages.independence import refuse_optimised_judge
from tutorloop.pipelines.stages.rewards import plan_rewards
from tutorloop.records import Source, UserError
from tutorloop.records.files import read_records, shipped
from tutorloop.skills.examples import Example
from tutorloop.training.rl.trainer import RlTrainer

MINE = f"""{toys.SPACES}
import os
from tutorloop.records.files import shipped
from tutorloop.skills.examples import examples_of
from tutorloop.records.files import read_records
from tutorloop.training.rl.types import StepResult

GOOD = [e for record in read_records(shipped("examples") / "logs.jsonl") for e in examples_of(record)]

def teacher(examples):
    if os.path.exists("outage"):
        raise ConnectionError("no answer")
    return [100 * (example in GOOD or confirms_the_made_student(example)) for example in examples]

def confirms_the_made_student(example):
    from tutorloop.reward.grounding import student_is_right
    from tutorloop.reward.wording import wordings_beside
    praise = wordings_beside(shipped("reward"))[1].false_praise[example.input.language]
    return example.output in praise and student_is_right(example)

def long_words(examples):
    import re
    return [len(re.findall("[A-Za-z]{{4,}}", example.output)) for example in examples]

class Endless:
    def __init__(self, given): self.given = given
    def first_input(self): return self.given
    def step(self, output): return StepResult(self.given, reward=1)
"""
GATE = ["evaluation={sources: [logs]}", "publish=true"]


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch, base):
    """The recipe and its function are in `project`, below the working folder."""
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path)
    grpo = {"sources": ["logs"], "rollouts": 2, "prompts_per_rollout": 2, "samples_per_prompt": 2}
    recipe = {
        "name": "tiny",
        "model": str(base),
        "data_dir": str(shipped("examples")),
        "data": {name: {"files": [f"{name}.jsonl"]} for name in ("logs", "rankings")},
        "publish": False,
        "grpo": grpo | {"max_new_tokens": 6, "rewards": [{"function": "mine.py:spaces"}]},
    }
    toys.write(tmp_path / "project" / "recipe.yaml", json.dumps(recipe))
    toys.write(tmp_path / "project" / "mine.py", MINE)


def context(*overrides):
    return Context(load_recipe("project/recipe.yaml", overrides), RunFolder(Path("run")), {})


def planned(*overrides):
    given = context(*overrides)
    return plan_rewards(given, "grpo", given.recipe.grpo)


def stage(*overrides, recipe="project/recipe.yaml"):
    return plan_of(load_recipe(recipe, overrides), RunFolder(Path("run"))).stages["grpo"]


@pytest.mark.parametrize(
    ("kind", "rise"), [("function", 1), ("classifier", 0), ("reward folder", 1), ("judge", 0.05)]
)
def test_each_kind_of_reward_moves_the_policy(tmp_path, job, kind, rise):
    start = opinionated(tmp_path / "start")
    with toys.judge() as server:
        entry = {
            "function": lambda: {"function": "project/mine.py:spaces"},
            "classifier": lambda: {"model": str(toys.word_counter(tmp_path / "model"))},
            "reward folder": lambda: {"model": str(toys.reward_folder(tmp_path / "model"))},
            "judge": lambda: {"judge": server.url},
        }[kind]()
        # The folder's head counts long words, which need no space between them.
        measure = f"project/mine.py:{'long_words' if kind == 'reward folder' else 'spaces'}"
        entries = [entry | {"name": "it"}, {"function": measure, "name": "words", "weight": 0}]
        options = ["rollouts=12", "samples_per_prompt=16", "learning_rate=5e-3", "unfinished_penalty=0"]
        given = context(f"grpo.rewards={json.dumps(entries)}", *(f"grpo.{option}" for option in options))
        settings = given.recipe.grpo
        sent = pickle.dumps(plan_rewards(given, "grpo", settings).open)
        practised = replace(task(settings), open_rewards=pickle.loads(sent))
        RlTrainer(start, Renderer.load(start), practised, settings, job()).fit()
    scores, words = (of_rollouts(job(), f"rewards/{name}") for name in ("it", "words"))
    assert fmean(scores[-5:]) > fmean(scores[:5]) + rise
    assert fmean(words[-3:]) > fmean(words[:3]) + 0.5


def test_a_run_stops_for_probes_or_a_failed_call_and_resumes(tutorloop, tmp_path):
    def run(*overrides):
        code, _, err = tutorloop("run", "project/recipe.yaml", "--out", "run", *sets(*overrides))
        return code, err

    code, err = run()
    assert (code, "their weighted sum fails probes" in err, "against itself padded: 0%" in err) == (2, 1, 1)

    entries = "[{function: project/mine.py:teacher}, {function: project/mine.py:spaces, weight: 0.01}]"
    mixed = [f"grpo.rewards={entries}", "grpo.environment=project/mine.py:Endless", "grpo.max_turns=2"]
    (tmp_path / "outage").touch()
    code, err = run(*mixed)
    assert code == 2
    assert re.search(r"grpo.rewards.0 \(teacher\): .*mine.py, line 14: ConnectionError: no answer", err)
    (tmp_path / "outage").unlink()
    code, err = run(*mixed)
    assert (code, "grpo, rewards/spaces: probes:" in err) == (0, True), err

    manifest = RunFolder(tmp_path / "run").require("grpo")
    rates, last = manifest.metrics["probes"], manifest.metrics["last_rollout"]
    assert (rates["rewards/spaces"]["padded"], rates["sum"]["padded"]) == (0, 1)
    unfinished = 2 * last["unfinished"]
    assert last["score"] == pytest.approx(2 * (1 + 0.01 * last["rewards/spaces"]) - unfinished, abs=1e-3)
    assert (tmp_path / "run" / "grpo" / "probes" / "rewards.json").exists()
    assert not any("rewards" in name for name in manifest.outputs)  # Outputs are published.
    assert "already finished" in run(*mixed, "grpo.probes.on_failure=warn")[1]


def test_failed_probes_warn_once_with_a_file_that_lasts_and_are_in_the_report(tutorloop):
    values = sets("grpo.probes.on_failure=warn", "grpo.rollouts=1")
    code, _, err = tutorloop("run", "project/recipe.yaml", "--out", "run", *values)
    assert code == 0
    assert [Path(path).is_file() for path in re.findall(r"More: (.*)", err)] == [True]
    report = Path("run/report.html").read_text("utf-8")
    assert "<th>rewards/spaces</th><th>sum</th>" in report
    assert re.search(r"against itself padded</th><td>\d+</td>\s*<td>0%</td>\s*<td>0%</td>", report)


@pytest.mark.parametrize(
    ("body", "message"), [("1 / 0", "line 1: ZeroDivisionError"), ("['good'] * len(examples)", "is str")]
)
def test_a_function_that_fails_is_found_before_an_earlier_stage_trains(tmp_path, body, message):
    toys.write(tmp_path / "project" / "mine.py", f"def spaces(examples): return {body}")
    with pytest.raises(UserError, match=rf"grpo.rewards.0 \(spaces\): .*{message}"):
        stage("sft={sources: {logs: 1}}")


def test_a_changed_weight_is_named_by_its_key_for_set():
    first, second = (dict(flattened(stage(f"grpo.rewards.0.weight={weight}").config)) for weight in (1, 2))
    assert {key: value for key, value in second.items() if first[key] != value} == {"rewards.0.weight": 2}


@pytest.mark.parametrize("key", ["prompt", "reward.prompt"])
def test_a_fault_in_a_prompt_is_not_blamed_on_the_model(key):
    with pytest.raises(UserError, match=rf"^{key}: .*absent: no template is here"):
        stage("reward={sources: [rankings], frozen: true, negatives: 0}", f"{key}.templates=absent")


def test_the_fingerprint_follows_content_and_weights_but_not_places(tmp_path):
    def fingerprint(*overrides, **options):
        found = stage(*overrides, **options)
        return found.config, found.inputs

    first = fingerprint()
    shutil.copytree("project", "moved")
    assert fingerprint(recipe="moved/recipe.yaml") == first
    assert fingerprint("grpo.rewards.0.weight=2") != first
    toys.write(tmp_path / "project" / "mine.py", toys.SPACES)
    assert fingerprint() != first

    folder = toys.classifier(tmp_path / "project" / "model")
    before = planned("grpo.rewards=[{model: project/model}]")
    assert before.models == {"grpo.rewards.0.model": folder}
    toys.word_counter(folder)
    assert planned("grpo.rewards=[{model: project/model}]").inputs != before.inputs


def test_a_judges_ratings_are_saved_in_the_run_until_its_server_holds_another_model():
    def rate(server):
        rewards = planned(f"grpo.rewards=[{{judge: '{server.url.partition('#')[0]}'}}]")
        rewards.open()[0].source([Example(PROMPTS[0], "Try again.")])
        return rewards.inputs

    with toys.judge() as server:
        first = rate(server)
        assert (rate(server), len(server.asked)) == (first, 1)
        server.model = "another"
        assert (rate(server) != first, len(server.asked)) == (True, 2)


def test_a_judges_ratings_serve_only_to_resume_the_same_attempt():
    folder, asked = RunFolder(Path("run")), []
    folder.path.mkdir()
    with toys.judge() as server:
        for fingerprint in ("first", "first", "second"):
            with folder.working_on("grpo", fingerprint, 0):
                (reward,) = planned(f"grpo.rewards=[{{judge: '{server.url}'}}]").open()
                reward.source([Example(PROMPTS[0], "Try again.")])
            asked.append(len(server.asked))
    assert asked == [1, 1, 2]


def test_the_recipes_reward_model_is_the_default_and_adds_nothing_to_the_fingerprint():
    trained = "reward={sources: [rankings], frozen: true, negatives: 0}"
    default = stage(trained, "grpo={sources: [logs]}")
    added = {"rewards", "environment", "max_turns", "probes", "rubrics"}
    assert (default.after, added & default.config.keys()) == (("reward",), set())
    assert not any(key.startswith("rewards") for key in default.inputs)
    mixed = stage(trained, "grpo.rewards=[{stage: reward}, {function: project/mine.py:spaces}]")
    assert (mixed.after, mixed.counts["probe pairs"] > 0) == (("reward",), True)


def test_a_prompt_that_a_reward_cannot_read_is_not_practised(tmp_path):
    toys.classifier(tmp_path / "short", max_position_embeddings=16)
    with pytest.raises(UserError, match="too long for a reward"):
        stage("grpo.rewards=[{model: short}]")


def test_a_prompt_that_a_reward_cannot_read_is_not_evaluated(tmp_path):
    toys.classifier(tmp_path / "short", max_position_embeddings=1024)
    values = ("grpo.rewards=[{model: short}]", "evaluation={sources: [logs]}")
    assert stage(*values).counts["prompts"]
    with pytest.raises(UserError, match=r"evaluation\.sources: .* prompts left out: too long"):
        stage(*values, "evaluation.max_new_tokens=1020")


def test_a_stage_that_names_no_rubrics_takes_those_of_the_recipe(tmp_path):
    assert context().rubrics() == shipped("reward")
    assert context("reward={sources: [rankings], rubrics: mine}").rubrics() == tmp_path / "mine"
    with pytest.raises(UserError, match=r"dpo: .*mine"):
        stage("dpo.sources=[rankings]", "grpo.rubrics=mine")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("rewards=[{weight: 2}]", "give exactly one of stage, model, judge, function"),
        ("rewards=[{model: a, judge: b}]", "give exactly one of"),
        ("rewards=[]", "nothing would be rewarded"),
        ("rewards=[{model: a}, {model: b}]", "two entries are called 'model'"),
        ("rewards=[{stage: reward}]", "grpo needs a reward model"),
        ("rewards.0.label=good", "only a model takes `label`"),
        ("rewards.1.weight=2", "rewards has no entry 1"),
        ("rewards.0.function=project/mine.py:absent", r"grpo.rewards.0 \(absent\): .* no function or class"),
        ("rewards=[{model: run/grpo}]", "this run writes"),
        ("rewards=[{model: 'http://127.0.0.1:9/v1#m'}]", "write `judge` in place of `model`"),
        ("rewards=[{judge: 'http://127.0.0.1:9/v1#m', rubrics: project}]", "recipe.yaml"),
        ("environment=project/mine.py:spaces", "grpo.environment: .*line 2"),
    ],
)
def test_a_bad_entry_is_found_before_anything_runs(override, message):
    with pytest.raises(UserError, match=message):
        stage(f"grpo.{override}")


def test_an_environment_excludes_the_student():
    with pytest.raises(UserError, match="`environment` takes the place of `student`"):
        context("grpo.environment=project/mine.py:Endless", "grpo.student={}")


def test_the_gate_refuses_a_judge_that_was_optimised(tmp_path):
    def check(reward, judge, weight=1):
        given = context(*GATE, f"gate.judge={judge}", f"grpo.rewards=[{{judge: '{reward}'}}]")
        entry = given.recipe.grpo.rewards[0].model_copy(update={"weight": weight})
        refuse_optimised_judge(given, "grpo", given.recipe.grpo.model_copy(update={"rewards": (entry,)}))

    shutil.copytree(tiny.save(tmp_path / "rater"), tmp_path / "copy")
    with toys.judge() as server:
        for pair in (("rater", "copy"), (server.url, server.url.replace("#", "/#"))):
            with pytest.raises(UserError, match=r"gate\.judge: it is also grpo\.rewards\.0"):
                check(*pair)
            check(*pair, weight=0)
        check(server.url, f"{server.url}-large")


def test_the_gate_refuses_another_runs_reward_trained_again(tutorloop):
    section = "{sources: [rankings], frozen: true, negatives: 0, probes: {on_failure: warn, dialogues: 1}}"
    first = sets(f"reward={section}", "grpo=null")
    assert tutorloop("run", "project/recipe.yaml", "--out", "first", *first)[0] == 0
    with pytest.raises(UserError, match=r"judge: it has the backbone and rankings of grpo\.rewards\.0"):
        stage(*GATE, "gate={}", f"judge={section}", "grpo.rewards=[{model: first/reward}]")


def test_a_version_has_the_learners_and_licences_of_another_runs_reward_model(tutorloop):
    own = {"source": Source(name="school", licence="CC-BY-NC-4.0"), "labels": {"learner": "L-1"}}
    rankings = read_records(shipped("examples") / "rankings.jsonl")
    lines = [ranking.model_copy(update=own).model_dump_json() for ranking in rankings]
    Path("school.jsonl").write_text("\n".join(lines), encoding="utf-8")
    section = (
        "{sources: [school], frozen: true, negatives: 0, made: 0, probes: {on_failure: warn, dialogues: 1}}"
    )
    first = sets(
        f"data.school={{files: [{Path('school.jsonl').resolve()}]}}", f"reward={section}", "grpo=null"
    )
    assert tutorloop("run", "project/recipe.yaml", "--out", "first", *first)[0] == 0
    second = sets(
        "grpo.rewards=[{model: first/reward}]", "grpo.probes={on_failure: warn, dialogues: 1}", *GATE
    )
    code, _, err = tutorloop("run", "project/recipe.yaml", "--out", "second", *second)
    assert code == 0, err
    published = json.loads(Path("second/publish/manifest.json").read_bytes())["metrics"]["folder"]
    provenance = json.loads(Path(published, "manifest.json").read_bytes())["provenance"]
    assert provenance["learners"] == ["L-1"]
    assert "CC-BY-NC-4.0" in [source["licence"] for source in provenance["sources"]]
