import json
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import save_file

from tutorloop.cli.models import app
from tutorloop.records import UserError
from tutorloop.registry import Provenance, Registry


@pytest.fixture
def models(tmp_path, capsys):
    def run(*arguments):
        app([*arguments, "--registry", str(tmp_path / "registry")], result_action="return_value")
        return capsys.readouterr()

    return run


@pytest.fixture
def published(tmp_path):
    weights = tmp_path / "model.safetensors"
    save_file({"weight": np.zeros(2)}, weights)
    for recipe in ("first", "second"):
        provenance = Provenance(
            recipe=recipe,
            base_model="org/base",
            base_revision="abc123",
            stages={},
            sources=(),
            languages=("en",),
            metrics={},
            libraries={},
        )
        Registry(tmp_path / "registry").publish("tutor", [weights], provenance, lambda folder: None)


@pytest.mark.usefixtures("published")
def test_list_gives_each_version_with_its_aliases(models):
    lines = [line.split() for line in models("list").out.splitlines()]
    assert [(line[0], line[2:]) for line in lines] == [("tutor@1", []), ("tutor@2", ["candidate"])]
    rows = json.loads(models("list", "--json").out)
    assert [(row["reference"], row["aliases"]) for row in rows] == [
        ("tutor@1", []),
        ("tutor@2", ["candidate"]),
    ]


def test_an_empty_registry_lists_nothing_and_is_not_created(models, tmp_path):
    assert models("list").out == ""
    assert json.loads(models("list", "--json").out) == []
    assert not (tmp_path / "registry").exists()


@pytest.mark.usefixtures("published")
def test_show_prints_the_card_or_the_manifest(models, tmp_path):
    text = models("show", "tutor@candidate").out
    assert text.startswith("tutor@2 in ")
    assert "Recipe: second" in text
    shown = json.loads(models("show", "tutor@1", "--json").out)
    assert (shown["folder"], shown["provenance"]["recipe"]) == (str(tmp_path / "registry/tutor/1"), "first")


def test_a_mistake_travels_up_as_a_user_error(models):
    with pytest.raises(UserError, match="no model is named 'tutor'"):
        models("show", "tutor@candidate")


def test_the_commands_load_the_registry_only_when_they_run():
    code = "import sys, tutorloop.cli.models; assert not {'torch', 'tutorloop.registry'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
