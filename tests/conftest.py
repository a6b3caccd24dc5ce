import gc
import os
import subprocess
import sys

import pytest
from hypothesis import settings

_USERS_ENVIRONMENT = dict(os.environ)

# Read when the libraries are imported, here and in child processes.
os.environ |= {
    "HF_HUB_OFFLINE": "1",
    "WANDB_MODE": "offline",
    "OMP_NUM_THREADS": "1",
    "no_proxy": "127.0.0.1," + os.environ.get("no_proxy", ""),
    # No server can live here. Only the `argilla` fixture names a home, and never the user's.
    "TUTORLOOP_ARGILLA": f"{os.devnull}/argilla",
}
for variable in ("ARGILLA_API_URL", "ARGILLA_API_KEY", "TUTORLOOP_CARE_ENCODER"):
    os.environ.pop(variable, None)

gc.set_threshold(50_000)  # As in the program.

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure():
    """Fetch the screen's encoder if this machine has never had it. Nothing else comes from the hub."""
    from huggingface_hub import try_to_load_from_cache

    from tutorloop.tutor.care.encoder import HUB_NAME

    if not all(try_to_load_from_cache(HUB_NAME, name) for name in ("model.safetensors", "tokenizer.json")):
        command = [sys.executable, "-m", "tutorloop", "care", "download"]
        subprocess.run(command, env=_USERS_ENVIRONMENT, check=True)


@pytest.fixture(autouse=True)
def _nothing_shared(tmp_path, monkeypatch):
    monkeypatch.setenv("TUTORLOOP_DATABASE", str(tmp_path / "tutor.db"))
    monkeypatch.setenv("TUTORLOOP_PSEUDONYM_KEY", "a key for the tests alone")
    monkeypatch.setenv("TUTORLOOP_TOKEN_KEY", "another key for the tests alone")
    monkeypatch.setenv("TUTORLOOP_ERASED", str(tmp_path / "erased.txt"))
    monkeypatch.delenv("TUTORLOOP_ALERT_WEBHOOK", raising=False)
    monkeypatch.setenv("TUTORLOOP_REGISTRY", str(tmp_path / "default-registry"))


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    """A tiny chat model's folder. It has dropout, which PPO must switch off."""
    from tests import tiny

    return tiny.save(tmp_path_factory.mktemp("base"), attention_dropout=0.1)


@pytest.fixture(scope="session")
def renderer(base):
    from tutorloop.modeling.rendering import Renderer

    return Renderer.load(base)


@pytest.fixture
def job(tmp_path):
    """Makes a Job with its own folder."""
    from tutorloop.training.tracking import Job

    def make(name="job", **options):
        (tmp_path / name).mkdir(exist_ok=True)
        return Job(name, tmp_path / name, tmp_path / name / "metrics.jsonl", seed=0, **options)

    return make


@pytest.fixture
def tutorloop(capfd):
    """Run a command in this process, and return its exit code, stdout and stderr."""
    from tutorloop.cli import main

    def run(*arguments):
        capfd.readouterr()
        code = main([str(argument) for argument in arguments])
        return code, *capfd.readouterr()

    return run


@pytest.fixture
def store():
    from tutorloop.tutor.store import Store

    with Store() as opened:
        yield opened
