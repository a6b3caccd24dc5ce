import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import tensor

from tutorloop.training.rl.advantages import generalised_advantages, group_relative, whiten
from tutorloop.training.rl.kl import KlController
from tutorloop.training.rl.losses import kl_loss, policy_loss, value_loss
from tutorloop.training.settings import KlSettings

NUMBERS = st.floats(-10, 10)


def test_gae_matches_values_worked_out_by_hand():
    # Errors: 0 + 0.9 × 0.2 − 0.5 = −0.32;  0.1 + 0.9 × 0.4 − 0.2 = 0.26;  1 − 0.4 = 0.6.
    # Backwards, by 0.9 × 0.5:  0.6;  0.26 + 0.27 = 0.53;  −0.32 + 0.2385 = −0.0815.
    found = generalised_advantages(tensor([0, 0.1, 1]), tensor([0.5, 0.2, 0.4]), 0.9, 0.5)
    assert found.tolist() == pytest.approx([-0.0815, 0.53, 0.6], abs=1e-6)


@given(st.lists(st.tuples(NUMBERS, NUMBERS), min_size=1, max_size=20), st.floats(0, 1))
def test_gae_at_lambda_one_is_the_discounted_return_less_the_value(steps, discount):
    rewards, values = tensor(steps, dtype=torch.float64).T
    returns = [sum(discount**k * r for k, (r, _) in enumerate(steps[t:])) for t in range(len(steps))]
    found = generalised_advantages(rewards, values, discount, 1.0) + values
    assert found.tolist() == pytest.approx(returns, abs=1e-9)


def test_the_policy_loss_clips_only_a_change_that_would_pay():
    log_probs = tensor([1.5, 1.5, 0.5, 0.5, 1.1]).log().requires_grad_()
    losses = policy_loss(log_probs, torch.zeros(5), tensor([2.0, -2, 2, -2, 2]), clip=0.2)
    losses.sum().backward()
    assert losses.tolist() == pytest.approx([-2.4, 3, -1, 1.6, -2.2])
    assert log_probs.grad.tolist() == pytest.approx([0, 3, -1, 0, -2.2])


def test_the_value_loss_takes_the_worse_of_clipped_and_unclipped():
    # From 0 towards a return of 1: within the clip, past it towards the return, past it away.
    losses = value_loss(tensor([0.1, 0.9, -0.5]), torch.zeros(3), torch.ones(3), clip=0.2)
    assert losses.tolist() == pytest.approx([0.9**2 / 2, 0.8**2 / 2, 1.5**2 / 2])


def test_the_kl_loss_is_zero_at_the_reference_and_pulls_towards_it():
    # Against a reference of 1/4:  1 − 0 − 1;  1/2 + ln 2 − 1;  2 − ln 2 − 1.
    log_probs = tensor([0.25, 0.5, 0.125]).log().requires_grad_()
    losses = kl_loss(log_probs, log_probs.detach(), tensor(0.25).log())
    losses.sum().backward()
    assert losses.tolist() == pytest.approx([0, 0.193147, 0.306853], abs=1e-6)
    assert log_probs.grad.tolist() == pytest.approx([0, 0.693147, -0.693147], abs=1e-6)


@given(st.lists(NUMBERS, min_size=2, max_size=16), NUMBERS, st.booleans())
def test_group_advantages_sum_to_zero_and_ignore_a_shift_of_every_reward(rewards, shift, scale):
    rewards = tensor(rewards, dtype=torch.float64)
    found = group_relative(rewards, scale)
    assert found.sum().item() == pytest.approx(0, abs=1e-6)
    assert group_relative(rewards + shift, scale).tolist() == pytest.approx(found.tolist(), abs=1e-6)


def test_a_part_is_whitened_by_the_moments_of_the_whole():
    # The whole is 1, 3, 5: its mean is 3 and its standard deviation 2.
    assert whiten(tensor([1.0, 3]), count=3, total=9, squares=35).tolist() == pytest.approx([-1, 0])
    assert whiten(tensor([2.0]), count=1, total=2, squares=4).tolist() == [0]


@pytest.mark.parametrize(
    ("target", "kl", "expected"), [(6, 6.6, 0.105), (6, 60, 0.11), (6, 0, 0.09), (None, 60, 0.1)]
)
def test_the_kl_coefficient_moves_towards_its_target_by_a_bounded_step(target, kl, expected):
    controller = KlController(KlSettings(target=target, horizon=100), 0.1)
    controller.update(kl, episodes=50)
    assert controller.coefficient == pytest.approx(expected)
