"""The registry on a real S3-compatible server."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from uuid import uuid4

import pytest
import s3fs

from tests.registry.conftest import PROVENANCE, accept, checkpoint  # noqa: F401
from tests.registry.test_pulling import (  # noqa: F401
    NAME,
    release,
    test_a_corrupt_or_half_copied_version_is_refused,
    test_a_damaged_copy_is_fetched_again_and_a_registry_is_read_in_place,
    test_a_deployment_follows_promotions_and_rollbacks,
    test_pulling_never_overwrites_versions_that_were_made_here,
    test_watching_reloads_for_each_version_and_again_after_a_failure,
)
from tests.services import programs
from tutorloop.registry import GateResult, Registry, StaleVerdictError


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        # With keys, an address and no metadata service, the client looks nowhere else.
        patch.setenv("AWS_ACCESS_KEY_ID", "tests")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "tests-secret")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        with programs.s3(tmp_path_factory.mktemp("s3")) as url:
            patch.setenv("AWS_ENDPOINT_URL", url)
            (files := s3fs.S3FileSystem(skip_instance_cache=True)).mkdir("models")
            yield files


@pytest.fixture
def source(bucket, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    url = f"s3://models/{uuid4().hex}"

    def put(name, content):
        bucket.rm_file(f"{url}/{name}") if content is None else bucket.pipe_file(f"{url}/{name}", content)

    return SimpleNamespace(url=url, registry=Registry(url), put=put)


def test_machines_that_publish_and_promote_at_once_lose_nothing(source, checkpoint, tmp_path, monkeypatch):  # noqa: F811
    machines = []
    for number in range(4):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / f"machine {number}"))
        machines.append((Registry(source.url), checkpoint(number)))

    def publish(machine):
        registry, files = machine
        version = registry.publish(NAME, files, PROVENANCE, accept)
        registry.record_verdict(version, GateResult(outcome="pass", compared_with=None, reasons=()))
        try:
            return registry.promote(version.reference, by="test")
        except StaleVerdictError:
            return None

    with ThreadPoolExecutor(4) as pool:
        (winner,) = filter(None, pool.map(publish, machines))
    index = source.registry.indexes()[NAME]
    assert (sorted(index.verdicts), index.production, len(index.history)) == ([1, 2, 3, 4], winner.number, 1)
    assert (
        len(
            {
                source.registry.resolve(f"{NAME}@{n}").manifest.files["model.safetensors"]
                for n in index.versions
            }
        )
        == 4
    )
    assert source.registry.publish(NAME, machines[0][1], PROVENANCE, accept).number in index.versions


def test_a_wrong_key_or_bucket_is_a_clear_error(source, checkpoint, tutorloop, monkeypatch):  # noqa: F811
    release(source, checkpoint, 1)
    source.registry.require_writable(NAME)
    assert tutorloop("models", "history", NAME, "--registry", "s3://lost/x")[0] == 2
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hidden")
    code, _, err = tutorloop("models", "pull", f"{NAME}@production", "--from", source.url)
    assert (code, "the credentials" in err, "hidden" in err) == (2, True, False)
