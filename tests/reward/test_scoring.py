from math import log

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tutorloop.records import ReplyInput
from tutorloop.reward.features import overlaps_of
from tutorloop.reward.model import RewardHeadConfig
from tutorloop.reward.scoring import score_of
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
    about, astray = overlaps_of([Example(given, own), Example(given, other)])
    shared_words, shared_numbers = 1, 8
    assert about[[shared_words, shared_numbers]].min() > 0 == astray[[shared_words, shared_numbers]].max()
