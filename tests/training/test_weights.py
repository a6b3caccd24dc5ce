import torch

from tests import tiny
from tutorloop.training.settings import Lora
from tutorloop.training.weights import adapted, merged


def test_a_change_too_small_for_bf16_survives_the_merge_on_average():
    lora, name = Lora(rank=1, alpha=1), "model.layers.0.mlp.up_proj.weight"
    shapes = {key: own for key, own in adapted(tiny.model(), lora).named_parameters() if own.requires_grad}
    start = tiny.model().bfloat16()
    start.get_parameter(name).data.fill_(1)
    found = merged(start, lora, {key: torch.full_like(own, 0.04) for key, own in shapes.items()})
    assert torch.tensor(1 + 0.04**2).bfloat16() == 1
    assert abs(found.get_parameter(name).float().mean().item() - 1 - 0.04**2) < 2e-4
