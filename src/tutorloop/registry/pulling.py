"""Bringing a version to a deployment: into a registry of its own, or into a plain folder."""

from pathlib import Path
from tempfile import TemporaryDirectory

from tutorloop.records import UserError
from tutorloop.registry.catalogue import Registry, split_reference
from tutorloop.registry.disk import disk_errors
from tutorloop.registry.folder import FolderBackend
from tutorloop.registry.layout import Index, Version, verified
from tutorloop.registry.remote import RemoteBackend, is_url
from tutorloop.registry.staging import copy_into


def pull(reference: str, source: Registry, target: Registry) -> Version:
    """Copy and check the version, then move the target's alias and history in one rename.

    An alias that the source has dropped is dropped here too, and that is then an error.
    """
    if source.location == target.location:
        return source.resolve(reference)
    if is_url(target.location):
        raise UserError(f"a version is pulled into a folder, not {target.location}; give --registry DIR")
    name, wanted = split_reference(reference)
    theirs, backend = source.index(name), FolderBackend(target.root)
    local = backend.index(name) or Index.empty()
    if any(theirs.versions.get(number) != entry for number, entry in local.versions.items()):
        raise UserError(
            f"{target.location} has versions of {name} that {source.location} does not; "
            "pull into another folder with --registry DIR"
        )

    def mirrored(index: Index, *numbers: int) -> Index:
        versions = {number: theirs.versions[number] for number in sorted({*index.versions, *numbers})}
        aliases = {alias: number for alias, number in index.aliases.items() if alias != wanted}
        if wanted in theirs.aliases:
            aliases[wanted] = theirs.aliases[wanted]
        return theirs.model_copy(update={"versions": versions, "aliases": aliases})

    if wanted in local.aliases and wanted not in theirs.aliases:
        backend.update(name, mirrored)
    number = theirs.number_of(name, wanted)
    version = RemoteBackend(source.location, target.root).version(name, number, theirs.versions[number])
    backend.update(name, lambda index: mirrored(index, number))
    return version


def export(version: Version, out: Path) -> None:
    """A version's weights are already merged, so this is a checked copy that appears whole or not at all."""
    with disk_errors(out):
        if out.exists() and not (out.is_dir() and not any(out.iterdir())):
            raise UserError(f"{out} exists, and would be overwritten; choose another folder")
        out.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=out.parent, prefix=f".{out.name}.") as scratch:
            staging = Path(scratch) / "version"
            copy_into(staging, [path for path in version.folder.iterdir() if not path.name.startswith(".")])
            verified(staging, version.entry)
            staging.replace(out)
