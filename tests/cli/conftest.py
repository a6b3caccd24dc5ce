import gc
import shutil

import pytest

from tests.project import write_project
from tutorloop.cli import main


@pytest.fixture(scope="session")
def finished(tmp_path_factory, base):
    """A folder with a tiny recipe, its data, its finished run and its registry."""
    folder = tmp_path_factory.mktemp("finished")
    write_project(folder, base)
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
