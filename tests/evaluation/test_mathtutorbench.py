import math
from typing import get_args

import pytest
from sklearn.metrics import f1_score

from tutorloop.evaluation.mathtutorbench import TaskName, marking
from tutorloop.evaluation.mathtutorbench.bleu import sentence_bleu
from tutorloop.evaluation.mathtutorbench.items import Item, Said
from tutorloop.evaluation.mathtutorbench.marking import Mark
from tutorloop.evaluation.mathtutorbench.results import figures_of, parts_of
from tutorloop.evaluation.mathtutorbench.reward_model import conversation
from tutorloop.evaluation.mathtutorbench.tasks import TASKS


def test_every_name_has_its_task():
    assert tuple(TASKS) == get_args(TaskName)


@pytest.mark.parametrize(
    ("text", "references", "expected"),
    [
        ("How many are left?", ["Who?", "How many are left?"], 1),
        ("a b c d", ["a b c d e f"], math.exp(1 - 6 / 4)),
        ("a b x d", ["a b c d"], (3 / 4 * 1 / 3 * 0.5 / 2 * 0.25 / 1) ** 0.25),
        ("a a", ["a b"], (1 / 2 * 0.5 / 1) ** 0.5),
        ("Is it $1,000.50?", ["Is it $ 1,000.50 ?"], 1),
        ("x y", ["a b"], 0),
        ("", ["a b"], 0),
    ],
)
def test_bleu_has_the_values_worked_out_by_hand(text, references, expected):
    assert sentence_bleu(text, references) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "answer", "expected"),
    [
        ("So 600 * 2 = $1,200.", 1200, Mark(1)),
        ("**Final Answer:** $18.00, after 3 days", 18, Mark(1)),
        ("Final answer: 10 + 8 = 18", 18, Mark(1)),
        ("18 at first. Final answer: 180", 18, Mark(0)),
        ("It falls to -3", -3, Mark(1)),
        ("It is 5-3", -3, Mark(0)),
        ("What do you think?", 0, Mark(0, parsed=False)),
    ],
)
def test_the_final_number_is_the_marked_one_or_else_the_last(text, answer, expected):
    assert marking.final_number(text, Item("How many?", answer=answer)) == expected


def test_the_classification_figures_are_scikit_learns():
    steps = [2, 0, 1, 0, 3, 0, 1, 0]
    items = [Item(f"Problem {place // 2}", wrong_step=step) for place, step in enumerate(steps)]

    def figure(mark, texts):
        marks = [mark(text, item) for text, item in zip(texts, items, strict=True)]
        return figures_of(items, {"m": marks}, range(8)).models["m"].value, sum(not m.parsed for m in marks)

    verdicts = ["Yes.", "No", "no", "yes", "I cannot know", "NO, yes", "Yes", "Nothing"]
    assert figure(marking.verdict, verdicts) == pytest.approx(
        (f1_score([step > 0 for step in steps], [1, 0, 0, 1, 1, 0, 1, 1]), 2)
    )
    places = ["Step 2, not 3", "0", "2", "none", "3", "1", "?", "0."]
    assert figure(marking.step_number, places) == pytest.approx(
        (f1_score(steps, [2, 0, 2, 0, 3, 1, 0, 0], average="micro"), 2)
    )


def test_a_difference_is_paired_on_the_items_that_were_judged_for_both():
    marks = {"first": [Mark(1), Mark(0)], "second": [None, Mark(0)]}
    figures = figures_of([Item("One"), Item("One")], marks, [0, 1])
    assert [figure.value for figure in (*figures.models.values(), *figures.differences.values())] == [
        0.5,
        0,
        0,
    ]


def test_a_dialogue_with_no_problem_is_never_called_untrained():
    items = [Item("One"), Item("Two"), Item("")]
    assert parts_of(items, frozenset({Item("one!").problem})) == {
        "all": [0, 1, 2],
        "trained_on": [0],
        "not_trained_on": [1],
        "training_unknown": [2],
    }
    assert parts_of(items, None) == {"all": [0, 1, 2], "training_unknown": [0, 1, 2]}


@pytest.mark.parametrize(
    ("task", "text", "answer"),
    [
        ("pedagogy_following", " Teacher: Why?\nStudent: So.", "Why?"),
        ("scaffolding_generation", "Look.\nWhy?\n\nIt is 4.", "Look.\nWhy?"),
        ("socratic_questioning", "Who? Why?\nHow?", "Who? Why?"),
        ("problem_solving", "It is 4.\nQuestion: And 5?", "It is 4."),
    ],
)
def test_an_answer_ends_at_the_first_stop_string(task, text, answer):
    assert TASKS[task].answer_in(text) == answer


def test_the_benchmarks_reward_model_reads_the_solution_then_the_turns_then_the_reply():
    turns = (Said(user="Teacher", text="Well?"), Said(user="Student", text="5"))
    system, *said = conversation(Item("2 + 2?", turns, solution="4"), "Why?")
    assert system["role"] == "system"
    assert [tuple(message.values()) for message in said] == [
        ("user", "Problem: 2 + 2?\nReference Solution: 4"),
        ("assistant", "Well?"),
        ("user", "5"),
        ("assistant", "Why?"),
    ]
