import json
from math import log

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file

from tests.reward.toys import reward_folder
from tutorloop.records import ReplyInput, Turn
from tutorloop.reward.grounding import GROUNDED_WIDTH, rule_features
from tutorloop.reward.model import RewardHeadConfig
from tutorloop.reward.queries import read_queries
from tutorloop.reward.scoring import Scorer, score_of
from tutorloop.reward.weights import Weights
from tutorloop.skills.examples import Example

HEADS = RewardHeadConfig(
    skills=["reply", "design_lesson"],
    dimensions={"design_lesson.alignment": (0, 1), "reply.tone": (0, 0.5, 1), "reply.guidance": (0, 1)},
    faults=["padded", "plea"],
)
ASKED = ReplyInput(problem={"question": "Each box has 6 apples. How many are in 7 boxes?", "answer": 42})


def test_a_score_matches_one_worked_out_by_hand():
    logits = torch.tensor([2, 9, log(3), -log(3), log(3), 4, -4])
    weights = Weights(dimensions={"reply.tone": 1, "reply.guidance": 3, "design_lesson.alignment": 9})
    score = score_of(Example(ASKED, "The answer is 42."), logits, HEADS, weights)
    assert score.dimensions == pytest.approx({"tone": 0.5, "guidance": 0.75})
    assert score.score == pytest.approx(0.5 * 2 + 4 * (0.5 + 3 * 0.75) / 4 - 0.5 * 4 - 3)


def test_a_rare_level_is_answered_before_it_is_the_likeliest_and_an_unseen_one_never():
    logits = torch.tensor([0, 0, log(0.7 / 0.3), log(0.5 / 0.5), 0, 0, 0])  # Chances of 0.3, 0.2 and 0.5.
    for shares, level in (((0.3, 0.3, 0.4), 1), ((0.3, 0.05, 0.65), 0.5), ((0.2, 0, 0.8), 0)):
        assert (
            HEADS.model_copy(update={"shares": {"reply.tone": shares}}).level(logits, "reply.tone") == level
        )


@given(st.lists(st.floats(-50, 50), min_size=7, max_size=7))
def test_the_levels_chances_are_a_distribution_even_where_thresholds_cross(logits):
    chances = HEADS.chances(torch.tensor(logits), "reply.tone")
    assert chances.min() >= 0
    assert chances.sum().item() == pytest.approx(1)


@pytest.mark.parametrize(
    ("question", "own", "other"),
    [
        (ASKED.problem.question, "How many apples in 7 boxes?", "How far in 3 hours?"),
        ("每盒6个苹果", "6个苹果呢", "3小时呢"),
    ],
)
def test_overlap_tells_a_reply_to_this_problem_from_one_to_another(question, own, other):
    given = ReplyInput(problem={"question": question})
    about, astray = rule_features([Example(given, own), Example(given, other)])
    shared_words, shared_numbers = 1, 8
    assert about[[shared_words, shared_numbers]].min() > 0 == astray[[shared_words, shared_numbers]].max()


def answered(said):
    return ASKED.model_copy(update={"turns": (Turn(role="student", content=said),)})


def test_praise_is_a_fault_only_for_a_student_who_is_not_right():
    heads = RewardHeadConfig(skills=["reply"], dimensions={}, faults=["false_praise"])
    right, wrong = (
        score_of(
            Example(answered(said), "That's correct!"), torch.tensor([0, 4.0]), heads, Weights(dimensions={})
        )
        for said in ("It is 42.", "It is 13.")
    )
    assert (right.score, right.faults, right.checks["contradiction"]) == (0, {}, False)
    assert (wrong.score, wrong.checks["contradiction"]) == (-0.5 * 4 - 3, True)


def test_a_version_1_model_keeps_its_scores_and_its_prompts(tmp_path):
    folder = reward_folder(tmp_path / "reward")
    examples = [
        Example(answered("It is 13."), reply) for reply in ("That's correct!", "How many are in 7 boxes?")
    ]
    expected = [score.score for score in Scorer(folder).score(examples)]

    state = load_file(folder / "heads.safetensors")
    narrow = {name: state[name][..., :-GROUNDED_WIDTH].contiguous() for name in ("weight", "mean", "scale")}
    save_file(narrow | {"bias": state["bias"]}, folder / "heads.safetensors")
    for name, change in (("reward.json", {"schema_version": 1}), ("weights.json", {})):
        saved = json.loads((folder / name).read_text()) | change
        (folder / name).write_text(
            json.dumps({k: v for k, v in saved.items() if k not in ("echo", "contradiction", "misaim")})
        )
    scorer = Scorer(folder)
    assert [score.score for score in scorer.score(examples)] == pytest.approx(expected)
    assert "For the tutor" not in scorer.renderer.text(scorer.encode(examples[0]).prompt)


@pytest.mark.parametrize("steps", [["6 × 7 = 42", "So 42."], "6 × 7 = 42\n\nSo 42."])
def test_a_line_to_score_may_give_the_worked_steps(tmp_path, steps):
    line = {"messages": [], "reply": "Why?", "problem": "What is 6 × 7?", "answer": 42, "steps": steps}
    (tmp_path / "lines.jsonl").write_text(json.dumps(line))
    (example,) = read_queries(tmp_path / "lines.jsonl").values()
    assert example.input.problem.steps == ("6 × 7 = 42", "So 42.")
