import pickle
from functools import partial

import pytest

from tutorloop.records import ReplyInput, UserError
from tutorloop.reward.user_code import UserCode
from tutorloop.training.rl.user_environment import UserEnvironment

TEXT = """from dataclasses import dataclass
from tutorloop.training.rl.types import StepResult

@dataclass
class Mine:
    given: "object"
    def first_input(self): return self.given
    def step(self, output): return {}
"""


def started(tmp_path, result):
    (tmp_path / "mine.py").write_text(TEXT.format(result))
    code = UserCode.read(f"{tmp_path / 'mine.py'}:Mine")
    return pickle.loads(pickle.dumps(partial(UserEnvironment, "grpo.environment", code, 3, ReplyInput())))()


def test_an_endless_episode_ends_at_the_bound_and_keeps_its_reward(tmp_path):
    environment = started(tmp_path, "StepResult(self.given, 2, lambda score: -score)")
    given = environment.first_input()
    results = [environment.step("Hello") for _ in range(3)]
    assert [result.next_input for result in results] == [given, given, None]
    assert [(result.reward, result.shape(1)) for result in results] == [(2, -1)] * 3


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ("1 / 0", "mine.py, line 8: ZeroDivisionError"),
        ("None", "not a StepResult"),
        ("StepResult('Go on')", "next_input gave str"),
        ("StepResult(reward=float('nan'))", "reward is nan"),
        ("StepResult(shape=lambda score: None)", "shaped score is None"),
    ],
)
def test_a_fault_names_the_key_and_the_cause(tmp_path, result, message):
    with pytest.raises(UserError, match=rf"grpo\.environment: .*{message}"):
        started(tmp_path, result).step("Hello").shape(0)
