"""What MODEL means: a hub name, a folder, NAME@ALIAS in the registry, or an endpoint's URL."""

from pathlib import Path

from tutorloop.records import UserError
from tutorloop.registry import Registry
from tutorloop.skills.client import Client

_URL = ("http://", "https://")


def model_folder(model: str, registry: Path | None = None) -> Path:
    if model.startswith(_URL):
        raise UserError(
            "this needs the model's weights, which an endpoint does not give; name a folder or hub model"
        )
    if "@" in model and not Path(model).is_dir():
        return Registry(registry).resolve(model).folder
    from tutorloop.modeling.loading import locate

    return locate(model)


def open_client(model: str, registry: Path | None = None) -> Client:
    """Each client is imported when it is used, since an endpoint should not wait for torch."""
    if model.startswith(_URL):
        from tutorloop.modeling.endpoint import EndpointClient

        return EndpointClient(model)
    folder = model_folder(model, registry)
    from tutorloop.modeling.local import LocalClient

    return LocalClient(folder)
