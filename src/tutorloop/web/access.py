"""Who is asking, and the types of what they send."""

from typing import Annotated

from fastapi import Depends, HTTPException, Path, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import ConfigDict, Field

from tutorloop.records import Strict
from tutorloop.tutor.service import Tutor
from tutorloop.tutor.store.people import Account, Role

_BEARER = HTTPBearer(auto_error=False, description="From `tutorloop learners add`.")


class Body(Strict):
    """Built at once. FastAPI's use of a deferred model would print a warning at its first request."""

    model_config = ConfigDict(defer_build=False)


Id = Annotated[str, Path(pattern="^[0-9a-f]{16}$")]
Written = Annotated[str, Field(min_length=0)]  # Any constraint makes pydantic refuse a lone surrogate.


class Message(Body):
    id: str = Field(min_length=1, max_length=64, description="Yours to choose. A resent id is stored once.")
    text: Written


async def _tutor(request: Request) -> Tutor:
    tutor: Tutor = request.app.state.tutor
    return tutor


TheTutor = Annotated[Tutor, Depends(_tutor)]


async def _credential(bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]) -> str:
    return bearer.credentials if bearer else ""


Credential = Annotated[str, Depends(_credential)]
"""A token, or the secret of a sign-in on the page."""


def known(account: Account | None) -> Account:
    if account is None:
        raise HTTPException(
            401, "send your token as `Authorization: Bearer TOKEN`", {"WWW-Authenticate": "Bearer"}
        )
    return account


def _account(tutor: TheTutor, credential: Credential) -> Account:
    return known(tutor.store.sign_ins.holder(credential) or tutor.store.people.with_token(credential))


Anyone = Annotated[Account, Depends(_account)]


class _Only:
    def __init__(self, role: Role) -> None:
        self._role = role

    async def __call__(self, account: Anyone) -> Account:
        if account.role != self._role:
            raise HTTPException(403, f"this is for a {self._role}")
        return account


Learner = Annotated[Account, Depends(_Only("learner"))]
Teacher = Annotated[Account, Depends(_Only("teacher"))]
