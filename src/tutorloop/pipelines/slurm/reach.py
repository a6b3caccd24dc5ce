"""Whether a compute node will find all that a run needs."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from huggingface_hub.constants import HF_HUB_CACHE

from tutorloop.modeling.loading import locate
from tutorloop.pipelines.plan import Plan
from tutorloop.pipelines.recipe import paths_of
from tutorloop.pipelines.slurm.profile import Profile
from tutorloop.records import UserError
from tutorloop.records.erased import ERASED_VARIABLE, erased_file
from tutorloop.records.errors import located


def check_reach(plan: Plan, profile: Profile) -> None:
    """Planning has downloaded and opened each model. This asks whether a node can do that again."""
    if moved := {"HF_HOME", "HF_HUB_CACHE"} & profile.env.keys():
        raise UserError(
            f"env.{min(moved)}: the jobs must use the cache that `submit` fills, now {HF_HUB_CACHE}; "
            "export it before `submit`, and remove it from the profile"
        )
    models = {key: place for stage in plan.stages.values() for key, place in stage.models.items()}
    for key, place in models.items():
        with located(key):
            if isinstance(place, str):
                _check_endpoint(place, profile)
            elif profile.offline and (name := _hub_name(place)):
                locate(name, offline=True)
    folders = {key: place for key, place in models.items() if isinstance(place, Path)}
    data = {
        f"data.{name}, {path.name}": path for name, dataset in plan.data.items() for path in dataset.files
    }
    data |= {f"${ERASED_VARIABLE}": erased_file()} if erased_file().exists() else {}
    _check_shared({"--out": plan.folder.path} | folders | data | paths_of(plan.recipe), profile)


def _hub_name(folder: Path) -> str | None:
    """From the cache's `models--OWNER--NAME/snapshots/REVISION`."""
    if folder.is_relative_to(HF_HUB_CACHE):
        return folder.parent.parent.name.removeprefix("models--").replace("--", "/")
    return None


def _check_endpoint(url: str, profile: Profile) -> None:
    host = urlsplit(url).hostname or ""
    if profile.offline and host not in map(str.lower, profile.reachable):
        raise UserError(
            f"an offline node cannot call {host}; name a model's weights, "
            "or list the host under the profile's `reachable`"
        )


def _check_shared(paths: Mapping[str, Path], profile: Profile) -> None:
    shared = [folder.expanduser().resolve() for folder in profile.shared]
    for key, path in paths.items():
        if shared and not any(path.resolve().is_relative_to(folder) for folder in shared):
            mend = "set HF_HOME to one" if _hub_name(path) else "move it, or add its folder there"
            raise UserError(f"{key}: {path} is in none of the profile's `shared` folders; {mend}")
