"""What MODEL means: a hub name, a folder, NAME@ALIAS in the registry, or an endpoint's URL."""

from pathlib import Path

from tutorloop.modeling.sharing import SharedClient
from tutorloop.pipelines.folder import RunFolder
from tutorloop.records import UserError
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
    if is_endpoint(model):
        raise UserError(
            "this needs the model's weights, which an endpoint does not give; name a folder or hub model"
        )
    if in_registry(model):
        return Registry(registry).resolve(model).folder
    from tutorloop.modeling.loading import locate

    return locate(model)


def short_name(model: str) -> str:
    """For other people's eyes: without an endpoint's address, or the folders above a model's own."""
    if is_endpoint(model):
        return model.partition("#")[2] or "an endpoint"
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
    return (*found, folder_hashes(Path(model))) if Path(model).is_dir() else found


def prompting_of(served: str, registry: Location = None) -> Prompting:
    """For an endpoint's model: that of the version or folder whose name it has, or else the shipped one."""
    if in_registry(served) and served.rpartition("@")[0] in Registry(registry).indexes():
        return Prompting.stored_in(Registry(registry).resolve(served).folder)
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
