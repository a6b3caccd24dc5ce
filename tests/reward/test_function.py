import pickle

import pytest

from tests.reward.toys import SPACES, write
from tutorloop.records import ReplyInput, UserError
from tutorloop.reward.function import FunctionScorer
from tutorloop.reward.sources import Reward, weighted_scores
from tutorloop.reward.user_code import UserCode
from tutorloop.skills.examples import Example

EXAMPLES = [Example(ReplyInput(), "Try again."), Example(ReplyInput(), "No")]


def scores(tmp_path, text):
    code = UserCode.read(f"{write(tmp_path / 'mine.py', text)}:rate")
    return FunctionScorer(code).score_sampled(EXAMPLES)


@pytest.mark.parametrize("returned", ["[1, 0.0]", "(True, False)", "numpy.array([1, 0])", "iter([1, 0])"])
def test_any_sequence_of_numbers_will_do(tmp_path, returned):
    assert scores(tmp_path, f"import numpy\ndef rate(examples): return {returned}") == [1, 0]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return [1]", "mine.py:rate: ValueError: it returned 1 scores for 2 examples"),
        ("return [1, None]", "score 2 is None, not a number"),
        ("return ['1', '2']", "score 1 is str, not a number"),
        ("return [float('nan'), 1]", "score 1 is nan, not a finite number"),
        ("return [1, float('inf')]", "score 2 is inf"),
        ("return {0: 5, 1: 5}", "it returned dict, not a list"),
        ("pass", "it returned NoneType, not a list"),
        ("return [1 / 0]", "mine.py, line 2: ZeroDivisionError"),
        ("import json; json.loads('')", "mine.py, line 2: JSONDecodeError"),
        ("raise SystemExit", "mine.py, line 2: SystemExit"),
        ("return [1,, 2]", "mine.py, line 2: SyntaxError"),
    ],
)
def test_a_fault_is_an_error_and_never_a_score(tmp_path, body, message):
    with pytest.raises(UserError, match=message):
        scores(tmp_path, f"def rate(examples):\n    {body}\n")


@pytest.mark.parametrize(
    ("reference", "message"),
    [("mine.py", "write it as FILE.py:NAME"), ("mine.py:rate", "called rate"), ("no.py:f", "check the path")],
)
def test_a_wrong_reference_is_named(tmp_path, reference, message):
    write(tmp_path / "mine.py", SPACES)
    with pytest.raises(UserError, match=message):
        UserCode.read(str(tmp_path / reference))


def test_another_rank_runs_the_text_that_was_hashed(tmp_path):
    reference = f"{write(tmp_path / 'mine.py', SPACES)}:spaces"
    sent = pickle.dumps(first := UserCode.read(reference))
    (tmp_path / "mine.py").write_bytes(SPACES.replace("\n", "\r\n").encode("utf-8-sig"))
    assert UserCode.read(reference).digest == first.digest
    write(tmp_path / "mine.py", SPACES.replace("' '", "'N'"))
    assert FunctionScorer(UserCode.read(reference)).score_sampled(EXAMPLES) == [0, 1]
    assert FunctionScorer(pickle.loads(sent)).score_sampled(EXAMPLES) == [1, 0]


def test_a_sum_has_no_value_where_a_term_has_none():
    rewards = [Reward("a", 2, lambda examples: [1, 1]), Reward("b", -1, lambda examples: [5, None])]
    assert weighted_scores(rewards, EXAMPLES) == [-3, None]
    assert weighted_scores([], EXAMPLES) == [None, None]
