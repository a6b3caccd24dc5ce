import gc
import shutil

import pytest
import yaml

from tutorloop.cli import main
from tutorloop.records.files import shipped


@pytest.fixture
def tutorloop(capfd):
    """Run a command in this process, and return its exit code, stdout and stderr."""

    def run(*arguments):
        capfd.readouterr()
        code = main([str(argument) for argument in arguments])
        return code, *capfd.readouterr()

    return run


@pytest.fixture(scope="session")
def finished(tmp_path_factory, base):
    """A folder with a tiny recipe, its data, its finished run and its registry."""
    folder = tmp_path_factory.mktemp("finished")
    shutil.copytree(shipped("examples"), folder / "data")
    recipe = {
        "name": "tiny",
        "model": str(base),
        "data_dir": "data",
        "data": {name: {"files": [f"{name}.jsonl"]} for name in ("logs", "cases", "rankings")},
        "registry": "registry",
        "sft": {
            "sources": {"logs": 1, "cases": 0.5},
            "lora": None,
            "learning_rate": 1e-2,
            "batch_size": 2,
            "checkpoint_every": 2,
        },
        "reward": {
            "sources": ["rankings"],
            "frozen": True,
            "folds": 2,
            "negatives": 1,
            "probes": {"on_failure": "warn", "dialogues": 4},
        },
        "ppo": {
            "sources": ["logs"],
            "rollouts": 4,
            "prompts_per_rollout": 2,
            "max_new_tokens": 8,
            "checkpoint_every": 1,
        },
        "evaluation": {"sources": ["logs"], "prompts": 7, "max_new_tokens": 8},
    }
    (folder / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    assert main(["run", str(folder / "recipe.yaml"), "--out", str(folder / "run")]) == 0
    gc.freeze()  # Or every stage's collection would walk all that the libraries have imported.
    return folder


@pytest.fixture
def project(finished, tmp_path, monkeypatch):
    """The working folder, with a copy of the recipe and data, and no run."""
    shutil.copytree(finished / "data", tmp_path / "data")
    shutil.copy(finished / "recipe.yaml", tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path
