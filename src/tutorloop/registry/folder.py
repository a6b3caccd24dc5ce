"""The registry in a folder: publishing a version, promoting it, and finding it by number or alias."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter

from tutorloop.records import UserError
from tutorloop.records.errors import located
from tutorloop.records.files import file_hash, write_text
from tutorloop.registry import promotion
from tutorloop.registry.card import model_card
from tutorloop.registry.disk import disk_errors, sole_writer, write_index
from tutorloop.registry.layout import (
    CANDIDATE,
    CARD,
    INDEX,
    MANIFEST,
    Entry,
    GateResult,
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
        with disk_errors(home):
            require_publishable(files)
            content = {path.name: StoredFile.of(path) for path in files}
        with sole_writer(home) as staging:
            with disk_errors(home):
                index = _recovered(home)
                if same := _identical(home, index, content, provenance):
                    return _as_candidate(same, index)
                copy_into(staging, files)
                write_text(staging / CARD, model_card(name, provenance))
            check(staging)
            with disk_errors(home):
                manifest = Manifest(
                    name=name,
                    number=max([0, *index.versions, *_numbered(home)]) + 1,
                    time=_now(),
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
        with disk_errors(home):
            nearest = next(path for path in (home, *home.parents) if path.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
            raise UserError(f"{nearest} is not a folder that you can write; choose another registry")

    def resolve(self, reference: str) -> Version:
        """The version that `NAME@ALIAS` or `NAME@3` means, with every file checked against its hash."""
        name, wanted = _split(reference)
        index = self.index(name)
        return self._verified(name, index, _number(name, index, wanted))

    def production(self, name: str) -> Version | None:
        """What `production` points at, with its hashes checked. None also for a name not yet published."""
        if not self._exists(name):
            return None
        index = self.index(name)
        return None if index.production is None else self._verified(name, index, index.production)

    def record_verdict(self, version: Version, result: GateResult) -> None:
        """Replace the version's verdict. A pass that a rollback voided stays void."""
        with self._locked(version.name) as (home, index):
            if index.versions.get(version.number) != _entry(version):
                raise UserError(f"{version.folder} is not a version in {self.root}; publish it there first")
            if index.verdicts.get(version.number) != result:
                write_index(home, promotion.with_verdict(index, version.number, result))

    def promote(self, reference: str, *, by: str, force_reason: str | None = None) -> Version:
        """Point `production` at the version. That takes a pass against the present one, or a reason."""
        name, wanted = _split(reference)
        with self._locked(name) as (home, index):
            version = self._verified(name, index, _number(name, index, wanted))
            updated = promotion.promoted(
                index, name, version.number, by=by, force_reason=force_reason, time=_now()
            )
            if updated != index:
                write_index(home, updated)
            return version

    def rollback(self, name: str, *, by: str, reason: str | None = None) -> Version | None:
        """Undo the last promotion that still stands, and return what is `production` again, if anything."""
        with self._locked(name) as (home, index):
            updated = promotion.rolled_back(index, name, by=by, reason=reason, time=_now())
            # The version that is left is not checked: its damage may be the reason to leave it.
            restored = None if updated.production is None else self._verified(name, index, updated.production)
            write_index(home, updated)
            return restored

    def index(self, name: str) -> Index:
        """One name's versions, aliases, verdicts and history. No hash is checked."""
        with disk_errors(self.root):
            self._require_known(name)
            return read_stored(Index, self._home(name) / INDEX)

    def indexes(self) -> dict[str, Index]:
        """Every name's versions and aliases. No hash is checked."""
        with disk_errors(self.root):
            return {name: read_stored(Index, self.root / name / INDEX) for name in self._names()}

    @contextmanager
    def _locked(self, name: str) -> Iterator[tuple[Path, Index]]:
        """The name's folder, and an index that no one else can change until the block ends."""
        home = self._home(name)
        with disk_errors(home):
            self._require_known(name)  # Before the lock, which would make a folder for a misspelt name.
            with sole_writer(home):
                yield home, self.index(name)

    def _verified(self, name: str, index: Index, number: int) -> Version:
        home = self._home(name)
        if number not in index.versions:
            raise UserError(f"{home / INDEX}: version {number} is not listed; restore the file from a copy")
        with disk_errors(home):
            return verified(home / str(number), index.versions[number])

    def _exists(self, name: str) -> bool:
        with disk_errors(self.root):
            return (self._home(name) / INDEX).is_file()

    def _require_known(self, name: str) -> None:
        if not self._exists(name):
            known = ", ".join(self._names()) or "none"
            raise UserError(f"{self.root}: no model is named {name!r}; the names here are: {known}")

    def _names(self) -> list[str]:
        return sorted(path.parent.name for path in self.root.glob(f"*/{INDEX}"))

    def _home(self, name: str) -> Path:
        with located(repr(name)):
            return self.root / TypeAdapter[str](ModelName).validate_python(name)


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def _split(reference: str) -> tuple[str, str]:
    name, _, wanted = reference.partition("@")
    if not wanted:
        raise UserError(f"{reference}: give an alias or a number, as in {name}@{CANDIDATE} or {name}@1")
    return name, wanted


def _number(name: str, index: Index, wanted: str) -> int:
    choices = index.aliases | {str(number): number for number in index.versions}
    if wanted not in choices:
        raise UserError(f"{name} has no version or alias {wanted!r}; use one of {', '.join(choices)}")
    return choices[wanted]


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
    versions = dict(sorted((index.versions | {version.number: _entry(version)}).items()))
    aliases = index.aliases | {CANDIDATE: version.number}
    write_index(version.folder.parent, index.model_copy(update={"versions": versions, "aliases": aliases}))
    return version
