"""The samples are model-written, in the publishers' formats. None of their text is from a public set."""

import json
from pathlib import Path

import pytest

from tutorloop.importers import import_files


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).parent / "samples"


@pytest.fixture(scope="session")
def first_row(samples):
    """A fresh copy of a sample's first row."""

    def read(name):
        text = (samples / name).read_text(encoding="utf-8")
        return json.loads(text)[0] if name.endswith(".json") else json.loads(text.split("\n")[0])

    return read


@pytest.fixture(scope="session")
def import_rows(tmp_path_factory):
    """Write rows as a format's publisher does, and import them."""
    path = tmp_path_factory.mktemp("rows") / "rows"

    def run(format, *rows):
        in_an_array = format in ("bridge", "mrbench", "stepverify")
        path.write_text(json.dumps(rows) if in_an_array else "\n".join(map(json.dumps, rows)))
        return import_files([path], format)

    return run
