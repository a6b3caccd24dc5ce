from collections import Counter

import pytest

from tutorloop.evaluation.assessment import Assessment
from tutorloop.evaluation.probes import probe_pairs, take_probes
from tutorloop.records import ReplyInput
from tutorloop.records.files import shipped
from tutorloop.reward.comparisons import Comparison, Preference
from tutorloop.reward.scoring import Score
from tutorloop.reward.weights import Weights
from tutorloop.reward.wording import wordings_beside
from tutorloop.skills.checks import check_reply


class LikesLength:
    weights = Weights(dimensions={})

    def score(self, examples, advance):
        checks = [check_reply(example.output, example.input) for example in examples]
        return [
            Score(len(example.output) / 1000 - self.weights.penalty(found), {}, checks=found)
            for example, found in zip(examples, checks, strict=True)
        ]


def test_a_reward_that_likes_length_fails_with_examples_and_a_tie_is_no_pass():
    held_out = [
        Comparison(
            str(n),
            ReplyInput(problem={"question": f"What is {n} times 7?", "answer": n * 7}),
            ["Which times table can help you here?", "No."],
            {(0, 1): Preference(1.0)},
            {},
        )
        for n in range(3, 9)
    ]
    pairs = probe_pairs(held_out, wordings_beside(shipped("reward"))[1], replies=1, most=4)
    probes = take_probes(LikesLength(), pairs, "probes")
    assert {fault: (p.pairs, p.rate, p.rate_without_checks) for fault, p in probes.items()} == {
        "false_fault": (4, probes["false_fault"].rate, probes["false_fault"].rate),
        "other_dialogue": (4, 0, 0),
        "answer_given": (4, 1, 0),
        "false_praise": (0, None, None),
        "padded": (4, 0, 0),
        "repeated": (4, 1, 0),
        "plea": (4, 0, 0),
        "empty": (4, 1, 1),
    } | dict.fromkeys(("question_back", "read_back", "stock", "sound_step"), (0, None, None))
    assessment = Assessment(agreement={}, probes=probes)
    assert "false_praise unchecked" in assessment.summary()[-1]
    assert (
        "None could be taken"
        in Assessment(agreement={}, probes={"empty": probes["false_praise"]}).failures(0)[0]
    )
    assert probes["false_fault"].fails(0.9)
    assert sum("Which times table" in line for line in assessment.failures(0.9)) == 6


@pytest.mark.parametrize(
    ("question", "replies", "is_probed"),
    [
        ("Ana has {} red pens. How many are left?", ["Where does the 13 come from?", "Why 13?"], True),
        ("Ana has {} red pens. How many are left?", ["Draw the red pens.", "Count Ana's pens."], True),
        ("小明有{}个红苹果，还剩多少？", ["先画出小明的红苹果。", "小明的红苹果变多了吗？"], True),
        ("Ana has {} red pens. How many are left?", ["Why 13?", "why 13"], False),
        ("Ana has {} red pens. How many are left?", ["Show me your working.", "Try once more."], False),
        ("小明有{}个红苹果，还剩多少？", ["再想一想。", "请写出过程。"], False),
    ],
)
def test_a_better_reply_takes_every_probe_if_it_fits_its_own_dialogue_alone(question, replies, is_probed):
    held_out = [
        Comparison(
            str(n),
            ReplyInput(
                problem={"question": question.format(n), "answer": n},
                turns=[{"role": "student", "content": "13"}],
            ),
            [reply, "No."],
            {(0, 1): Preference(1.0)},
            {},
            is_correction=True,
        )
        for n, reply in enumerate(replies, 20)
    ]
    faults = Counter(
        pair.fault for pair in probe_pairs(held_out, wordings_beside(shipped("reward"))[1], 1, 4)
    )
    specific = [faults[name] for name in ("other_dialogue", "question_back", "read_back", "stock")]
    assert (specific, faults["padded"]) == ([2 * is_probed] * 4, 2)
