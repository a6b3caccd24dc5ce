import errno
import json
import multiprocessing
import os
import pickle
import shutil
import signal
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
from pydantic import TypeAdapter, ValidationError

from tests.registry.conftest import PROVENANCE, accept
from tutorloop.records import UserError
from tutorloop.registry import ModelName, Registry


def leftovers(registry):
    return [path.name for path in (registry.root / "tutor").glob(".*") if path.name != ".lock"]


def test_versions_are_numbered_and_candidate_is_the_latest(registry, publish):
    first, second = publish(1), publish(2)
    assert (first.reference, second.reference) == ("tutor@1", "tutor@2")
    assert registry.resolve("tutor@1") == first
    assert registry.resolve("tutor@candidate") == second
    assert set(second.manifest.files) == {"README.md", "config.json", "model.safetensors"}
    assert list(registry.resolve("tutor@2").manifest.provenance.stages) == ["sft", "reward", "ppo"]


def test_the_root_is_the_argument_then_the_variable_then_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TUTORLOOP_REGISTRY", str(tmp_path / "set"))
    assert Registry(tmp_path / "given").root == tmp_path / "given"
    assert Registry().root == tmp_path / "set"
    monkeypatch.delenv("TUTORLOOP_REGISTRY")
    assert Registry().root == tmp_path / ".tutorloop/registry"


def test_a_copy_of_the_registry_resolves_elsewhere(registry, publish, tmp_path):
    publish()
    registry.root.rename(tmp_path / "moved")
    assert Registry(tmp_path / "moved").resolve("tutor@candidate").folder == tmp_path / "moved/tutor/1"


def test_the_check_sees_the_files_before_any_reader_can(registry, publish):
    seen = []
    publish(check=lambda folder: seen.append((sorted(p.name for p in folder.iterdir()), registry.indexes())))
    assert seen == [(["README.md", "config.json", "model.safetensors"], {})]


def test_a_failed_check_leaves_no_version_and_the_alias_where_it_was(registry, publish):
    def refuse(folder):
        raise OSError("does not load")

    publish(1)
    with pytest.raises(OSError, match="does not load"):
        publish(2, refuse)
    assert registry.resolve("tutor@candidate").number == 1
    assert leftovers(registry) == []
    assert publish(2).number == 2


def test_publishing_the_same_again_makes_the_existing_version_the_candidate(registry, publish):
    first = publish(1)
    publish(2)
    assert publish(1, check=pytest.fail) == first == registry.resolve("tutor@candidate")
    assert list(registry.indexes()["tutor"].versions) == [1, 2]


def test_the_same_files_with_another_provenance_are_a_new_version(registry, publish, checkpoint):
    publish()
    other = PROVENANCE.model_copy(update={"recipe": "other"})
    assert registry.publish("tutor", checkpoint(), other, accept).number == 2


def test_publishing_again_replaces_a_damaged_version(registry, publish):
    (publish().folder / "config.json").write_text("[]")
    assert publish().number == registry.resolve("tutor@candidate").number == 2


def test_a_lost_index_is_rebuilt_by_the_next_publisher(registry, publish):
    first = publish(1)
    (registry.root / "tutor/index.json").unlink()
    assert publish(2).number == 2
    assert registry.resolve("tutor@1") == first


def test_concurrent_publishers_get_distinct_numbers(registry, publish):
    with ThreadPoolExecutor(4) as pool:
        versions = list(pool.map(publish, range(4)))
    assert sorted(version.number for version in versions) == [1, 2, 3, 4]
    assert [registry.resolve(version.reference) for version in versions] == versions


def publish_until_killed(registry, files, step):
    """SIGKILL this process just before its `step`th change to the registry."""
    steps = count()

    def kill(event, arguments):
        changes = event in ("os.rename", "os.mkdir", "shutil.rmtree") or (
            event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        )
        if changes and str(arguments[0]).startswith(str(registry.root)) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(kill)
    registry.publish("tutor", files, PROVENANCE, accept)


