"""Numbered, hashed versions of a model, the aliases that point at them, and promotion."""

from tutorloop.registry.catalogue import Location, Registry
from tutorloop.registry.layout import AliasChange, GateResult, Index, Manifest, ModelName, Provenance, Version
from tutorloop.registry.promotion import StaleVerdictError, VoidPassError

__all__ = [
    "AliasChange",
    "GateResult",
    "Index",
    "Location",
    "Manifest",
    "ModelName",
    "Provenance",
    "Registry",
    "StaleVerdictError",
    "Version",
    "VoidPassError",
]
