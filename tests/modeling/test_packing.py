import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests import tiny
from tutorloop.modeling.likelihood import log_probs
from tutorloop.modeling.packing import Tokens, can_pack, collate, micro_batches, packed_size

CPU = torch.device("cpu")
# Three token ids make shared prefixes, nested examples and exact copies common.
IDS = st.lists(st.integers(0, 2), min_size=1, max_size=6).map(tuple)
EXAMPLES = st.lists(st.builds(Tokens, IDS, IDS), min_size=1, max_size=6)
# Two turns of a dialogue, two candidates for its second turn, and a stranger. Id 1 is pad and EOS.
DIALOGUE = [
    Tokens((5, 6, 7, 8, 1, 9, 10), (11, 12, 1)),
    Tokens((5, 6, 7), (8, 1)),
    Tokens((5, 6, 7, 8, 1, 9, 10), (11, 13, 14, 1)),
    Tokens((20, 21), (22, 1)),
]


def alone(model, example):
    """The reply's log-probabilities from an ordinary forward pass."""
    ids = torch.tensor(example.ids)
    every = model(ids[None]).logits[0, :-1].log_softmax(-1).gather(1, ids[1:, None])[:, 0]
    return every[len(example.prompt) - 1 :]


@pytest.mark.parametrize("architecture", ["llama", "qwen3"])
@pytest.mark.parametrize(("packed", "checkpointing"), [(True, False), (True, True), (False, False)])
def test_rows_match_lone_examples_in_scores_and_gradients(architecture, packed, checkpointing):
    model = tiny.model(architecture).train()
    expected = torch.cat([alone(model, example) for example in DIALOGUE])
    expected_gradients = torch.autograd.grad(expected.sum(), list(model.parameters()))
    if checkpointing:
        model.activation_checkpointing_enable()
    found = log_probs(model, collate(DIALOGUE, packed=packed, device=CPU))
    found.sum().backward()
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close([w.grad for w in model.parameters()], expected_gradients, atol=1e-4, rtol=1e-4)


@given(EXAMPLES)
def test_each_reply_token_sees_its_own_example_and_nothing_else(examples):
    batch = collate(examples, packed=True, device=CPU)
    ids, positions, mask = (batch.inputs[name][0] for name in ("input_ids", "position_ids", "attention_mask"))
    prefixes = [e.ids[: len(e.prompt) + n] for e in examples for n in range(len(e.reply))]
    for prefix, predictor in zip(prefixes, batch.predictors, strict=True):
        assert tuple(ids[mask[0, predictor]].tolist()) == prefix
        assert positions[mask[0, predictor]].tolist() == list(range(len(prefix)))
    assert ids[batch.columns].tolist() == batch.targets.tolist()
    distinct = {e.ids[: n + 1] for e in examples for n in range(len(e.ids))}
    assert len(ids) == packed_size(examples) == len(distinct)


@given(EXAMPLES, st.booleans(), st.integers(1, 30))
def test_micro_batches_hold_every_example_once_within_the_limit(examples, packed, limit):
    groups = list(micro_batches(examples, packed=packed, max_tokens=limit))
    assert sorted(index for group in groups for index in group) == list(range(len(examples)))
    for group in groups:
        own = [examples[index] for index in group]
        assert len(own) == 1 or (packed_size(own) if packed else sum(len(e.ids) for e in own)) <= limit


@pytest.mark.parametrize(
    ("architecture", "options", "packs"),
    [
        ("llama", {}, True),
        ("qwen3", {}, True),
        ("mistral", {"sliding_window": 512}, False),
        ("gemma3_text", {}, False),
        ("roberta", {}, False),
    ],
)
def test_windows_and_encoders_get_plain_rows(architecture, options, packs):
    assert can_pack(tiny.model(architecture, **options)) is packs
