"""The registry in a folder: publishing a version, and finding one by number or alias."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from tutorloop.records import UserError
from tutorloop.records.errors import located
from tutorloop.records.files import file_hash, write_text
from tutorloop.records.progress import say
from tutorloop.registry.card import model_card
from tutorloop.registry.layout import (
    CARD,
    INDEX,
    MANIFEST,
    Entry,
    Index,
    Manifest,
    ModelName,
    Provenance,
    StoredFile,
    Version,
    read_stored,
    verified,
)
from tutorloop.registry.staging import copy_into, flush, require_publishable

CANDIDATE = "candidate"
_STAGING = ".staging"


class Registry:
    """Writers take one lock per name. Readers take none, and need no write access."""

    def __init__(self, root: Path | None = None) -> None:
        chosen = root or Path(os.environ.get("TUTORLOOP_REGISTRY") or "~/.tutorloop/registry")
        self.root = chosen.expanduser().absolute()

    def publish(
        self, name: str, files: Sequence[Path], provenance: Provenance, check: Callable[[Path], None]
    ) -> Version:
        """Make the files the next version of `name`, and point `candidate` at it.

        `check` is given the staged folder to load, and must not change it. If it raises, nothing is
        published. Where an intact version has these files and this provenance, that one is returned.
        """
        home = self._home(name)
        with _disk_errors(home):
            require_publishable(files)
            content = {path.name: StoredFile.of(path) for path in files}
        with _sole_writer(home) as staging:
            with _disk_errors(home):
                index = _recovered(home)
                if same := _identical(home, index, content, provenance):
                    return _as_candidate(same, index)
                copy_into(staging, files)
                write_text(staging / CARD, model_card(name, provenance))
            check(staging)
            with _disk_errors(home):
                manifest = Manifest(
                    name=name,
                    number=max([0, *index.versions, *_numbered(home)]) + 1,
                    time=datetime.now(UTC).replace(microsecond=0),
                    files={path.name: StoredFile.of(path) for path in sorted(staging.iterdir())},
                    provenance=provenance,
                )
                write_text(staging / MANIFEST, manifest.model_dump_json(indent=2) + "\n")
                flush(staging)
                folder = staging.rename(home / str(manifest.number))
                flush(home)
                return _as_candidate(Version(folder, manifest), index)

    def require_writable(self, name: str) -> None:
        """Fail now, and not after hours of training. Nothing is written."""
        home = self._home(name)
        with _disk_errors(home):
            nearest = next(path for path in (home, *home.parents) if path.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
            raise UserError(f"{nearest} is not a folder that you can write; choose another registry")

    def resolve(self, reference: str) -> Version:
        """The version that `NAME@ALIAS` or `NAME@3` means, with every file checked against its hash."""
        name, _, wanted = reference.partition("@")
        if not wanted:
            raise UserError(f"{reference}: give an alias or a number, as in {name}@{CANDIDATE} or {name}@1")
        home = self._home(name)
        with _disk_errors(home):
            if not (home / INDEX).is_file():
                known = ", ".join(self._names()) or "none"
                raise UserError(f"{self.root}: no model is named {name!r}; the names here are: {known}")
            index = read_stored(Index, home / INDEX)
            choices = index.aliases | {str(number): number for number in index.versions}
            if (number := choices.get(wanted)) is None or number not in index.versions:
                raise UserError(f"{name} has no version or alias {wanted!r}; use one of {', '.join(choices)}")
            return verified(home / str(number), index.versions[number])

    def indexes(self) -> dict[str, Index]:
        """Every name's versions and aliases. No hash is checked."""
        with _disk_errors(self.root):
            return {name: read_stored(Index, self.root / name / INDEX) for name in self._names()}

    def _names(self) -> list[str]:
        return sorted(path.parent.name for path in self.root.glob(f"*/{INDEX}"))

    def _home(self, name: str) -> Path:
        with located(repr(name)):
            return self.root / TypeAdapter[str](ModelName).validate_python(name)


@contextmanager
def _disk_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(
            f"{error.filename or folder}: {error.strerror or error}; check the registry's path, "
            "permissions and free space, then run the same command again"
        ) from error


@contextmanager
def _sole_writer(home: Path) -> Iterator[Path]:
    """Hold the name's lock, and yield the path for its staging folder."""
    lock = FileLock(home / ".lock")
    with _disk_errors(home):
        home.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            say(f"Waiting for another run to finish publishing {home.name}")
            lock.acquire()
    try:
        # The lock ends with its process, so what lies here was left by a publisher that was killed.
        shutil.rmtree(home / _STAGING, ignore_errors=True)
        for partial in home.glob(f".{INDEX}.*"):
            partial.unlink()
        yield home / _STAGING
    finally:
        shutil.rmtree(home / _STAGING, ignore_errors=True)
        lock.release()


def _numbered(home: Path) -> list[int]:
    return [int(path.name) for path in home.iterdir() if path.name.isascii() and path.name.isdecimal()]


def _recovered(home: Path) -> Index:
    """The index, with any whole version whose publisher was killed just before listing it."""
    index = read_stored(Index, home / INDEX) if (home / INDEX).exists() else Index(versions={}, aliases={})
    for number in set(_numbered(home)) - set(index.versions):
        folder = home / str(number)
        with suppress(UserError):
            manifest = read_stored(Manifest, folder / MANIFEST)
            if (manifest.name, manifest.number) == (home.name, number):
                entry = _entry(Version(folder, manifest))
                verified(folder, entry)
                index.versions[number] = entry
    return index


def _identical(
    home: Path, index: Index, content: dict[str, StoredFile], provenance: Provenance
) -> Version | None:
    for number, entry in sorted(index.versions.items(), reverse=True):
        with suppress(UserError):  # A damaged version is no match, so publishing again replaces it.
            manifest = read_stored(Manifest, home / str(number) / MANIFEST)
            files = {name: stored for name, stored in manifest.files.items() if name != CARD}
            if files == content and manifest.provenance == provenance:
                return verified(home / str(number), entry)
    return None


def _entry(version: Version) -> Entry:
    return Entry(time=version.manifest.time, manifest_sha256=file_hash(version.folder / MANIFEST))


def _as_candidate(version: Version, index: Index) -> Version:
    """List the version and move the alias, in one rename."""
    home = version.folder.parent
    versions = index.versions | {version.number: _entry(version)}
    updated = Index(
        versions=dict(sorted(versions.items())), aliases=index.aliases | {CANDIDATE: version.number}
    )
    write_text(home / INDEX, updated.model_dump_json(indent=2) + "\n")
    flush(home)
    return version
