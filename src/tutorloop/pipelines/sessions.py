"""How long an endpoint's saved answers last.

Weights are known by their hashes, but nothing shows which model is behind an address and a name. So an
endpoint's answers belong to a session: a command, with the repeats that resume it until it has finished.
"""

import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import Field

from tutorloop.pipelines.models import is_endpoint
from tutorloop.records import Strict
from tutorloop.records.errors import located
from tutorloop.records.files import write_text
from tutorloop.records.progress import say

SESSIONS_FOLDER = ".endpoints"


class _Session(Strict):
    name: str = Field(default_factory=lambda: uuid.uuid4().hex, pattern="^[0-9a-f]+$")
    finished: bool = False


def any_endpoint(models: Iterable[str | None]) -> bool:
    return any(model and is_endpoint(model) for model in models)


@contextmanager
def endpoint_session(out: Path, models: Iterable[str | None], reuse: bool = False) -> Iterator[Path]:
    """Yields the folder for the answers of the endpoints among `models`. Its name is new for each session.

    With `reuse`, the user vouches that the endpoints are unchanged, so a finished session goes on.
    """
    root, session = out / SESSIONS_FOLDER, _Session()
    if not any_endpoint(models):
        yield root / session.name
        return
    if (path := root / "session.json").exists():
        with located(path):
            last = _Session.model_validate_json(path.read_bytes())
        if reuse or not last.finished:
            session = _Session(name=last.name)
        if not last.finished:
            say(f"Resuming with the endpoints' saved answers. If one has a new model, delete {root} first")
    write_text(path, session.model_dump_json())
    for earlier in set(root.glob("*/")) - {root / session.name}:
        shutil.rmtree(earlier)
    yield root / session.name
    write_text(path, _Session(name=session.name, finished=True).model_dump_json())
