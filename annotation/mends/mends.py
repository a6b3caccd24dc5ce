# mypy: disable-error-code="import-not-found"
"""Argilla 2.8.0's server with its faults mended: `uvicorn mends:app --app-dir THIS_FOLDER`.

It runs in Argilla's own Python, which does not have tutorloop. Argilla gets no new features, so the functions
that are replaced here stay as they are. page.js and page.css mend its pages.
"""

import hashlib
import json
import secrets
import shutil
from pathlib import Path
from typing import Any

from argilla_server import app
from argilla_server.api.routes import api_v1
from argilla_server.api.schemas.v1.responses import ResponseUpsert
from argilla_server.contexts import accounts, datasets
from argilla_server.jobs.dataset_jobs import update_dataset_records_status_job
from argilla_server.models import Response, User, UserRole
from fastapi.responses import JSONResponse
from needed import missing_parts
from pydantic import TypeAdapter
from sqlalchemy import select
from sqlalchemy.orm.attributes import flag_modified

_WORDS = {
    "incomplete": {"en": "Please also answer:", "zh": "请先填完："},
    "submitted": {
        "en": "You have submitted this one, so it cannot become a draft. Press Submit to save your change.",
        "zh": "这一条已经提交，不能改回草稿。要保存修改，请点“提交”（Submit）。",
    },
    "not_a_lead": {"en": "Only a lead can settle a dispute.", "zh": "只有组长可以裁定分歧。"},
}

_create, _update, _upsert = datasets.create_response, datasets.update_response, datasets.upsert_response
_update_dataset, _delete_user = datasets.update_dataset, accounts.delete_user


class RefusalError(Exception):
    """An answer is not saved. page.js shows the message, and marks the questions."""

    def __init__(self, message: str, questions: dict[str, str] | None = None) -> None:
        self.body = {"detail": message, "questions": questions or {}}
        super().__init__(" ".join([message, *(questions or {}).values()]))


def check(dataset: Any, user: Any, response: Any, earlier_status: str | None) -> None:
    """Datasets that tutorloop did not make keep Argilla's own rules."""
    if not (stored := (dataset.metadata_ or {}).get("tutorloop")):
        return
    queue = json.loads(stored)
    language, questions = queue["form"]["language"], queue["form"]["questions"]
    if queue["for_leads"] and user.role == UserRole.annotator:
        raise RefusalError(_WORDS["not_a_lead"][language])
    if (earlier_status, response.status) == ("submitted", "draft"):
        raise RefusalError(_WORDS["submitted"][language])
    values = {name: given.value for name, given in (response.values or {}).items()}
    if response.status == "submitted" and (missing := missing_parts(queue, values)):
        titles = {name: questions[name]["title"][language] for name in missing}
        raise RefusalError(_WORDS["incomplete"][language], titles)


async def _status_of(db: Any, record: Any, user: Any) -> Any:
    return await db.scalar(select(Response.status).filter_by(record_id=record.id, user_id=user.id))


async def create_response(db: Any, engine: Any, record: Any, user: Any, response: Any) -> Any:
    """If the reply to a Submit is lost, the teacher sends it again. Argilla would refuse that for ever."""
    if await _status_of(db, record, user):
        again = TypeAdapter(ResponseUpsert).validate_python(response.model_dump() | {"record_id": record.id})
        return await upsert_response(db, engine, record, user, again)
    check(record.dataset, user, response, None)
    return await _create(db, engine, record, user, response)


async def update_response(db: Any, engine: Any, earlier: Any, response: Any) -> Any:
    check(earlier.record.dataset, await User.get(db, earlier.user_id), response, earlier.status)
    return await _update(db, engine, earlier, response)


async def upsert_response(db: Any, engine: Any, record: Any, user: Any, response: Any) -> Any:
    check(record.dataset, user, response, await _status_of(db, record, user))
    return await _upsert(db, engine, record, user, response)


async def update_dataset(db: Any, dataset: Any, changes: dict[str, Any]) -> Any:
    """Argilla changes a dataset's metadata in place, which its database does not notice.

    It also leaves a new minimum number of answers to its worker, which the local server does not run.
    """
    distribution = dict(dataset.distribution)
    dataset = await _update_dataset(db, dataset, changes)
    if "metadata_" in changes:
        flag_modified(dataset, "metadata_")
        await db.commit()
    if dataset.distribution != distribution:
        await update_dataset_records_status_job(dataset.id)
    return dataset


async def delete_user(db: Any, user: Any) -> Any:
    """Argilla deletes an account's answers with it, so one that has any is closed and kept.

    A discard counts too, since it may withdraw an answer that was pulled.
    """
    answers = select(Response.id).where(Response.user_id == user.id, Response.status != "draft")
    if not await db.scalar(answers.limit(1)):
        return await _delete_user(db, user)
    mark = f" (deleted {user.id.hex[:8]})"
    # Sign-ins go by the username, so a new one ends them. It also frees the old one.
    user.username = user.username.removesuffix(mark) + mark
    user.role, user.api_key = UserRole.annotator, secrets.token_urlsafe(60)
    user.password_hash = accounts.hash_password(secrets.token_urlsafe(30))
    await db.commit()
    return user


def mend_pages() -> None:
    """Argilla serves a temporary copy of its pages, so the installed ones are not changed."""
    pages = Path(next(route for route in app.routes if route.name == "static").app.directory)
    address = {}
    for name in ("page.js", "page.css"):
        copy = Path(shutil.copyfile(Path(__file__).with_name(name), pages / f"tutorloop-{name}"))
        address[name] = f"/{copy.name}?{hashlib.sha256(copy.read_bytes()).hexdigest()[:8]}"
    tags = f'<link rel="stylesheet" href="{address["page.css"]}"><script src="{address["page.js"]}"></script>'
    for page in pages.rglob("*.html"):
        page.write_text(page.read_text("utf-8").replace("</head>", f"{tags}</head>"), "utf-8")


datasets.create_response = create_response
datasets.update_response = update_response
datasets.upsert_response = upsert_response
datasets.update_dataset = update_dataset
accounts.delete_user = delete_user
api_v1.add_exception_handler(RefusalError, lambda request, error: JSONResponse(error.body, 422))
mend_pages()
