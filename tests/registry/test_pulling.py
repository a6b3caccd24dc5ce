"""Over a folder and HTTP. tests/services/test_s3.py runs the tests that take `source` again."""

import shlex
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler
from types import SimpleNamespace

import pytest

from tests.loopback import Handler, http_server
from tests.registry.conftest import PROVENANCE, accept
from tutorloop.pipelines.models import prompting_of
from tutorloop.registry import Registry
from tutorloop.skills.prompts import Prompting

NAME = "导师"


class Files(Handler, SimpleHTTPRequestHandler):
    pass


@pytest.fixture(params=["folder", "http"])
def source(request, registry, tmp_path, monkeypatch):
    """Its `url` is read, its `registry` is written, and `put` replaces or removes one of its files."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def put(name, content):
        path = registry.root / name
        path.unlink() if content is None else path.write_bytes(content)

    with http_server(partial(Files, directory=registry.root)) as server:
        url = registry.location if request.param == "folder" else server.url
        yield SimpleNamespace(url=url, registry=registry, put=put)


def release(source, checkpoint, weight):
    version = source.registry.publish(NAME, checkpoint(weight), PROVENANCE, accept)
    return source.registry.promote(version.reference, by="test", force_reason="a test")


def pull(tutorloop, source, *options, wanted="production"):
    return tutorloop("models", "pull", f"{NAME}@{wanted}", "--from", source.url, *options)


def test_a_deployment_follows_promotions_and_rollbacks(source, checkpoint, tutorloop):
    for weight in (1, 2):
        published = release(source, checkpoint, weight)
        assert pull(tutorloop, source)[0] == 0
        assert Registry().production(NAME).manifest == published.manifest
    assert (pull(tutorloop, source, wanted="1")[0], Registry().index(NAME).production) == (0, 2)
    source.registry.rollback(NAME, by="test")
    pull(tutorloop, source)
    assert (Registry().index(NAME).production, Registry().index(NAME).withdrawn()) == (1, {2})
    source.registry.rollback(NAME, by="test")
    assert (pull(tutorloop, source)[0], Registry().production(NAME)) == (2, None)


@pytest.mark.parametrize("damage", ["changed", "cut", "longer", "missing", "manifest"])
def test_a_corrupt_or_half_copied_version_is_refused(source, checkpoint, tutorloop, damage):
    release(source, checkpoint, 1)
    pull(tutorloop, source)
    file = "manifest.json" if damage == "manifest" else "model.safetensors"
    whole = (release(source, checkpoint, 2).folder / file).read_bytes()
    damaged = {"changed": whole[:-1] + b"!", "cut": whole[:40], "missing": None}.get(damage, whole + b" ")
    source.put(f"{NAME}/2/{file}", damaged)
    code, _, err = pull(tutorloop, source)
    assert (code, f"2/{file}" in err, Registry().production(NAME).number) == (2, True, 1)
    assert sorted(path.name for path in (Registry().root / NAME).glob("[!.]*")) == ["1", "index.json"]
    source.put(f"{NAME}/2/{file}", whole)
    assert (pull(tutorloop, source)[0], Registry().production(NAME).number) == (0, 2)


def test_a_damaged_copy_is_fetched_again_and_a_registry_is_read_in_place(source, checkpoint, tutorloop):
    release(source, checkpoint, 1)
    pull(tutorloop, source)
    (Registry().root / NAME / "1/config.json").write_text("damaged")
    assert (pull(tutorloop, source)[0], Registry().production(NAME).number) == (0, 1)
    assert tutorloop("models", "show", f"{NAME}@production", "--registry", source.url)[0] == 0
    assert "no model is named" in tutorloop("models", "history", "other", "--registry", source.url)[2]


def test_pulling_never_overwrites_versions_that_were_made_here(source, checkpoint, tutorloop):
    release(source, checkpoint, 1)
    own = Registry().publish(NAME, checkpoint(9), PROVENANCE, accept)
    assert "pull into another folder" in pull(tutorloop, source)[2]
    assert Registry().resolve(f"{NAME}@1") == own


@pytest.mark.parametrize(("looks", "reloaded"), [(2, (1, 2, 2, 1)), (0, (1, 2, 1))])
def test_watching_reloads_for_each_version_and_again_after_a_failure(
    source, checkpoint, tutorloop, tmp_path, monkeypatch, looks, reloaded
):
    record = tmp_path / "it's a $record"
    program = (
        "import os, sys; e = os.environ; print(e['TUTORLOOP_MODEL'], os.path.isdir(e['TUTORLOOP_MODEL_DIR']),"
        " file=open(sys.argv[1], 'a'), flush=True); sys.exit(len(open(sys.argv[1]).readlines()) == 2)"
    )
    release(source, checkpoint, 1)
    events = [
        None,
        lambda: release(source, checkpoint, 2),
        *[None] * looks,
        lambda: source.registry.rollback(NAME, by="t"),
    ]

    def between_looks(seconds):
        if not events:
            raise KeyboardInterrupt
        if event := events.pop(0):
            event()

    monkeypatch.setattr("tutorloop.registry.watching.sleep", between_looks)
    _, _, err = pull(
        tutorloop, source, "--watch", "--reload", shlex.join([sys.executable, "-c", program, str(record)])
    )
    assert record.read_text().splitlines() == [f"{NAME}@{number} True" for number in reloaded]
    assert "the reload command failed" in err

    # With the source gone, what was pulled is loaded.
    gone = ["models", "pull", f"{NAME}@production", "--from", tmp_path / "gone", "--watch"]
    assert f"{NAME}@1" in tutorloop(*gone)[1]
    assert tutorloop(*gone, "--registry", tmp_path / "empty")[0] == 2


@pytest.mark.parametrize("source", ["http"], indirect=True)
def test_an_endpoints_model_is_looked_up_in_a_registry_that_has_no_list(source, checkpoint):
    release(source, checkpoint, 1)
    assert [Registry(source.url).holds(NAME, number) for number in (None, 1, 2)] == [True, True, False]
    for stranger in ("other@1", "org/../model@2024"):
        assert prompting_of(stranger, source.url) == Prompting()


@pytest.mark.parametrize("source", ["http"], indirect=True)
def test_http_is_read_only_and_an_address_holds_no_secret(source, checkpoint, tutorloop):
    release(source, checkpoint, 1)
    assert "read-only" in tutorloop("models", "rollback", NAME, "--registry", source.url)[2]
    for url in (
        source.url.replace("//", "//me:hidden@"),
        f"{source.url}/?key=hidden",
        "ftp://127.0.0.1/hidden",
    ):
        code, _, err = tutorloop("models", "list", "--registry", url)
        assert (code, "hidden" in err) == (2, False)
