"""Numbered, hashed versions of a model, and the aliases that point at them."""

from tutorloop.registry.folder import Registry
from tutorloop.registry.layout import Index, Manifest, ModelName, Provenance, Version

__all__ = ["Index", "Manifest", "ModelName", "Provenance", "Registry", "Version"]
