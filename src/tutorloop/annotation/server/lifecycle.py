"""Starting and stopping a home's three services."""

import shutil
import socket
import time
from contextlib import ExitStack

from filelock import FileLock

from tutorloop.annotation.server import processes, programs, services
from tutorloop.annotation.server.home import Home, Settings
from tutorloop.annotation.server.processes import Launch, Started
from tutorloop.records import UserError
from tutorloop.records.files import private_folder
from tutorloop.records.progress import say

# In the order of starting. Argilla may have many records to index before it answers.
_SECONDS_TO_START = {"redis": 60, "opensearch": 600, "argilla": 3600}
_SECONDS_TO_ANSWER = 60
_ANSWERS = {
    "redis": services.redis_answers,
    "opensearch": services.opensearch_answers,
    "argilla": services.argilla_answers,
}


def up(home: Home, port: int | None = None) -> Settings:
    """Start whatever is not running, and return once Argilla answers. A home remembers its port."""
    if port is not None and not 1 <= port <= 65535:
        raise UserError(f"{port} is not a port; give --port a number from 1 to 65535")
    private_folder(home.folder)  # One that was copied or restored has the umask's mode.
    with _locked(home):
        settings = home.settings()
        if settings is None:
            _stop_all(home)  # Anything still running has credentials that are lost.
            settings = Settings()
        elif "opensearch_password" not in settings.model_fields_set:
            _stop_all(home)  # Its OpenSearch, if it still runs, asks for no password.
        settings.port = port or settings.port
        redis, opensearch, argilla = (_healthy(home, name) for name in _SECONDS_TO_START)
        if not (argilla and argilla.port == settings.port):
            _require_free(settings.port)
        elif redis and opensearch:
            return settings
        prefix = programs.install()
        processes.stop(home, "argilla")  # It learns the others' ports, and fills the index, as it starts.
        home.save(settings)
        with ExitStack() as undo:
            if redis is None:
                free = _free_port()
                redis = _start(home, "redis", free, services.redis(home, prefix, settings, free), undo)
            if opensearch is None:
                free = _free_port()
                undo.callback(shutil.rmtree, services.index_folder(home), ignore_errors=True)
                launch = services.opensearch(home, prefix, settings, free)
                opensearch = _start(home, "opensearch", free, launch, undo)
            launch = services.argilla(home, prefix, settings, redis.port, opensearch.port)
            _start(home, "argilla", settings.port, launch, undo)
            undo.pop_all()
    return settings


def down(home: Home) -> bool:
    """Stop what `up` started, and say whether anything was running. The data stays."""
    if not home.folder.is_dir():
        return False
    with _locked(home):
        return _stop_all(home)


def _stop_all(home: Home) -> bool:
    stopped = [processes.stop(home, name) for name in reversed(_SECONDS_TO_START)]
    shutil.rmtree(services.index_folder(home), ignore_errors=True)
    return any(stopped)


def _locked(home: Home) -> FileLock:
    return FileLock(home.folder / "lock", mode=0o600)


def _healthy(home: Home, name: str) -> Started | None:
    """The service, if it runs and answers. One that hangs is stopped."""
    started = processes.running(home, name)
    if started and _comes_to_answer(name, started, _SECONDS_TO_ANSWER):
        return started
    processes.stop(home, name)
    return None


def _start(home: Home, name: str, port: int, launch: Launch, undo: ExitStack) -> Started:
    say(f"Starting {name}")
    undo.callback(processes.stop, home, name)
    started = processes.start(home, name, port, launch)
    if not _comes_to_answer(name, started, _SECONDS_TO_START[name]):
        fault = (
            f"did not answer in {_SECONDS_TO_START[name]} s" if started.alive() else "stopped as it started"
        )
        raise UserError(
            f"{name} {fault}; mend the cause and run `tutorloop annotate up` again. "
            + processes.log_tail(home.log(name))
        )
    return started


def _comes_to_answer(name: str, started: Started, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while started.alive() and time.monotonic() < deadline:
        if _ANSWERS[name](started.port):
            return True
        time.sleep(0.5)
    return False


def _require_free(port: int) -> None:
    try:
        socket.create_server((services.LOOPBACK, port)).close()
    except OSError as error:
        cause = "needs root" if isinstance(error, PermissionError) else "is in use by another program"
        raise UserError(f"port {port} {cause}; choose another with --port") from error


def _free_port() -> int:
    with socket.create_server((services.LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])