def test_a_kill_at_any_step_shows_no_half_version_and_resumes_without_a_duplicate(tmp_path, checkpoint):
    seen = set()
    for step in count():
        registry = Registry(tmp_path / f"registry-{step}")
        registry.publish("tutor", checkpoint(1), PROVENANCE, accept)
        publisher = multiprocessing.get_context("fork").Process(
            target=publish_until_killed, args=(registry, checkpoint(2), step)
        )
        publisher.start()
        publisher.join()
        if publisher.exitcode == 0:
            break
        assert publisher.exitcode == -signal.SIGKILL
        candidate = registry.resolve("tutor@candidate").number
        assert max(registry.indexes()["tutor"].versions) == candidate
        seen.add((candidate, (registry.root / "tutor/2").exists()))

        assert registry.publish("tutor", checkpoint(2), PROVENANCE, accept).number == 2
        assert registry.resolve("tutor@candidate").number == 2
        assert leftovers(registry) == []
    assert seen == {(1, False), (1, True), (2, True)}  # Before the rename, before the index, and after both.


def test_too_little_space_is_found_before_copying(registry, publish, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10))
    monkeypatch.setattr(shutil, "copyfile", pytest.fail)
    with pytest.raises(UserError, match="free some space"):
        publish()


def test_a_disk_that_fills_is_a_resumable_error(registry, publish, monkeypatch):
    def full(source, target):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfile", full)
        with pytest.raises(UserError, match="No space left"):
            publish()
    assert leftovers(registry) == []
    assert publish().number == 1


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("pytorch_model.bin", b"anything", "only safetensors"),
        ("innocent.json", pickle.dumps({"weight": 1}), "only safetensors"),
        ("innocent.dat", zipfile.stringFileHeader, "only safetensors"),
        ("renamed.safetensors", pickle.dumps({"weight": 1}), "not a whole safetensors file"),
        ("README.md", b"", "writes a file of this name itself"),
        ("config.json", b"{}", "two files have this name"),
        ("absent.json", None, "no such file"),
    ],
)
def test_an_unfit_file_is_refused_by_name(registry, checkpoint, tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=f"{name}: .*{message}"):
        registry.publish("tutor", [*checkpoint(), tmp_path / name], PROVENANCE, accept)
    assert not registry.root.exists()


def test_missing_or_truncated_weights_are_refused(registry, checkpoint):
    config, weights = checkpoint()
    with pytest.raises(UserError, match="no weights"):
        registry.publish("tutor", [config], PROVENANCE, accept)
    weights.write_bytes(weights.read_bytes()[:-1])
    with pytest.raises(UserError, match="not a whole safetensors file"):
        registry.publish("tutor", [config, weights], PROVENANCE, accept)


@pytest.mark.parametrize(
    "name", ["", "..", "../up", "/abs", "a/b", "a\\b", ".hidden", "a@b", "a\n", "x" * 81]
)
def test_a_name_that_could_leave_the_folder_is_refused(registry, checkpoint, name):
    with pytest.raises(ValidationError):
        TypeAdapter(ModelName).validate_python(name)
    with pytest.raises(UserError, match="a name has"):
        registry.publish(name, checkpoint(), PROVENANCE, accept)


def test_a_name_may_be_chinese(registry, checkpoint):
    registry.publish("数学-1.5b", checkpoint(), PROVENANCE, accept)
    assert registry.resolve("数学-1.5b@candidate").reference == "数学-1.5b@1"


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("tutr@1", "the names here are: tutor"),
        ("tutor@production", "use one of candidate, 1"),
        ("tutor@2", "use one of candidate, 1"),
        ("tutor@../tutor/1", "use one of candidate, 1"),
        ("tutor", "tutor@candidate"),
    ],
)
def test_an_unknown_reference_lists_the_choices(registry, publish, reference, message):
    publish()
    with pytest.raises(UserError, match=message):
        registry.resolve(reference)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("config.json", lambda path: path.write_text("[]"), "corrupt"),
        ("model.safetensors", Path.unlink, "missing"),
        ("adapter_config.json", Path.touch, "not published with the version"),
        ("manifest.json", lambda path: path.write_text("{"), "corrupt"),
        ("manifest.json", lambda path: path.write_text(path.read_text().replace("0.4", "0.9")), "corrupt"),
        ("../index.json", lambda path: path.write_bytes(b"\xff"), "corrupt"),
    ],
)
def test_a_damaged_version_is_refused_with_the_file(registry, publish, name, damage, message):
    damage(publish().folder / name)
    with pytest.raises(UserError, match=f"{Path(name).name}: .*{message}"):
        registry.resolve("tutor@candidate")


def test_a_newer_manifest_asks_for_an_upgrade_and_older_versions_still_resolve(registry, publish):
    publish(1)
    path = publish(2).folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"schema_version": 2, "signature": ""}))
    with pytest.raises(UserError, match="upgrade tutorloop"):
        registry.resolve("tutor@2")
    assert registry.resolve("tutor@1").number == 1
