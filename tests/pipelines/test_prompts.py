from tests.training.toys import log, ranking
from tutorloop.evaluation.settings import EvaluationSettings
from tutorloop.pipelines.prompts import held_out_cases, practice_prompts
from tutorloop.records.files import read_records, shipped
from tutorloop.training.settings import PpoSettings


def test_ppo_practises_on_the_train_split_alone_and_counts_the_rest(renderer):
    records = [log(1), ranking(1), ranking(2), log(3, split="dev"), log(4, split="test"), log("9 " * 3000)]
    prompts, counts = practice_prompts(records, PpoSettings(sources=["toy"]), renderer, [renderer])
    assert [given.turns[-1].content for given in prompts.values()] == ["Is it 1?", "Is it 1?", "Is it 2?"]
    assert +counts == {
        "prompts": 3,
        "prompts left out: duplicate": 1,
        "prompts left out: too long": 2,
        "records left out: held out": 2,
    }


def test_the_evaluation_spreads_over_held_out_problems_in_any_order_of_records(renderer):
    logs = list(read_records(shipped("examples") / "logs.jsonl"))
    keys = {record.problem_key for record in logs if record.split == "test"}
    settings = EvaluationSettings(sources=["logs"], prompts=len(keys))
    cases, _ = held_out_cases(logs, settings, lambda turn: True)
    assert {case.problem_key for case in cases} == keys
    assert held_out_cases(logs[::-1], settings, lambda turn: True)[0] == cases
