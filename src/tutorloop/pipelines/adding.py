"""Registering a model that was trained elsewhere."""

from pathlib import Path

from tutorloop.modeling.loading import check_weights
from tutorloop.modeling.rendering import Renderer
from tutorloop.pipelines.models import in_registry, model_folder, published_name
from tutorloop.pipelines.stages.publish import check_speaks
from tutorloop.records import UserError
from tutorloop.records.base import digest
from tutorloop.records.files import file_hash
from tutorloop.registry import Location, Provenance, Registry, Version
from tutorloop.skills.prompts import PROMPTING_FILE

# A trainer's folder also holds optimiser states, logs and samples, which may quote learners.
_MODEL_FILES = (
    *("model*.safetensors", "model.safetensors.index.json", "config.json", "generation_config.json"),
    *("tokenizer*", "special_tokens_map.json", "added_tokens.json", "vocab.*", "merges.txt", "*.model"),
    *("chat_template.*", PROMPTING_FILE, "LICENSE*", "NOTICE*"),
)


def add_model(model: str, name: str, location: Location) -> Version:
    """It becomes `candidate` once the registry's copy has loaded and generated."""
    registry = Registry(location)
    registry.require_writable(name)
    if in_registry(model):
        raise UserError(f"{model} is in a registry already; give a folder or a hub name")
    folder = model_folder(model)
    if not any(folder.glob("model*.safetensors")):
        raise UserError(f"{model}: there is no model.safetensors; merge an adapter into its base model first")
    check_weights(folder)
    Renderer.load(folder)
    files = _files_in(folder)
    provenance = Provenance(
        recipe=None,
        base_model=published_name(model),
        base_revision=digest({path.name: file_hash(path) for path in files}),
        stages={},
        sources=(),
        languages=(),
        metrics={},
        libraries={},
    )
    return registry.publish(name, files, provenance, check_speaks)


def _files_in(folder: Path) -> list[Path]:
    return sorted({path for pattern in _MODEL_FILES for path in folder.glob(pattern) if path.is_file()})
