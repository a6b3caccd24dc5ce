"""What a registry needs of the place that holds its files: a folder, S3 or HTTP."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from tutorloop.registry.layout import Entry, Index, Manifest, Provenance, Version


class StorageBackend(Protocol):
    root: Path
    """The folder on this machine that versions are loaded from."""

    def names(self) -> list[str]: ...

    def index(self, name: str) -> Index | None: ...

    def manifest(self, name: str, number: int) -> Manifest: ...

    def version(self, name: str, number: int, entry: Entry) -> Version:
        """With every file checked against its hash."""

    def update(self, name: str, change: Callable[[Index], Index]) -> Index:
        """No other change comes between the index that `change` is given and the one it returns."""

    def publish(
        self, name: str, files: Sequence[Path], provenance: Provenance, check: Callable[[Path], None]
    ) -> Version: ...

    def require_writable(self, name: str) -> None: ...
