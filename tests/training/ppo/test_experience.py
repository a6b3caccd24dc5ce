import pytest
import torch

from tests import tiny
from tutorloop.modeling.packing import Tokens, collate
from tutorloop.modeling.rendering import Renderer
from tutorloop.records import ReplyInput, Turn
from tutorloop.skills.prompts import Prompting
from tutorloop.training.ppo.actor_critic import Prediction
from tutorloop.training.ppo.episodes import Move, Response, play
from tutorloop.training.ppo.experience import experience_of
from tutorloop.training.settings import PpoSettings


def test_rewards_advantages_and_returns_match_values_worked_out_by_hand():
    def move(reply, score):
        return Move(Tokens((9,), reply), "", True, [-1.0] * len(reply), score)

    # One episode of two turns, and one of a single token.
    episodes = [[move((5, 1), 1.0), move((1,), 3.0)], [move((1,), -1.0)]]
    batch = collate([m.tokens for e in episodes for m in e], packed=True, device=torch.device("cpu"))
    scripted = {
        "policy": Prediction(torch.tensor([-1.0, -1, -1, -1]), None),
        "reference": Prediction(torch.tensor([-2.0, -1, -3, 0]), None),
        "critic": Prediction(None, torch.tensor([0.5, 1, 2, 0])),
    }
    settings = PpoSettings(sources=["toy"], gae_lambda=0.5, prompts_per_rollout=2, minibatches=2)
    found = experience_of(
        lambda _, part: scripted[part], batch, episodes, baseline=1, kl_coefficient=0.1, settings=settings
    )
    # Rewards: −0.1, 1, 3 − 1 − 0.2 = 1.8;  −1 − 1 + 0.1 = −1.9.  Errors: 0.4, 2, −0.2;  −1.9.
    assert found.kl.tolist() == [1, 0, 2, -1]
    assert found.advantages.tolist() == pytest.approx([1.35, 1.9, -0.2, -1.9])
    assert found.returns.tolist() == pytest.approx([1.85, 2.9, 1.8, -1.9])


def test_a_reply_with_no_end_is_penalised_and_the_sampled_ids_are_kept(renderer):
    model = tiny.model()
    model.lm_head.register_forward_hook(lambda *call: call[2].index_fill(-1, torch.tensor(1), 5.0))
    settings = PpoSettings(sources=["toy"], max_new_tokens=6, temperature=1, unfinished_penalty=2)
    starts = [(ReplyInput(), str(seed)) for seed in range(16)]
    moves = [move for (move,) in play(model, renderer, lambda said: [Response(0.5)] * 16, starts, settings)]
    assert {(move.finished, move.score) for move in moves} == {(True, 0.5), (False, -1.5)}
    assert all(move.finished == (move.tokens.reply[-1] == renderer.end_of_turn) for move in moves)
    retokenised = [renderer.tokenizer.encode(move.said.output, add_special_tokens=False) for move in moves]
    assert any(len(ids) > 6 for ids in retokenised)
    assert all(len(move.tokens.reply) <= 6 for move in moves)


def test_a_reply_that_reasons_is_penalised_and_no_environment_reads_its_reasoning():
    tokenizer, heard = tiny.tokenizer(), []
    tokenizer.add_tokens(["<think>"])
    model, likely = tiny.model(vocabulary=len(tokenizer)), torch.tensor([1, len(tokenizer) - 1])
    model.lm_head.register_forward_hook(lambda *call: call[2].index_fill(-1, likely, 30.0))
    settings = PpoSettings(sources=["toy"], max_new_tokens=30, temperature=1, unfinished_penalty=2)

    def environment(said):
        heard.extend(example.output for example in said)
        return [Response(0.5)] * len(said)

    starts = [(ReplyInput(), str(seed)) for seed in range(16)]
    episodes = play(model, Renderer(tokenizer, Prompting(), 2048), environment, starts, settings)
    assert {(len(move.tokens.reply) > 1, move.score) for (move,) in episodes} == {(False, 0.5), (True, -1.5)}
    assert set(heard) == {""}


def test_episodes_go_on_for_as_long_as_the_environment_answers(renderer):
    def countdown(said):
        left = [int(example.input.turns[-1].content) for example in said]
        return [Response(n, asked(n - 1) if n > 1 else None) for n in left]

    def asked(number):
        return ReplyInput(turns=[Turn(role="student", content=str(number))])

    settings = PpoSettings(sources=["toy"], max_new_tokens=3, unfinished_penalty=0)
    episodes = play(tiny.model(), renderer, countdown, [(asked(n), "seed") for n in (1, 3, 2)], settings)
    assert [[move.score for move in episode] for episode in episodes] == [[1], [3, 2, 1], [2, 1]]
    assert [move.tokens.prompt for move in episodes[1]] == [renderer.prompt(asked(n)) for n in (3, 2, 1)]
