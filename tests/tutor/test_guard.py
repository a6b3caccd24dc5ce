import pytest

from tutorloop.records import Exercise
from tutorloop.tutor.loops.guard import mark

WORDED = Exercise(question="Why does ice float?", answer="It is less dense than water")


@pytest.mark.parametrize(
    "said", ["I don't know.", "idk", "Sorry, no idea!", "我不会。", "老师，这题我不知道啊"]
)
def test_giving_up_is_wrong_whatever_a_model_would_say(said):
    assert mark(said, WORDED) is False


@pytest.mark.parametrize("said", ["I don't know, is it lighter?", "不会", "它不会沉，因为比水轻"])
def test_an_attempt_in_words_is_left_to_a_reader(said):
    assert mark(said, WORDED) is None


def test_those_words_can_be_the_answer():
    assert mark("不知道", Exercise(question="他知道这件事吗？", answer="不知道"))
