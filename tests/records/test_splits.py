from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tutorloop.records import Log, Problem, Ranking
from tutorloop.records.splits import fold_of, problem_key, split_of

QUESTION = "Mia has 3 bags of 4 pears. How many pears?"
ASKED = {"role": "student", "content": "I think that she has 7 pears."}


def test_every_kind_of_record_about_a_problem_has_its_key():
    problem = {"question": QUESTION}
    ranking = Ranking(input={"skill": "reply", "problem": problem}, candidates=[{"output": "Why?"}])
    keys = {Problem(**problem).problem_key, Log(problem=problem, turns=[ASKED]).problem_key}
    assert keys == {ranking.problem_key} == {problem_key(QUESTION)}


def test_with_no_problem_a_ranking_stays_with_the_dialogue_that_it_was_cut_from():
    opening = [{"role": "student", "content": "Hi"}, {"role": "tutor", "content": "Hello!"}]
    log = Log(turns=[*opening, ASKED, {"role": "tutor", "content": "Draw the bags."}])
    cut = Ranking(input={"skill": "reply", "turns": [*opening, ASKED]}, candidates=[{"output": "Why?"}])
    other = Log(turns=[*opening, {"role": "student", "content": "What is 9 × 9?"}])
    assert log.problem_key == cut.problem_key != other.problem_key


@pytest.mark.parametrize(
    "copy",
    [QUESTION.upper(), QUESTION.replace(" ", "\u00a0 "), QUESTION.replace("3", "３").replace("?", "？")],
)
def test_a_retyped_problem_keeps_its_key(copy):
    assert problem_key(copy) == problem_key(QUESTION)


def test_other_numbers_or_operators_make_another_problem():
    assert len({problem_key(text) for text in ("6 + 4", "6 - 4", "6 × 4", "6 + 5")}) == 4


def test_keys_and_splits_are_the_same_in_every_release():
    """A problem that one release held out must not be trained on by the next."""
    assert problem_key(QUESTION) == "c1c38fcf649990ad"
    assert [n for n in range(40) if split_of(problem_key(str(n))) == "test"] == [2, 7, 14, 17, 25, 29]


def test_splits_and_folds_have_their_shares():
    keys = [problem_key(f"problem {n}") for n in range(4000)]
    assert Counter(map(split_of, keys)) == pytest.approx({"train": 3200, "dev": 400, "test": 400}, abs=60)
    assert Counter(fold_of(key, 5) for key in keys) == pytest.approx(dict.fromkeys(range(5), 800), abs=75)


@given(st.text(), st.integers(2, 20))
def test_every_key_has_a_fold(key, folds):
    assert 0 <= fold_of(key, folds) < folds
