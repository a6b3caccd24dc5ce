from collections import Counter
from pathlib import Path

import pytest

from tests.training.toys import log
from tests.tutor.scripted import Scripted, endpoint
from tutorloop.records.files import read_records, write_records
from tutorloop.records.splits import SPLITS, split_of
from tutorloop.reward.scoring import Scorer
from tutorloop.skills.examples import Example

SELECT = ("annotate", "select", "data/logs.jsonl", "--task", "ranking", "--out")


def read(name):
    return list(read_records(Path(name)))


def test_a_diverse_batch_covers_every_topic_before_it_repeats_one(project, tutorloop):
    topics = ["fractions of a pizza"] * 30 + ["the speed of a train", "三角形的内角和"]
    logs = [
        log(n, task={"description": topic}).model_copy(update={"problem_key": str(n)})
        for n, topic in enumerate(topics)
    ]
    write_records(project / "own.jsonl", logs)
    code, out, _ = tutorloop(
        "annotate", "select", "own.jsonl", "--task", "rating", "--budget", 3, "--out", "a"
    )
    assert (code, "3 of 32 cases" in out) == (0, True)
    assert {chosen.subject for chosen in read("a")} == set(topics)


@pytest.mark.parametrize(("held_out", "chosen"), [(1, 1), (3, 3), (8, 5)])
def test_a_batch_has_enough_of_the_test_split_to_check_a_reward_model(project, tutorloop, held_out, chosen):
    keys = {split: [key for key in map(str, range(200)) if split_of(key) == split] for split in SPLITS}
    problems = keys["train"][:60] + keys["test"][:1] * held_out
    logs = [log(n).model_copy(update={"problem_key": key}) for n, key in enumerate(problems)]
    write_records(project / "own.jsonl", logs)
    _, out, _ = tutorloop("annotate", "select", "own.jsonl", "--task", "rating", "--budget", 50, "--out", "a")
    assert Counter(case.split for case in read("a")) == {"train": 50 - chosen, "test": chosen}
    assert f"{chosen} in the test split" in out


def test_the_next_batch_has_new_cases_of_distinct_problems(project, tutorloop):
    tutorloop(*SELECT, "a", "--budget", 20)
    assert "20 cases left out: skipped" in tutorloop(*SELECT, "b", "--budget", 20, "--skip", "a")[1]
    first, second = read("a"), read("b")
    assert len({case.id for case in first + second}) == 40
    assert len({case.problem_key for case in first}) == 20
    code, _, err = tutorloop(*SELECT, "data/logs.jsonl", "--budget", 1)
    assert (code, "would be replaced" in err) == (2, True)


def test_with_a_reward_model_the_closest_calls_are_chosen(finished, project, tutorloop):
    pairs = [
        r.model_copy(update={"candidates": r.candidates[:2], "judgements": ()})
        for r in read("data/rankings.jsonl")
    ]
    pairs = [pair for pair in pairs if pair.input.skill == "reply"]
    write_records(project / "pairs.jsonl", pairs)
    reward = finished / "run" / "reward"
    tutorloop(
        "annotate",
        "select",
        "pairs.jsonl",
        "--task",
        "ranking",
        "--budget",
        1,
        "--out",
        "a",
        "--reward",
        reward,
    )
    scorer = Scorer(reward)

    def margin(pair):
        first, second = scorer.score([Example(pair.input, c.output) for c in pair.candidates])
        return abs(first.score - second.score)

    assert read("a") == [min(pairs, key=margin)]


def test_sampling_tops_up_each_case_from_the_models_in_turn_and_resumes(
    finished, project, tutorloop, monkeypatch
):
    tutorloop(*SELECT, "selected.jsonl", "--budget", 5)
    models = f"sample.models=[tiny@candidate, {finished / 'run' / 'sft'}]"
    values = ["data_dir=.", models, f"registry={finished / 'registry'}", "sample.max_new_tokens=200"]
    command = ["run", "sample", *(word for value in values for word in ("--set", value)), "--out"]
    code, out, _ = tutorloop(*command, "whole")
    assert (code, "annotate push whole/sample/rankings.jsonl" in out) == (0, True)
    sampled = read("whole/sample/rankings.jsonl")
    assert [(r.input, r.problem_key, r.candidates[0]) for r in sampled] == [
        (r.input, r.problem_key, r.candidates[0]) for r in read("selected.jsonl")
    ]
    assert ["tiny@1", "run/sft"] in [[c.author for c in r.candidates[1:]] for r in sampled]

    def interrupt():
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("tutorloop.pipelines.stages.sample.gc.collect", interrupt)
        assert tutorloop(*command, "broken")[0] == 130
    assert len(list(project.glob("broken/.work/sample/*/scratch/*/*.json"))) == 1
    assert (tutorloop(*command, "broken")[0], read("broken/sample/rankings.jsonl")) == (0, sampled)


def test_a_new_model_behind_the_same_address_is_sampled_anew(project, tutorloop):
    tutorloop(*SELECT, "selected.jsonl", "--budget", 1)
    with endpoint(None) as server:
        values = ["data_dir=.", f"sample.models=[{server.url}]", "sample.candidates=2"]
        for text, options in (("Why?", ["a"]), ("How so?", ["a"]), ("What next?", ["b", "--from", "a"])):
            server.model = Scripted(reply=text)
            tutorloop("run", "sample", *(f"--set={value}" for value in values), "--out", *options)
            assert [r.candidates[1].output for r in read(f"{options[0]}/sample/rankings.jsonl")] == [text]


@pytest.mark.parametrize(
    "options", [["--task", "ranking", "--suggest", "any"], ["--task", "rating", "--overlap", "2"]]
)
def test_bad_options_are_refused_before_any_server_is_asked(project, tutorloop, options):
    code, _, err = tutorloop("annotate", "push", "data/logs.jsonl", *options)
    assert (code, options[2].lstrip("-") in err) == (2, True)
