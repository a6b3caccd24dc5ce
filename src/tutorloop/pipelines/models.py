"""What MODEL means: a hub name or folder of a model or an adapter, NAME@ALIAS, or an endpoint's URL."""

import re
from pathlib import Path

from tutorloop.modeling.portable import read_settings
from tutorloop.modeling.sharing import SharedClient
from tutorloop.pipelines.folder import MANIFEST_FILE, RunFolder
from tutorloop.records import UserError
from tutorloop.records.errors import located
from tutorloop.records.files import folder_hashes
from tutorloop.registry import Location, Registry
from tutorloop.skills.client import Client
from tutorloop.skills.prompts import Prompting

_URL = ("http://", "https://")


def is_endpoint(model: str) -> bool:
    return model.startswith(_URL)


def in_registry(model: str) -> bool:
    return "@" in model and not is_endpoint(model) and not Path(model).is_dir()


def pinned(model: str, run: RunFolder, registry: Location) -> str:
    """An alias becomes the version that it first meant in this run."""
    return (
        run.pinned(model, lambda: Registry(registry).resolve(model).reference)
        if in_registry(model)
        else model
    )


def model_folder(model: str, registry: Location = None) -> Path:
    """Always that of a whole model, which any server loads. An adapter is merged into its base."""
    if is_endpoint(model):
        raise UserError(
            "this needs the model's weights, which an endpoint does not give; name a folder or hub model"
        )
    if in_registry(model):
        return Registry(registry).resolve(model).folder
    return _whole_model(model, None, registry, ())


def _whole_model(model: str, revision: str | None, registry: Location, above: tuple[Path, ...]) -> Path:
    """`above` are the adapters that have led here."""
    from tutorloop.modeling.loading import ADAPTER_CONFIG, base_of, is_adapter, locate

    if not is_adapter(folder := locate(model, revision=revision)):
        return folder
    if (adapter := folder.resolve()) in above:
        raise UserError(f"{folder} is named as its own base model; name the model that it was trained on")
    if _is_of_a_stage(adapter):
        return locate(str(adapter.parent))  # A stage has merged it already, and in 4 bits if it trained so.
    from tutorloop.modeling.merging import merged_folder

    name, revision = base_of(folder)
    with located(f"{folder / ADAPTER_CONFIG}: base_model_name_or_path"):
        if in_registry(name):
            base = model_folder(name, registry)
        else:
            base = _whole_model(name, revision, registry, (*above, adapter))
    return merged_folder(folder, base)


def _is_of_a_stage(adapter: Path) -> bool:
    listed = read_settings(adapter.parent / MANIFEST_FILE) if adapter.name == "adapter" else {}
    hashes = {f"adapter/{name}": known for name, known in folder_hashes(adapter).items()} if listed else None
    return bool(listed.get("subfolders", {}) == hashes)


def short_name(model: str) -> str:
    """For other people's eyes: without an endpoint's address, or the folders above a model's own."""
    if is_endpoint(model):
        return model.partition("#")[2].partition("?")[0] or "an endpoint"
    return "/".join(Path(model).parts[-2:]) if Path(model).is_dir() else model


def published_name(model: str) -> str:
    """Its short name, in which a folder cannot be taken for a hub model."""
    return f".../{short_name(model)}" if Path(model).is_dir() else short_name(model)


def resolved_name(model: str, registry: Location = None) -> str:
    """Its short name, with a number in place of an alias."""
    return Registry(registry).resolve(model).reference if in_registry(model) else short_name(model)


def identity(model: str, registry: Location = None) -> tuple[object, ...]:
    """What a model's saved answers are filed under. A folder may be trained again under the same name."""
    found = (model, resolved_name(model, registry))
    return (*found, folder_hashes(model_folder(model, registry))) if Path(model).is_dir() else found


def as_reference(served: str) -> str:
    """An endpoint's NAME:NUMBER is the version NAME@NUMBER, since Ollama's names cannot hold an @."""
    return re.sub(r":(?=\d+$)", "@", served)


def prompting_of(served: str, registry: Location = None) -> Prompting:
    """For an endpoint's model: that of the version or folder whose name it has, or else the shipped one."""
    version = as_reference(served)
    if in_registry(version) and Registry(registry).holds(version.rpartition("@")[0]):
        return Prompting.stored_in(Registry(registry).resolve(version).folder)
    return Prompting.stored_in(Path(served))


def open_client(model: str, registry: Location = None) -> Client:
    """Each client is imported when it is used, since an endpoint should not wait for torch."""
    if is_endpoint(model):
        from tutorloop.modeling.endpoint import EndpointClient

        client = EndpointClient(model)
        client.prompting = prompting_of(client.model, registry)
        return client
    folder = model_folder(model, registry)
    from tutorloop.modeling.local import LocalClient

    return LocalClient(folder)


def open_shared(model: str, registry: Location = None) -> Client:
    """For many threads at once."""
    client = open_client(model, registry)
    return client if is_endpoint(model) else SharedClient(client)
