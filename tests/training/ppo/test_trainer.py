from statistics import fmean

import pytest
import torch

from tests import tiny
from tests.training.toys import interrupt, log, rows
from tutorloop.modeling.likelihood import log_probs
from tutorloop.modeling.loading import load_model
from tutorloop.modeling.packing import Tokens, collate
from tutorloop.modeling.rendering import Renderer
from tutorloop.records import ReplyInput, Turn
from tutorloop.training.ppo.episodes import Response
from tutorloop.training.ppo.trainer import PpoTrainer
from tutorloop.training.settings import PpoSettings
from tutorloop.training.weights import save_policy

PROMPTS = [ReplyInput(turns=log(10**n).turns[:1]) for n in range(5)]
LAYOUTS = {
    "LoRA, separate critic": {},
    "LoRA, shared critic": {"critic": "shared"},
    "every weight, separate critic": {"lora": None},
    "every weight, shared critic": {"lora": None, "critic": "shared"},
}
layouts = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)


def spaces(said):
    """A toy reward: many short words."""
    return [Response(example.output.count(" ")) for example in said]


def two_turns(said):
    """The same, with a second turn after some first ones."""
    responses = []
    for example, response in zip(said, spaces(said), strict=True):
        turns = (*example.input.turns, Turn(role="tutor", content=f"<{example.output}>"))
        again = len(turns) == 2 and len(example.output) % 2
        responses.append(Response(response.score, ReplyInput(turns=turns) if again else None))
    return responses


def train(base, job, environment=spaces, **options):
    defaults = {
        "sources": ["toy"],
        "rollouts": 2,
        "prompts_per_rollout": 2,
        "samples_per_prompt": 4,
        "max_new_tokens": 6,
        "learning_rate": 3e-3,
        "critic_learning_rate": 3e-3,
    }
    trainer = PpoTrainer(
        base, Renderer.load(base), PROMPTS, environment, PpoSettings(**defaults | options), job
    )
    trainer.trained = trainer.fit()
    return trainer


def of_rollouts(job, key):
    return [row[key] for row in rows(job) if "score" in row]


def same_updates(first, second):
    for ours, theirs in zip(rows(first), rows(second), strict=True):
        assert ours == pytest.approx(theirs, abs=2e-4, rel=2e-4)


@layouts
def test_ppo_raises_the_reward(tmp_path, job, layout):
    base = tiny.save(tmp_path / "base")
    model = load_model(base)
    model.lm_head.weight.data *= 5  # LoRA leaves the head alone, and a flat one can prefer no token.
    model.save_pretrained(base)
    train(base, job(), rollouts=16, samples_per_prompt=16, **layout)
    scores = of_rollouts(job(), "score")
    assert fmean(scores[-3:]) > fmean(scores[:3]) + 1


def test_the_critic_learns_the_return(base, job):
    options = {"centre_scores": False, "unfinished_penalty": 0, "learning_rate": 1e-9, "gae_lambda": 1}
    train(base, job(), lambda said: [Response(1.0)] * len(said), rollouts=10, **options)
    losses = of_rollouts(job(), "value_loss")
    assert losses[0] == pytest.approx(0.5)
    assert losses[-1] < 0.05


def test_the_kl_penalty_holds_the_policy_near_sft(base, job):
    for name, coefficient in (("free", 0), ("held", 3)):
        kl = {"coefficient": coefficient, "target": None}
        train(base, job(name), rollouts=10, samples_per_prompt=16, learning_rate=1e-2, kl=kl)
    assert fmean(of_rollouts(job("held"), "kl")[-3:]) < fmean(of_rollouts(job("free"), "kl")[-3:]) / 2


@layouts
def test_the_first_ratio_is_one_and_the_reference_stays_sft(base, job, layout):
    trainer = train(base, job(), two_turns, temperature=0.6, **layout)
    assert max(of_rollouts(job(), "ratio_change")) < 1e-6
    assert max(of_rollouts(job(), "sampler_gap")) < 1e-4
    assert of_rollouts(job(), "kl")[0] == pytest.approx(0, abs=1e-6)
    assert rows(job())[1]["ratio_change"] > 1e-3

    batch = collate([Tokens((5, 6), (7, 8, 1))], packed=True, device=trainer.args.device)
    sft = log_probs(load_model(base), batch, 0.6)
    policy = trainer.parts(batch, "policy").log_probs
    torch.testing.assert_close(trainer.parts(batch, "reference").log_probs, sft)
    assert not torch.allclose(policy, sft, atol=1e-3)
    save_policy(
        base, trainer.settings.lora, trainer.trained.of("policy"), trainer.renderer, job().scratch / "out"
    )
    saved = log_probs(load_model(job().scratch / "out"), batch, 0.6)
    torch.testing.assert_close(saved, policy, atol=1e-4, rtol=0)


@layouts
def test_the_update_does_not_depend_on_the_micro_batch_split_or_on_checkpointing(base, job, layout):
    train(base, job("whole"), two_turns, **layout)
    train(base, job("split"), two_turns, samples_per_pass=3, **layout)
    assert train(
        base, job("saved"), two_turns, activation_checkpointing=True, **layout
    ).args.activation_checkpointing
    same_updates(job("split"), job("whole"))
    same_updates(job("saved"), job("whole"))


@layouts
def test_a_resumed_run_matches_an_unbroken_one(base, job, layout):
    def run(own):
        options = {"rollouts": 4, "minibatches": 2, "checkpoint_every": 1, "kl": {"horizon": 8}}
        return train(base, own, two_turns, **options, **layout).parts.state_dict()

    resuming = interrupt(run, job, after=10)
    assert [path.name for path in resuming.scratch.glob("checkpoint-*")] == ["checkpoint-8"]
    torch.testing.assert_close(run(resuming), run(job()), atol=0, rtol=0)
    assert rows(resuming) == rows(job())
    assert len(set(of_rollouts(resuming, "kl_coefficient"))) == 4
