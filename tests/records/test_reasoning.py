import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tutorloop.records import Ranking
from tutorloop.records.files import read_records
from tutorloop.records.reasoning import without_reasoning
from tutorloop.skills.examples import examples_of

REASONED = "<think>\nIt is 54.\n</think>\n\nTen sixes?"


@pytest.mark.parametrize(
    "text",
    [
        REASONED,
        "It is 54.\n</think>\nTen sixes?",
        "Ten sixes? <think>It is 54",
        "<think></think>Ten sixes?",
        "<THINK>54</THINK>Ten <thinking>54</thinking> sixes?",
        "<think>She typed </think> and it is 54.</think>Ten sixes?",
        "<think>She typed <think> and it is 54.</think>Ten sixes?",
        "<think>It is `54`</think>Ten sixes?",
        "<seed:think>54</seed:think>Ten sixes?",
        "[THINK]54[/THINK]Ten sixes?",
        "◁think▷54◁/think▷Ten sixes?",
        "<|channel>thought\n54<channel|>Ten sixes?",
        "<|channel|>analysis<|message|>54<|end|><|start|>assistant<|channel|>final<|message|>Ten sixes?",
        "analysisIt is 54.assistantfinalTen sixes?",
        "<|content_thinking|>54<|end_message|><|message_model|><|content_text|>Ten sixes?",
        " to=self<|message|>54<|eom|><|start|>assistant to=user<|message|>Ten sixes?",
    ],
)
def test_only_the_reply_is_left(text):
    assert without_reasoning(text) == "Ten sixes?"


@pytest.mark.parametrize(
    "text", [" I think 3 < 4.\n", "[Think] Why?", "What does `<think>` open?", "想一想。"]
)
def test_text_without_reasoning_is_unchanged(text):
    assert without_reasoning(text) == text


@given(st.text("54 \n`<>", min_size=1), st.booleans(), st.integers(0, 60))
def test_no_part_of_reasoning_is_left_wherever_it_is_cut(thought, opened, cut):
    text = f"<think>{thought}</think>Ten sixes?"
    assert not set("54") & set(without_reasoning(text[: 7 + cut] if opened else text[7:]))


def test_records_that_hold_reasoning_are_read_without_it_and_counted(tmp_path):
    said = [("student", "a</think>b"), ("tutor", REASONED), ("student", "60"), ("tutor", "<think>So 54")]
    turns = [{"role": role, "content": content} for role, content in said]
    ranking = {
        "kind": "ranking",
        "input": {"skill": "reply", "turns": turns[:3]},
        "candidates": [{"output": REASONED}, {"output": "<think>54"}],
        "judgements": [
            {"annotator": {"kind": "model", "name": "m"}, "ranks": [1, 2], "better": better}
            for better in (REASONED, "<think>54")
        ],
    }
    (tmp_path / "old.jsonl").write_text(f"{json.dumps({'turns': turns})}\n{json.dumps(ranking)}\n")
    log, ranked = read_records(tmp_path / "old.jsonl", left_out := Counter())
    assert +left_out == {"a model's reasoning": 7}
    assert [turn.content for turn in log.turns] == ["a</think>b", "Ten sixes?", "60", "…"]
    assert [own.output for record in (log, ranked) for own in examples_of(record)] == ["Ten sixes?"] * 2
    assert [own.output for own in ranked.candidates] == ["Ten sixes?", "…"]
    assert Ranking.model_validate_json(ranked.model_dump_json()) == ranked
