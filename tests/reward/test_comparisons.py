import pytest

from tests.training.toys import JUDGE
from tutorloop.records import Ranking, UserError
from tutorloop.records.files import shipped
from tutorloop.records.rubric import read_rubrics
from tutorloop.reward.comparisons import comparisons_of

RUBRICS = read_rubrics(shipped("reward"))


def ranking(outputs, *judgements):
    return Ranking(
        input={"skill": "reply", "turns": [{"role": "student", "content": "Is it 7?"}]},
        candidates=[{"output": output} for output in outputs],
        judgements=[{"annotator": JUDGE, **judgement} for judgement in judgements],
    )


def test_ranks_may_tie_and_skip():
    (found,) = comparisons_of([ranking("abc", {"ranks": [3, 1, 3]})], RUBRICS)
    assert found.preferences == {(0, 1): (0, 1), (0, 2): (0.5, 1), (1, 2): (1, 1)}
    assert found.good == [1]


def test_annotators_and_copies_of_one_input_are_pooled_in_any_order():
    rankings = [ranking("ab", {"ranks": [1, 2]}, {"ranks": [1, 1]}), ranking("cba", {"ranks": [3, 1, 2]})]
    (found,) = comparisons_of(rankings, RUBRICS)
    assert found.outputs == ["a", "b", "c"]
    assert found.preferences == {(0, 1): (0.5, 1 / 3), (0, 2): (1, 1), (1, 2): (1, 1)}
    assert comparisons_of(rankings[::-1], RUBRICS) == [found]


def test_without_ranks_the_ratings_order_the_outputs():
    ratings = [{"guidance": "yes", "tone": "neutral"}, {"guidance": "no", "tone": "encouraging"}, {}]
    (found,) = comparisons_of([ranking("abc", {"ratings": ratings})], RUBRICS)
    assert found.preferences == {(0, 1): (1, 1)}
    assert {output for output, _ in found.ratings} == {0, 1}


def test_each_level_keeps_its_share_of_the_annotators():
    answers = [{"ratings": [{"guidance": level}, {"guidance": "yes"}]} for level in ("no", "yes") * 2]
    (found,) = comparisons_of([ranking("ab", *answers)], RUBRICS)
    assert found.ratings == {(0, "reply.guidance"): {0: 0.5, 1: 0.5}, (1, "reply.guidance"): {1: 1}}
    assert found.good == [1]


@pytest.mark.parametrize(
    ("rating", "message"), [({"charm": "yes"}, "no dimension 'charm'"), ({"tone": "yes"}, "no level 'yes'")]
)
def test_a_rating_outside_the_rubric_is_refused(rating, message):
    with pytest.raises(UserError, match=message):
        comparisons_of([ranking("a", {"ratings": [rating]})], RUBRICS)
