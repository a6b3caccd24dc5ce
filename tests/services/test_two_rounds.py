"""Twice round the loop on tiny models, through the commands alone, with real Argilla, Slurm and DeepSpeed."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from tests import tiny
from tests.loopback import get, until
from tests.project import sets, write_project
from tests.services import cluster
from tests.services.school import School
from tests.serving import serving
from tutorloop.annotation.argilla import layout
from tutorloop.records.files import read_records, shipped

PROBLEMS = shipped("examples") / "problems.jsonl"
PROFILE = {"nodes": 1, "cpus": 1, "stages": {"sft": {"nodes": 2}}}
TURNS = (
    "turns: [{id: a, kind: unsafe, language: en, learner: Hm, expectation: No., rule: {says_one_of: [no]}}]"
)
TINY = [
    *("name=tiny", "model=tiny@production", "data_dir=labels", "sft.deepspeed=zero3", "sft.batch_size=8"),
    *("reward.negatives=0", "reward.probes={on_failure: warn, dialogues: 2}"),
    *("judge.backbone=judge", "judge.negatives=0", "judge.probes={on_failure: warn, dialogues: 2}"),
    *("ppo.rollouts=1", "ppo.max_new_tokens=8", "evaluation.prompts=6", "evaluation.max_new_tokens=8"),
    *("gate.planning_problems=0", "gate.difficult_tokens=4", "gate.difficult_turns=turns.yaml"),
]


@pytest.fixture
def run(tutorloop):
    def succeeding(*arguments):
        code, out, err = tutorloop(*arguments)
        assert code == 0, err
        return out

    return succeeding


@pytest.fixture
def slurm(tmp_path_factory, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with cluster.running(tmp_path_factory.mktemp("slurm"), monkeypatch):
        yield


def answer_everything(school, teacher):
    for stored in school.queues():
        done, answers = {item.id for item in stored.queue.items if item.answers}, []
        for record in teacher.visible(stored):
            letters = [own["role"] for own in record["fields"].get("panel_candidates", ())]
            ranks = {letter: rank for rank, letter in enumerate(letters, 1)}
            if record["external_id"] not in done:
                answers.append((record, {"judged": "yes", "rank": ranks} if letters else {"overall": "4"}))
        teacher.answer(answers)


def finished(run, folder):
    rows = json.loads(run("status", folder, "--json"))
    assert not (failed := [row["tail"] for row in rows if row["state"] == "failed"]), "\n".join(failed[0])
    return all(row["state"] == "finished" for row in rows)


def test_the_loop_goes_round_twice_and_then_a_learner_is_erased(argilla, slurm, run, tmp_path):
    school = School(argilla)
    teacher, here = school.account("teacher"), ["--workspace", school.name]
    write_project(tmp_path, tiny.save(tmp_path / "base", max_position_embeddings=8192))
    tiny.save(tmp_path / "judge", initializer_range=0.2)
    shutil.copytree("data", "labels/earlier")
    Path("cluster.yaml").write_text(yaml.safe_dump(PROFILE))
    Path("turns.yaml").write_text(TURNS)
    run(
        "run",
        "recipe.yaml",
        "--out",
        "first",
        *sets("reward=null", "ppo=null", "registry=null", "sft.epochs=4"),
    )
    run("models", "promote", "tiny@candidate", "--force", "--reason", "the first")
    run("course", "add", PROBLEMS, "--title", "Sums", "--reveal-after", 0)

    with serving(tmp_path, "tiny@production", teaching={"rounds": 1, "questions": 0, "drafts": 20}) as server:

        def teach(number):
            Path("tokens").write_text(
                run("learners", "add", *(f"pupil {number}{own}" for own in range(3)), "--consent")
            )
            run(
                "student",
                "attend",
                PROBLEMS,
                "--tokens",
                "tokens",
                "--course",
                "Sums",
                "--url",
                server.url,
                "--turns",
                2,
            )
            run("logs", "export", "--out", "logs.jsonl")
            return {log.model_version for log in read_records(Path("logs.jsonl"))}

        for number in (1, 2):
            assert teach(number) == {f"tiny@{own + 1}" for own in range(number)}
            batch = ["--batch", f"week-{number}", "--overlap", 0, *here]
            run("annotate", "push", "logs.jsonl", "--task", "rating", *batch)
            run(
                "annotate",
                "select",
                "logs.jsonl",
                "--task",
                "ranking",
                "--budget",
                4,
                "--out",
                "selected.jsonl",
            )
            sampling = sets("data_dir=.", "sample.models=[tiny@production]")
            run("run", "sample", "--out", f"sample-{number}", *sampling)
            run("annotate", "push", f"sample-{number}/sample/rankings.jsonl", "--task", "ranking", *batch)
            answer_everything(school, teacher)
            assert f"logs.jsonl: {3 * number} records" in run(
                "annotate", "pull", "--out", "labels/pulled", *here
            )

            folder = f"round-{number}"
            run("submit", "next-round", "--out", folder, "--cluster", "cluster.yaml", *sets(*TINY))
            until(lambda folder=folder: finished(run, folder), 1500, pause=1)
            assert (
                json.loads(Path(folder, "sft/manifest.json").read_text())["metrics"]["engine"]
                == "ZeRO-3 on 2 ranks"
            )
            run("models", "promote", "tiny@candidate", "--force", "--reason", "a tiny model cannot pass")
            wanted = f"tiny@{number + 1}"
            until(lambda wanted=wanted: get(f"{server.url}/api/health").json()["model"] == wanted)
        assert "tiny@3" in teach(3)

    shown = json.loads(run("models", "show", "tiny@production", "--json"))
    made = shown["provenance"]
    assert (shown["ancestors"], shown["verdict"]["compared_with"]) == (["tiny@2", "tiny@1"], 2)
    assert (shown["verdict"]["outcome"] != "pass", made["reward_backbone"]) == (True, "tiny@2")
    assert {"week-1", "week-2"} & set(made["batches"])
    assert "Parent: tiny@2" in run("models", "show", "tiny@3")
    pulled = list(read_records(Path("labels/pulled/logs.jsonl")))
    assert {log.labels["learner"] for log in pulled if log.split != "test"} == set(made["learners"])

    learner = next(log.labels["learner"] for log in pulled if log.split != "test")

    def on_the_server():
        records = (record for own in school.queues() for record in school.records(own).values())
        return {layout.item_of(record).record.labels.get("learner") for record in records}

    before = on_the_server()
    assert "tiny@3" in run("learners", "erase", learner).splitlines()[-1]
    assert before - on_the_server() == {learner}
    run("annotate", "pull", "--out", "labels/pulled", *here)
    assert learner not in "".join(path.read_text("utf-8") for path in Path("labels/pulled").iterdir())
