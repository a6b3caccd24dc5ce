"""A registry's files in a folder. Writers take one lock per name. Readers take none."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from tutorloop.records import UserError
from tutorloop.registry.disk import disk_errors, flush, write_index, write_lock
from tutorloop.registry.layout import (
    INDEX,
    MANIFEST,
    Entry,
    Index,
    Manifest,
    Provenance,
    Version,
    numbers_among,
    read_stored,
    verified,
)
from tutorloop.registry.staging import content_of, identical, seal, stage


class FolderBackend:
    def __init__(self, root: Path) -> None:
        self.root = root

    def names(self) -> list[str]:
        with disk_errors(self.root):
            return sorted(path.parent.name for path in self.root.glob(f"*/{INDEX}"))

    def index(self, name: str) -> Index | None:
        path = self.root / name / INDEX
        with disk_errors(self.root):
            return read_stored(Index, path) if path.is_file() else None

    def manifest(self, name: str, number: int) -> Manifest:
        return read_stored(Manifest, self.root / name / str(number) / MANIFEST)

    def version(self, name: str, number: int, entry: Entry) -> Version:
        with disk_errors(self.root / name):
            return verified(self.root / name / str(number), entry)

    def update(self, name: str, change: Callable[[Index], Index]) -> Index:
        home = self.root / name
        with disk_errors(home), write_lock(home):
            index = self.index(name) or Index.empty()
            if (updated := change(index)) != index:
                write_index(home, updated)
            return updated

    def publish(
        self, name: str, files: Sequence[Path], provenance: Provenance, check: Callable[[Path], None]
    ) -> Version:
        home = self.root / name
        with disk_errors(home):
            content = content_of(files)
        with write_lock(home) as staging:
            with disk_errors(home):
                index = self._recovered(name)
            if not (version := identical(self, name, index, content, provenance)):
                stage(staging, name, files, provenance, check)
                with disk_errors(home):
                    number = max([0, *index.versions, *_numbered(home)]) + 1
                    manifest = seal(staging, name, number, provenance)
                    version = Version(staging.rename(home / str(number)), manifest)
                    flush(home)
            with disk_errors(home):
                write_index(home, index.with_candidate(version))
            return version

    def require_writable(self, name: str) -> None:
        home = self.root / name
        with disk_errors(home):
            nearest = next(path for path in (home, *home.parents) if path.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
            raise UserError(f"{nearest} is not a folder that you can write; choose another registry")

    def _recovered(self, name: str) -> Index:
        """The index, with any whole version whose publisher was killed just before listing it."""
        home, index = self.root / name, self.index(name) or Index.empty()
        for number in _numbered(home) - set(index.versions):
            with suppress(UserError):
                version = Version(home / str(number), self.manifest(name, number))
                if (version.name, version.number) == (name, number):
                    index.versions[number] = verified(version.folder, version.entry).entry
        return index


def _numbered(home: Path) -> set[int]:
    return numbers_among(path.name for path in home.iterdir())
