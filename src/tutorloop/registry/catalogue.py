"""The registry: publishing a version, promoting it, and finding it by number or alias."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from tutorloop.records import UserError
from tutorloop.records.base import digest, now
from tutorloop.records.errors import located
from tutorloop.registry import promotion
from tutorloop.registry.backend import StorageBackend
from tutorloop.registry.folder import FolderBackend
from tutorloop.registry.layout import (
    CANDIDATE,
    INDEX,
    GateResult,
    Index,
    Manifest,
    ModelName,
    Provenance,
    Version,
)
from tutorloop.registry.remote import RemoteBackend, is_url

Location = str | Path | None
"""A folder or a URL. None is $TUTORLOOP_REGISTRY, or else ~/.tutorloop/registry."""


class Registry:
    def __init__(self, location: Location = None) -> None:
        chosen = str(location or os.environ.get("TUTORLOOP_REGISTRY") or "~/.tutorloop/registry")
        self._backend: StorageBackend
        if is_url(chosen):
            self.location = chosen.rstrip("/")
            cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "tutorloop"
            self._backend = RemoteBackend(self.location, cache / "registries" / digest(self.location))
        else:
            self._backend = FolderBackend(Path(chosen).expanduser().absolute())
            self.location = str(self._backend.root)
        self.root = self._backend.root

    def publish(
        self, name: str, files: Sequence[Path], provenance: Provenance, check: Callable[[Path], None]
    ) -> Version:
        """Make the files the next version of `name`, and point `candidate` at it.

        `check` is given the staged folder to load, and must not change it. If it raises, nothing is
        published. Where an intact version has these files and this provenance, that one is returned.
        """
        return self._backend.publish(_checked(name), files, provenance, check)

    def require_writable(self, name: str) -> None:
        """Fail now, and not after hours of training. Nothing is left behind."""
        self._backend.require_writable(_checked(name))

    def resolve(self, reference: str) -> Version:
        """The version that `NAME@ALIAS` or `NAME@3` means, with every file checked against its hash."""
        name, wanted = split_reference(reference)
        index = self.index(name)
        return self._verified(name, index, index.number_of(name, wanted))

    def production(self, name: str) -> Version | None:
        """What `production` points at, with its hashes checked. None also for a name not yet published."""
        index = self._backend.index(_checked(name))
        return self._verified(name, index, index.production) if index and index.production else None

    def manifest(self, name: str, number: int) -> Manifest:
        """No hash is checked, and no weights are fetched."""
        return self._backend.manifest(_checked(name), number)

    def holds(self, name: str, number: int | None = None) -> bool:
        """A model, or one version of it. It needs no list of names, which HTTP cannot give."""
        try:
            _NAME.validate_python(name)
        except ValidationError:
            return False
        index = self._backend.index(name)
        return index is not None and (number is None or number in index.versions)

    def record_verdict(self, version: Version, result: GateResult) -> None:
        """Replace the version's verdict. A pass that a rollback voided stays void."""

        def change(index: Index) -> Index:
            if index.versions.get(version.number) != version.entry:
                raise UserError(
                    f"{version.folder} is not a version in {self.location}; publish it there first"
                )
            return promotion.with_verdict(index, version.number, result)

        self._update(version.name, change)

    def promote(self, reference: str, *, by: str, force_reason: str | None = None) -> Version:
        """Point `production` at the version. That takes a pass against the present one, or a reason."""
        version = self.resolve(reference)
        self._update(
            version.name,
            lambda index: promotion.promoted(
                index, version.name, version.number, by=by, force_reason=force_reason, time=now()
            ),
        )
        return version

    def rollback(self, name: str, *, by: str, reason: str | None = None) -> Version | None:
        """Undo the last promotion that still stands, and return what is `production` again, if anything."""
        restored = None

        def change(index: Index) -> Index:
            nonlocal restored
            updated = promotion.rolled_back(index, name, by=by, reason=reason, time=now())
            # The version that is left is not checked: its damage may be the reason to leave it.
            restored = self._verified(name, index, updated.production) if updated.production else None
            return updated

        self._update(name, change)
        return restored

    def index(self, name: str) -> Index:
        """One name's versions, aliases, verdicts and history. No hash is checked."""
        if (index := self._backend.index(_checked(name))) is None:
            listed = self._backend.names() if not self.location.startswith("http") else None
            mend = f"the names here are: {', '.join(listed) or 'none'}" if listed is not None else "check it"
            raise UserError(f"{self.location}: no model is named {name!r}; {mend}")
        return index

    def indexes(self) -> dict[str, Index]:
        """Every name's versions and aliases. No hash is checked."""
        return {name: self.index(name) for name in self._backend.names()}

    def _update(self, name: str, change: Callable[[Index], Index]) -> None:
        self.index(name)  # Or a misspelt name would get a folder.
        self._backend.update(name, change)

    def _verified(self, name: str, index: Index, number: int) -> Version:
        if number not in index.versions:
            raise UserError(
                f"{self.location}/{name}/{INDEX}: version {number} is not listed; "
                "if this registry pulls from another, make the change there, or else restore it from a copy"
            )
        return self._backend.version(name, number, index.versions[number])


def split_reference(reference: str) -> tuple[str, str]:
    """The name, and the alias or number."""
    name, _, wanted = reference.partition("@")
    if not wanted:
        raise UserError(f"{reference}: give an alias or a number, as in {name}@{CANDIDATE} or {name}@1")
    return _checked(name), wanted


_NAME = TypeAdapter[str](ModelName)


def _checked(name: str) -> str:
    with located(repr(name)):
        return _NAME.validate_python(name)
