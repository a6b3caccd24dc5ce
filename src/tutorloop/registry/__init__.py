"""Numbered, hashed versions of a model, the aliases that point at them, and promotion."""

from tutorloop.registry.catalogue import Location, Registry
from tutorloop.registry.layout import GateResult, Index, Manifest, ModelName, Move, Provenance, Version
from tutorloop.registry.promotion import StaleVerdictError, VoidPassError

__all__ = [
    "GateResult",
    "Index",
    "Location",
    "Manifest",
    "ModelName",
    "Move",
    "Provenance",
    "Registry",
    "StaleVerdictError",
    "Version",
    "VoidPassError",
]
