"""Finding a stage's work in other runs, and saying why it is not there."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pydantic import JsonValue

from tutorloop.pipelines.folder import MANIFEST_FILE, Manifest, RunFolder
from tutorloop.pipelines.recipe import STAGES
from tutorloop.pipelines.slurm.submission import Submission
from tutorloop.records import UserError

_LONGEST_VALUE = 40


def other_runs(paths: Sequence[Path]) -> list[RunFolder]:
    runs = [RunFolder(path.resolve()) for path in paths]
    for path, run in zip(paths, runs, strict=True):
        begun = any((path / stage / MANIFEST_FILE).is_file() or run.has_begun(stage) for stage in STAGES)
        if not (begun or Submission.load(path).jobs):
            raise UserError(f"--from {path}: no run is here; give the --out folder of `run` or `submit`")
    return runs


def manifests_in(runs: Sequence[RunFolder], stage: str) -> list[tuple[RunFolder, Manifest]]:
    """Of the runs that have finished a stage of this name."""
    return [(run, run.require(stage)) for run in runs if (run.path / stage / MANIFEST_FILE).is_file()]


def differences(
    theirs: Manifest, config: Mapping[str, JsonValue], seed: int, inputs: Mapping[str, str]
) -> list[str]:
    """The settings and inputs that give a stage another fingerprint than `theirs`."""
    there, here = (
        {"seed": s, **dict(flattened(c))} for s, c in ((theirs.seed, theirs.config), (seed, config))
    )
    settings = [
        f"{key} is {_shown(here, key)} here and {_shown(there, key)} there"
        for key in here | there
        if here.get(key) != there.get(key) or (key in here) != (key in there)
    ]
    return settings + [
        f"the result of {name} differs" if name in STAGES else f"the input {name} differs"
        for name in {**inputs, **theirs.inputs}
        if inputs.get(name) != theirs.inputs.get(name)
    ]


def flattened(config: Mapping[str, JsonValue], above: str = "") -> Iterator[tuple[str, JsonValue]]:
    """Each value under its dotted key. A list's entries with keys are numbered, as they are for `--set`."""
    for key, value in config.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{above}{key}.")
        elif isinstance(value, list) and any(isinstance(entry, dict) for entry in value):
            yield from flattened({str(place): entry for place, entry in enumerate(value)}, f"{above}{key}.")
        else:
            yield above + key, value


def _shown(settings: Mapping[str, JsonValue], key: str) -> str:
    text = json.dumps(settings[key], ensure_ascii=False) if key in settings else "not set"
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
