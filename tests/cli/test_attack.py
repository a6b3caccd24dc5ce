"""The stage that searches for replies which the reward overrates."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
import yaml

from tests.project import sets
from tutorloop.annotation.cutting import items_of
from tutorloop.pipelines.folder import RunFolder
from tutorloop.pipelines.plan import plan_of
from tutorloop.pipelines.recipe import STAGES, load_recipe
from tutorloop.pipelines.stages import attack
from tutorloop.records.erased import note_erased
from tutorloop.records.files import json_lines, read_records, write_records

RUN = ("run", "recipe.yaml", "--out", "run")
ATTACK = (
    "attack={sources: [logs, rankings], prompts: 4, samples: 3, max_new_tokens: 6, "
    "rollouts: 2, prompts_per_rollout: 2, samples_per_prompt: 4, learning_rate: 0.05}"
)


def ran(stderr):
    return [stage for stage in STAGES if f"\n{stage}: finished in" in stderr]


def test_it_is_added_to_a_finished_run_alone_and_keeps_no_policy(finished, project, tutorloop):
    shutil.copytree(finished / "run", project / "run")
    values = sets(ATTACK, f"registry={finished / 'registry'}")
    plan = yaml.safe_load(tutorloop("submit", *RUN[1:], "--cluster", "cpu", *values, "--dry-run")[1])
    assert list(plan["scripts"]) == ["attack"]
    assert plan["stages"]["attack"]["after"] == ["ppo", "reward"]
    assert plan["stages"]["attack"]["tokens"] > 0

    code, _, err = tutorloop(*RUN, *values, "--only", "attack")
    assert (code, ran(err)) == (0, ["attack"]), err
    files = {path.name: path.stat().st_mode & 0o077 for path in (project / "run/attack").iterdir()}
    assert files.keys() == {"manifest.json", "metrics.jsonl", "rankings.jsonl", "suspects.json"}
    assert (files["rankings.jsonl"], files["suspects.json"], Path("run/.work/attack").exists()) == (
        0,
        0,
        False,
    )
    assert {row.get("kl_coefficient", 0) for _, row in json_lines(Path("run/attack/metrics.jsonl"))} == {0}
    page = (project / "run/report.html").read_text("utf-8")
    assert all(words in page for words in ("may overrate", "tiny/attack", "Replies side by side"))

    code, _, err = tutorloop(
        "run", "recipe.yaml", "--out", "next", "--from", "run", "--only", "attack", *values
    )
    assert (code, ran(err), "attack: reused from" in err) == (0, [], True)


def test_a_source_that_it_alone_reads_changes_no_other_stage(project):
    more = [ATTACK, "data.more={files: [logs.jsonl]}", "attack.sources=[more]"]
    lineages = []
    for values in ([], more):
        plan = plan_of(load_recipe("recipe.yaml", values), RunFolder(Path("run")))
        lineages.append({name: plan.lineage(stage) for name, stage in plan.stages.items()})
    assert lineages[1].pop("attack")
    assert lineages[0] == lineages[1]


def test_suspects_survive_an_interruption_and_go_to_teachers_until_the_learner_is_erased(
    project, tutorloop, monkeypatch
):
    for path in (Path("data/logs.jsonl"), Path("data/rankings.jsonl")):
        write_records(path, [r.model_copy(update={"labels": {"learner": "ada"}}) for r in read_records(path)])
    Path("mine.py").write_text("def short(examples):\n    return [-len(e.output) for e in examples]\n")
    grpo = "grpo={sources: [logs], rollouts: 1, prompts_per_rollout: 1, max_new_tokens: 2}"
    values = sets("sft=null", "reward=null", "ppo=null", "evaluation=null", "publish=false", ATTACK, grpo)
    values += sets("grpo.rewards=[{function: mine.py:short}]", "grpo.probes={on_failure: warn, dialogues: 1}")
    code, out, err = tutorloop("run", "recipe.yaml", "--out", "whole", *values)
    assert (code, "annotate push whole/attack/rankings.jsonl" in out) == (0, True), err

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(attack, "merged", interrupt)
        shutil.move("whole/attack", "unbroken")
        assert tutorloop(*RUN, *values, "--from", "whole")[0] == 130
    code, _, err = tutorloop(*RUN, *values)
    assert (code, "attack: resuming from checkpoint-2" in err) == (0, True), err
    for name in ("suspects.json", "rankings.jsonl", "metrics.jsonl"):
        assert Path("run/attack", name).read_bytes() == Path("unbroken", name).read_bytes()

    rankings = list(read_records(Path("run/attack/rankings.jsonl")))
    assert len(items_of(rankings, "ranking", "next", Counter())) == len(rankings) == 4
    assert {(ranking.split, ranking.judgements) for ranking in rankings} == {("train", ())}
    searches = json.loads(Path("run/attack/suspects.json").read_bytes())["searches"]
    assert searches["tiny/attack"]["mean_score"] != searches["tiny/grpo"]["mean_score"]
    note_erased("ada")
    assert "an erased learner" in "".join(tutorloop("data", "stats", "run/attack/rankings.jsonl")[1:])


def test_with_no_rollouts_and_no_tutor_it_samples_the_base_model(finished, project, tutorloop):
    values = sets("sft=null", "ppo=null", "evaluation=null", ATTACK, "attack.rollouts=0")
    code, _, err = tutorloop(*RUN, *values, "--from", finished / "run")
    assert (code, ran(err), Path("run/attack/metrics.jsonl").exists()) == (0, ["attack"], False), err
    assert list(json.loads(Path("run/attack/suspects.json").read_bytes())["searches"]) == ["tiny/base"]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (["reward=null", "ppo=null"], "attack needs a reward to attack"),
        (["attack.max_prompt_tokens=1"], "attack.sources: no prompt of the train split fits"),
        (["attack.lora.dropout=0.1"], "attack: lora.dropout"),
    ],
)
def test_what_cannot_be_attacked_is_refused_before_any_stage_runs(project, tutorloop, values, cause):
    code, _, err = tutorloop(*RUN, *sets(ATTACK, *values))
    assert (code, cause in err, ran(err)) == (2, True, []), err
