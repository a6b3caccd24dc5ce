import numpy as np
import pytest
from safetensors.numpy import save_file

from tutorloop.records import Source
from tutorloop.registry import Provenance, Registry

PROVENANCE = Provenance(
    recipe="quickstart",
    base_model="org/base",
    base_revision="abc123",
    stages={"sft": "11", "reward": "22", "ppo": "33"},
    sources=(Source(name="gsm8k", licence="MIT"),),
    languages=("en",),
    metrics={"reward": {"base": "0.1", "ppo": "0.4"}},
    libraries={"torch": "2.13.0"},
)


def accept(folder):
    pass


@pytest.fixture
def registry(tmp_path):
    return Registry(tmp_path / "registry")


@pytest.fixture
def checkpoint(tmp_path):
    def files(weight=0):
        folder = tmp_path / f"checkpoint-{weight}"
        folder.mkdir(exist_ok=True)
        save_file({"weight": np.full(4, weight, dtype=np.float32)}, folder / "model.safetensors")
        (folder / "config.json").write_text("{}")
        return [folder / "config.json", folder / "model.safetensors"]

    return files


@pytest.fixture
def publish(registry, checkpoint):
    return lambda weight=0, check=accept: registry.publish("tutor", checkpoint(weight), PROVENANCE, check)
