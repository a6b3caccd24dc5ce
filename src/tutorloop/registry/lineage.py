"""Tracing versions back through their parents."""

from collections.abc import Iterator

from tutorloop.registry.catalogue import Registry, split_reference
from tutorloop.registry.layout import Manifest


def ancestors(manifest: Manifest, registry: Registry) -> Iterator[str]:
    """Its parent first. The line ends at one that this registry lacks, as a deployment's may."""
    while parent := manifest.provenance.parent:
        yield parent
        name, number = split_reference(parent)
        if not registry.holds(name, int(number)):
            return
        manifest = registry.manifest(name, int(number))


def trained_on(learner: str, registry: Registry) -> list[str]:
    return [
        f"{name}@{number}"
        for name, index in registry.indexes().items()
        for number in index.versions
        if learner in registry.manifest(name, number).provenance.learners
    ]
