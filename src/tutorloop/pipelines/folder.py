"""A run folder: one finished folder for each stage, and scratch space for the one in progress."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import Field, JsonValue, TypeAdapter
from rich.filesize import decimal

from tutorloop.records import Strict, UserError
from tutorloop.records.base import digest
from tutorloop.records.errors import located
from tutorloop.records.files import SHARED, file_hash, folder_hashes, private_folder, replacing, write_text
from tutorloop.records.progress import say
from tutorloop.records.room import lack_of_room
from tutorloop.records.speed import Speed

MANIFEST_FILE = "manifest.json"
METRICS_FILE = "metrics.jsonl"
REPORT_FILE = "report.html"

_MEASUREMENTS = ("assessment.json", "predictions.json")
_PINS_FILE = "aliases.json"
_PINS = TypeAdapter(dict[str, str])


class Manifest(Strict):
    schema_version: Literal[1] = 1
    stage: str
    fingerprint: str
    """Of the config, seed and inputs. While it holds, the stage is not run again."""
    config: dict[str, JsonValue]
    seed: int
    inputs: dict[str, str]
    outputs: dict[str, str]
    libraries: dict[str, str]
    counts: dict[str, int]
    metrics: dict[str, JsonValue]
    seconds: float
    """Since the stage last started or resumed."""
    subfolders: dict[str, str] = Field(default_factory=dict)
    """Hashes of the files below `outputs`, such as the adapter. No later stage reads them."""
    reused_from: str | None = None
    """The run that it was copied from."""
    speed: Speed | None = None
    """Of the first process, over the same time as `seconds`."""

    @property
    def files(self) -> dict[str, str]:
        return self.outputs | self.subfolders

    @property
    def result(self) -> str:
        """A digest of what later stages use. To measure a reward model again does not change it."""
        return digest({name: known for name, known in self.outputs.items() if name not in _MEASUREMENTS})


@dataclass(frozen=True)
class Workspace:
    out: Path
    """Becomes the stage's folder."""
    scratch: Path

    def outputs(self) -> dict[str, str]:
        """Hashes by name. An attempt that was killed may have left a manifest or a hidden partial file."""
        for path in (self.out / MANIFEST_FILE, *self.out.glob(".*")):
            path.unlink(missing_ok=True)
        return folder_hashes(self.out)

    def subfolders(self) -> dict[str, str]:
        paths = sorted(path for path in self.out.glob("*/**/*") if path.is_file())
        return {path.relative_to(self.out).as_posix(): file_hash(path) for path in paths}


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._work = path / ".work"
        self._writing = False

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system releases the lock when its process dies, however it dies."""
        lock = FileLock(self.path / ".lock")
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire(timeout=0)
        except Timeout as error:
            raise UserError(
                f"{self.path}: another run is writing here; wait for it, or choose another --out"
            ) from error
        except OSError as error:
            raise UserError(f"{self.path}: {error.strerror}; choose another --out") from error
        self._writing = True
        try:
            yield
        finally:
            self._writing = False
            lock.release()

    def pinned(self, reference: str, resolve: Callable[[], str]) -> str:
        """The version that an alias first meant here. The run itself moves aliases, and must still resume."""
        path = self.path / _PINS_FILE
        with located(path):
            pins = _PINS.validate_json(path.read_bytes()) if path.exists() else {}
        if reference not in pins:
            pins[reference] = resolve()
            if self._writing:
                write_text(path, _PINS.dump_json(pins, indent=2).decode(), SHARED)
        return pins[reference]

    def manifest(self, stage: str) -> Manifest | None:
        path = self.path / stage / MANIFEST_FILE
        if not path.parent.exists():
            return None
        if not path.is_file():
            raise UserError(
                f"{path.parent} was not written by a run, and would be replaced; choose another --out"
            )
        with located(path):
            return Manifest.model_validate_json(path.read_bytes())

    def has_begun(self, stage: str) -> bool:
        """Whether an attempt is under way, or was interrupted."""
        return (self._work / stage).exists()

    def scratch(self, stage: str, fingerprint: str) -> Path:
        return self._work / stage / fingerprint / "scratch"

    def ratings(self, stage: str) -> Path:
        """For judges' ratings. Like the scratch space, it lasts only while one attempt is being resumed."""
        return self._work / stage / "ratings"

    def require(self, stage: str) -> Manifest:
        manifest = self.manifest(stage)
        if manifest is None:
            raise UserError(f"{self.path / stage} is gone; run the same command again")
        return manifest

    def finished(self, stage: str, fingerprint: str) -> Manifest | None:
        manifest = self.manifest(stage)
        if manifest is None or manifest.fingerprint != fingerprint:
            return None
        for name, known in manifest.files.items():
            if not (path := self.path / stage / name).is_file() or file_hash(path) != known:
                say(f"{path} has changed since it was made, so {stage} is not finished")
                return None
        return manifest

    @contextmanager
    def working_on(self, stage: str, fingerprint: str, needed_bytes: int) -> Iterator[Workspace]:
        """What an interrupted attempt with the same fingerprint left is still there. Any other's is gone."""
        work = self._work / stage / fingerprint
        for stale in [] if work.exists() else list(work.parent.glob("*")):
            shutil.rmtree(stale)
        needed_bytes -= sum(path.stat().st_size for path in work.rglob("*") if path.is_file())
        free = shutil.disk_usage(self.path).free
        if free < needed_bytes:
            raise UserError(
                f"{self.path}: {stage} needs about {decimal(needed_bytes)} and {decimal(free)} is free; "
                f"free {decimal(needed_bytes - free)} more, then run the same command"
            )
        workspace = Workspace(work / "out", self.scratch(stage, fingerprint))
        try:
            workspace.out.mkdir(parents=True, exist_ok=True)
            private_folder(workspace.scratch)
            yield workspace
        except Exception as error:
            if not (fault := lack_of_room(error, stage, self.path)):
                raise
            raise UserError(f"{self.path}: {fault}, and the same command resumes") from error

    @contextmanager
    def copy_of(self, run: "RunFolder", manifest: Manifest, fingerprint: str) -> Iterator[Workspace]:
        """A workspace that gains all the files of a finished stage, with their modes, or none of them.

        They are copies, since a hard link would carry an edit or a change of mode into the other run.
        """
        source = run.path / manifest.stage
        listed = {
            name: p for p in source.rglob("*") if (name := str(p.relative_to(source))) in manifest.files
        }
        size = sum(path.stat().st_size for path in listed.values())
        with self.working_on(manifest.stage, fingerprint, size) as workspace:
            copy = Workspace(workspace.scratch / "copy", workspace.scratch)
            shutil.rmtree(copy.out, ignore_errors=True)
            copy.out.mkdir()
            for name, path in listed.items():
                with replacing(copy.out / name) as partial:
                    shutil.copy(path, partial)
            if copy.outputs() | copy.subfolders() != manifest.files:
                raise UserError(f"{source} changed while it was copied; run the same command again")
            shutil.rmtree(workspace.out)
            copy.out.rename(workspace.out)
            yield workspace

    def finish(self, workspace: Workspace, manifest: Manifest) -> None:
        """One rename makes the stage exist. An earlier result stays until the new one is whole."""
        write_text(workspace.out / MANIFEST_FILE, manifest.model_dump_json(indent=2), SHARED)
        folder = self.path / manifest.stage
        if folder.exists():
            replaced = workspace.scratch / "replaced"
            shutil.rmtree(replaced, ignore_errors=True)
            folder.rename(replaced)
        workspace.out.rename(folder)
        shutil.rmtree(self._work / manifest.stage)
