import json
import subprocess
import sys
from unittest.mock import Mock

import numpy as np
import pytest
from safetensors.numpy import save_file

from tutorloop.cli.models import app
from tutorloop.records import UserError
from tutorloop.registry import GateResult, Provenance, Registry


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
    models("promote", "tutor@2", "--force", "--reason", "a trial", "--by", "test")
    text = models("show", "tutor@2").out
    assert ("Aliases: candidate, production" in text, "forced, by test (a trial)" in text) == (True, True)
    shown = json.loads(models("show", "tutor@1", "--json").out)
    assert (shown["folder"], shown["provenance"]["recipe"]) == (str(tmp_path / "registry/tutor/1"), "first")


@pytest.fixture
def passed(published, tmp_path, monkeypatch):
    monkeypatch.setenv("LOGNAME", "login")
    registry = Registry(tmp_path / "registry")
    result = GateResult(outcome="pass", compared_with=None, reasons=("wins 70%",))
    registry.record_verdict(registry.resolve("tutor@1"), result)


@pytest.mark.usefixtures("passed")
def test_list_and_show_display_the_verdict(models):
    assert models("list").out.splitlines()[0].endswith("pass against the base model")
    assert "Verdict: pass against the base model\n  - wins 70%\n" in models("show", "tutor@1").out
    assert "Verdict: none recorded" in models("show", "tutor@2").out
    verdict = {"outcome": "pass", "compared_with": None, "reasons": ["wins 70%"], "void": False}
    assert [row["verdict"] for row in json.loads(models("list", "--json").out)] == [verdict, None]
    assert json.loads(models("show", "tutor@1", "--json").out)["verdict"] == verdict


@pytest.mark.usefixtures("passed")
def test_history_gives_each_move_with_who_and_why(models):
    assert models("history", "tutor").out == ""
    assert models("promote", "tutor@1").out == "tutor@1 is production\n"
    models("promote", "tutor@candidate", "--force", "--reason", "课堂\n试用", "--by", "operator")
    assert models("rollback", "tutor", "--reason", "too curt").out == "tutor@1 is production\n"
    assert [" ".join(line.split()[1:]) for line in models("history", "tutor").out.splitlines()] == [
        "none -> 1 passed login",
        "1 -> 2 forced operator 课堂 试用",
        "2 -> 1 rollback login too curt",
    ]
    last = json.loads(models("history", "tutor", "--json").out)[-1]
    assert last.pop("time")
    assert last == {"from": 2, "to": 1, "who": "login", "kind": "rollback", "reason": "too curt"}


@pytest.mark.usefixtures("passed")
def test_a_pass_that_was_rolled_back_is_shown_as_void(models):
    models("promote", "tutor@1")
    assert models("rollback", "tutor").out == "tutor has no production\n"
    assert "voided by a rollback" in models("list").out
    assert json.loads(models("show", "tutor@1", "--json").out)["verdict"]["void"]


@pytest.mark.usefixtures("passed")
@pytest.mark.parametrize(
    ("options", "mend"),
    [
        (["--force"], "--reason TEXT"),
        (["--force", "--reason", " "], "--reason TEXT"),
        (["--reason", "trial"], "add --force"),
        (["--by", " "], "--by NAME"),
    ],
)
def test_a_promotion_with_half_its_record_is_refused(models, options, mend):
    with pytest.raises(UserError, match=mend):
        models("promote", "tutor@1", *options)
    assert json.loads(models("history", "tutor", "--json").out) == []


@pytest.mark.usefixtures("passed")
def test_a_user_with_no_login_name_is_asked_for_one(models, monkeypatch):
    monkeypatch.setattr("tutorloop.cli.models.getuser", Mock(side_effect=KeyError))
    with pytest.raises(UserError, match="--by NAME"):
        models("promote", "tutor@1")
    models("promote", "tutor@1", "--by", "operator")


def test_a_mistake_travels_up_as_a_user_error(models):
    with pytest.raises(UserError, match="no model is named 'tutor'"):
        models("show", "tutor@candidate")


def test_the_commands_load_the_registry_only_when_they_run():
    code = "import sys, tutorloop.cli.models; assert not {'torch', 'tutorloop.registry'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
