"""The GPU recipes' architectures and settings, at toy size. tests/services runs one under DeepSpeed."""

import json

import pytest
import yaml
from transformers import AutoConfig

from tests import tiny
from tests.project import sets, toy_gpu_recipe
from tutorloop.pipelines.recipe import load_recipe
from tutorloop.pipelines.slurm.profile import load_profile
from tutorloop.training.memory import Hardware, Pass, Shape, training_bytes
from tutorloop.training.zero_config import ZeroConfig

RECIPES = {
    "gpu-lora-en": "one-node",
    "gpu-lora-zh": "one-node",
    "gpu-full-en": "multi-node",
    "gpu-full-zh": "multi-node",
}


@pytest.mark.parametrize(("name", "profile"), RECIPES.items())
def test_a_dry_run_gives_each_stage_its_tokens_memory_and_script(name, profile, tmp_path, tutorloop):
    values = sets(*toy_gpu_recipe(name, tmp_path))
    code, out, err = tutorloop(
        "submit", name, "--out", tmp_path / "run", "--cluster", profile, "--dry-run", *values
    )
    assert code == 0, err
    plan = yaml.safe_load(out)
    assert list(plan["stages"]) == list(plan["scripts"])
    ppo = plan["stages"]["ppo"]
    assert (ppo["ranks"], ppo["zero"]) == ((4, 2) if "lora" in name else (16, 3))
    assert (ppo["tokens"] > 0, ppo["memory"]) == (True, "about 1.0 GB a GPU")
    assert not (tmp_path / "run").exists()


def test_every_stage_runs(tmp_path, tutorloop):
    values = sets(*toy_gpu_recipe("gpu-lora-en", tmp_path), "deepspeed=null")
    code, _, err = tutorloop("run", "gpu-lora-en", "--out", tmp_path / "run", *values)
    assert code == 0, err
    assert json.loads((tmp_path / "run/ppo/config.json").read_bytes())["model_type"] == "qwen3"
    assert (tmp_path / "run/gate/verdict.json").exists()


@pytest.mark.parametrize(("name", "profile"), RECIPES.items())
def test_by_the_estimate_ppo_on_8b_weights_fits_its_profile_and_needs_it(name, profile, tmp_path):
    AutoConfig.for_model("qwen3", **tiny.QWEN3_8B).save_pretrained(tmp_path)
    shape, recipe = Shape.of(tmp_path), load_recipe(name)
    assert round(shape.weights / 1e9, 1) == 8.2
    replies = recipe.ppo.samples_per_prompt * recipe.ppo.max_new_tokens
    largest = Pass(recipe.ppo.max_prompt_tokens + replies, replies)
    config, ranks = ZeroConfig.read(recipe.deepspeed), load_profile(profile).ranks
    assert 16e9 < training_bytes(shape, recipe.ppo, largest, config, Hardware(ranks, gpu=True)) < 70e9
    alone = training_bytes(shape, recipe.ppo, largest, None, Hardware(1, gpu=True))
    assert (alone > 80e9) == ("full" in name)
