import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer

from tests import tiny
from tests.training.toys import GOOD, interrupt, log, rows
from tutorloop.modeling.local import LocalClient
from tutorloop.modeling.rendering import Renderer
from tutorloop.records import ReplyInput, UserError
from tutorloop.skills.skill import reply
from tutorloop.training.settings import SftSettings
from tutorloop.training.sft import train_sft
from tutorloop.training.sft_data import sft_data
from tutorloop.training.weights import save_policy


def train(base, sources, job, **options):
    settings = SftSettings(**{"sources": dict.fromkeys(sources, 1)} | options)
    renderer = Renderer.load(base)
    trained = train_sft(base, renderer, sft_data(sources, settings, renderer, 0), settings, job)
    save_policy(base, settings.lora, trained.weights, renderer, job.scratch / "out")
    return job.scratch / "out"


def test_sft_learns_to_give_the_teachers_reply_and_to_stop(base, job):
    logs = {"logs": [log(n, GOOD[0]) for n in range(8)]}
    out = train(base, logs, job(), lora=None, learning_rate=1e-2, epochs=8, batch_size=1)
    asked = ReplyInput(turns=log(99).turns[:1])
    client = LocalClient(out)
    assert reply(client, asked, temperature=0) == GOOD[0]

    tokenizer = AutoTokenizer.from_pretrained(out)
    prompt = tokenizer.apply_chat_template(
        client.prompting.render(asked), add_generation_prompt=True, return_tensors="pt"
    )
    said = AutoModelForCausalLM.from_pretrained(out).generate(**prompt, max_new_tokens=40)
    assert tokenizer.decode(said[0, prompt["input_ids"].shape[1] :]) == GOOD[0] + tiny.END


@pytest.mark.parametrize(("architecture", "options"), [("qwen3", {}), ("mistral", {"sliding_window": 16})])
def test_the_loss_is_the_weighted_mean_over_the_tutors_tokens_alone(tmp_path, job, architecture, options):
    base = tiny.save(tmp_path / "base", architecture, **options)
    sources = {"logs": [log(1, *GOOD)], "cases": [log(2, "Why?")]}
    weights = {"logs": 1, "cases": 3}
    settings = SftSettings(sources=weights)
    renderer = Renderer.load(base)
    data = sft_data(sources, settings, renderer, 0)
    train_sft(base, renderer, data, settings, job())

    model = AutoModelForCausalLM.from_pretrained(base)
    total = count = 0
    for shown in data.demonstrations:
        for tokens in shown.examples:
            labels = torch.tensor([[-100] * len(tokens.prompt) + list(tokens.reply)])
            weight = shown.weight * len(tokens.reply)
            total += weight * model(torch.tensor([tokens.ids]), labels=labels).loss.item()
            count += weight
    assert sorted(shown.weight for shown in data.demonstrations) == [1, 3]
    assert rows(job())[0]["loss"] == pytest.approx(total / count, rel=1e-5)


@pytest.mark.parametrize("after", [3, 7], ids=["within an epoch", "between epochs"])
def test_a_resumed_run_matches_an_unbroken_one(base, job, after):
    def run(own):
        logs = {"logs": [log(n) for n in range(5)]}
        return train(base, logs, own, epochs=3, batch_size=2, checkpoint_every=2, learning_rate=1e-2)

    unbroken = load_file(run(job()) / "model.safetensors")
    resuming = interrupt(run, job, after)
    steps = []
    resumed = run(job("broken", listener=lambda row: steps.append(row["step"])))
    assert steps == list(range(after, 10))
    torch.testing.assert_close(load_file(resumed / "model.safetensors"), unbroken, atol=0, rtol=0)
    assert rows(resuming) == rows(job())
    assert rows(resuming)[-1]["loss"] < rows(resuming)[0]["loss"] - 0.2


def test_a_checkpoint_cut_off_in_mid_write_is_passed_over_and_old_ones_are_pruned(base, job):
    def run(own):
        return train(base, {"logs": [log(n) for n in range(6)]}, own, batch_size=1, checkpoint_every=2)

    resuming = interrupt(run, job, after=5)
    assert [path.name for path in resuming.scratch.glob("checkpoint-*")] == ["checkpoint-4"]
    (resuming.scratch / "checkpoint-6").mkdir()
    (resuming.scratch / "checkpoint-6" / "trained.safetensors").write_bytes(b"half")
    run(resuming)
    assert [row["step"] for row in rows(resuming)] == [1, 2, 3, 4, 5, 6]


def test_a_run_that_diverges_stops_with_the_mend(base, job):
    with pytest.raises(UserError, match="lower learning_rate"):
        train(base, {"logs": [log(n) for n in range(6)]}, job(), batch_size=1, learning_rate=1e30)
