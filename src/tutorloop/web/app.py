"""The application: its routes, its page, and what holds for every request."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from anyio.to_thread import current_default_thread_limiter
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tutorloop.simulation.student.room import PracticeRoom
from tutorloop.tutor.deployment import NoModelError
from tutorloop.tutor.service import MOST_WAITING, RefusalError, Tutor
from tutorloop.web import alerts, classes, learning, practising, signing_in, teaching
from tutorloop.web.errors import Problem, explain_errors

MOST_BODY_BYTES = 131_072

_THREADS = MOST_WAITING + 100  # A request holds one while the model works.
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def make_app(tutor: Tutor, practice: PracticeRoom) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from another host.
    app = FastAPI(
        title="tutorloop",
        version=version("tutorloop"),
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        lifespan=_lifespan,
    )
    app.state.tutor, app.state.practice = tutor, practice
    explain_errors(app)
    app.add_middleware(_Guarded)
    errors: dict[int | str, dict[str, Any]] = {"4XX": {"model": Problem}, "5XX": {"model": Problem}}
    for routes in (signing_in, learning, practising, classes, teaching, alerts):
        app.include_router(routes.router, prefix="/api", responses=errors)

    @app.get("/api/health", responses=errors)
    def health() -> dict[str, str]:
        """That the database answers and a model is loaded. It needs no token."""
        tutor.store.courses.titles()
        try:
            return {"model": tutor.deployment.voice().version}
        except NoModelError as error:
            raise RefusalError("model_unavailable", "no model is ready") from error

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    current_default_thread_limiter().total_tokens = _THREADS
    gc.freeze()  # Or each full collection would stop every request, to look through all that was imported.
    gc.set_threshold(2000)  # The command line collects seldom, and each such pause would outlast a turn.
    yield


class _Guarded:
    """Stops reading a body at the limit, and adds the headers."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def limited() -> Message:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > MOST_BODY_BYTES:
                raise HTTPException(413, f"a request is limited to {MOST_BODY_BYTES:,} bytes")
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await self._app(scope, limited, with_headers)
