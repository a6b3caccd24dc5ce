import pytest
import torch

from tests import tiny
from tutorloop.modeling.likelihood import log_probs
from tutorloop.modeling.packing import Tokens, collate
from tutorloop.modeling.sampling import SamplingRequest, sample

PROMPTS = [(5, 6, 7), (5, 6, 7), (9,), tuple(range(20, 40))]
STOPS = range(100)  # A tenth of the vocabulary, so that draws end at different times.


def draws(temperature=1.0):
    return [SamplingRequest(prompt, 12, temperature, seed) for seed, prompt in enumerate(PROMPTS * 2)]


@pytest.mark.parametrize("temperature", [0.3, 1.0, 1.7])
@pytest.mark.parametrize(("architecture", "options"), [("qwen3", {}), ("mistral", {"sliding_window": 4})])
def test_the_sampler_agrees_with_the_training_forward(temperature, architecture, options):
    model = tiny.model(architecture, **options)
    samples = sample(model, draws(temperature), STOPS)
    examples = [Tokens(prompt, tuple(s.ids)) for prompt, s in zip(PROMPTS * 2, samples, strict=True)]
    trained = log_probs(model, collate(examples, packed=not options, device=model.device), temperature)
    assert [p for s in samples for p in s.log_probs] == pytest.approx(trained.tolist(), abs=1e-4)


def test_a_draw_does_not_depend_on_its_batch():
    model = tiny.model()
    together, apart = ([s.ids for s in sample(model, draws(), STOPS, size)] for size in (8, 1))
    assert together == apart
    assert together[0] != together[1]


def test_a_draw_ends_with_its_stop_token_or_is_marked_unfinished():
    samples = sample(tiny.model(), draws(), STOPS)
    assert {drawn.finished for drawn in samples} == {True, False}
    for drawn in samples:
        assert [token in STOPS for token in drawn.ids] == [False] * (len(drawn.ids) - 1) + [drawn.finished]
        assert drawn.finished or len(drawn.ids) == 12


def test_the_whole_distribution_is_sampled_whatever_the_model_asks_for():
    model = tiny.model(vocabulary=64)
    model.generation_config.update(do_sample=True, top_k=2, min_new_tokens=5)
    drawn = [
        s.ids[0]
        for s in sample(model, [SamplingRequest((5, 6), 1, 0.7, seed) for seed in range(4000)], [], 4000)
    ]
    expected = (model(torch.tensor([[5, 6]])).logits[0, -1] / 0.7).softmax(-1)
    assert (torch.tensor(drawn).bincount(minlength=64) / 4000 - expected).abs().max() < 0.012


def test_temperature_zero_is_transformers_greedy_search():
    model = tiny.model()
    length = 150  # The cache outgrows its room twice.
    expected = model.generate(torch.tensor([PROMPTS[0]]), do_sample=False, max_new_tokens=length)[0, 3:]
    assert len(expected) == length
    assert (
        sample(model, [SamplingRequest(PROMPTS[0], length, 0, seed=0), *draws(0)], [1])[0].ids
        == expected.tolist()
    )
