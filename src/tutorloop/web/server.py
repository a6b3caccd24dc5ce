"""Running the application, in one process or several."""

import os
import socket
from contextlib import ExitStack
from ipaddress import ip_address
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from tutorloop.records import UserError
from tutorloop.records.progress import say
from tutorloop.serving import Serving, open_practice, open_tutor
from tutorloop.tutor.erasing import erase_again
from tutorloop.tutor.service import Tutor
from tutorloop.tutor.settings import load_settings
from tutorloop.web.app import make_app

_OPTIONS = "TUTORLOOP_SERVING"
_UVICORN: dict[str, Any] = {"log_level": "warning", "timeout_keep_alive": 75, "timeout_graceful_shutdown": 10}
_SECONDS_TO_LOAD = 600

_worker = ExitStack()


def serve(options: Serving, host: str, port: int, workers: int) -> None:
    """The port is taken first, so that a clash is found before a model is loaded."""
    with _bound(host, port) as listener:
        with open_tutor(options) as tutor:
            if workers > 1 and tutor.store.database.is_sqlite:
                raise UserError("several workers need PostgreSQL; give --database postgresql://…")
            if count := erase_again(tutor.store):
                say(f"Accounts of erased learners were in the store, as after a restore. Deleted: {count}")
            app = make_app(tutor, open_practice(options, tutor))
            _greet(tutor, listener)
            if workers == 1:
                uvicorn.Server(uvicorn.Config(app, **_UVICORN)).run([listener])
                return
        del tutor, app  # They have shown that the options work. Each worker makes its own.
        os.environ[_OPTIONS] = options.model_dump_json()
        config = uvicorn.Config(
            f"{__name__}:worker_app",
            factory=True,
            workers=workers,
            timeout_worker_healthcheck=_SECONDS_TO_LOAD,
            **_UVICORN,
        )
        Multiprocess(config, sockets=[listener]).run()


def worker_app() -> FastAPI:
    options = Serving.model_validate_json(os.environ[_OPTIONS])
    tutor = _worker.enter_context(open_tutor(options))
    return make_app(tutor, open_practice(options, tutor))


def _bound(host: str, port: int) -> socket.socket:
    # asyncio switches off Nagle's delay only where the protocol is named.
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise UserError(f"{host}, port {port}: {error.strerror}; choose another --host or --port") from error
    return listener


def _greet(tutor: Tutor, listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    if not tutor.store.courses.titles():
        say("There is no course yet. Add one with `tutorloop course add example-en`.")
    if not tutor.store.people.all():
        say("Nobody can sign in yet. Get a token with `tutorloop learners add NAME`.")
    if tutor.settings.care.help == load_settings().care.help:
        say("The help text for learners in distress is a general one. Give your school's with --settings.")
    if not ip_address(host).is_loopback:
        say("Warning: other machines can connect, and tokens travel in the clear. Use an HTTPS proxy.")
    print(f"http://{f'[{host}]' if ':' in host else host}:{port}", flush=True)
