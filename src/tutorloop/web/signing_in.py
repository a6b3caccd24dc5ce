"""The page's sign-in. It trades a token for a secret that runs out. A program just sends its token."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from tutorloop.tutor.service import Tutor
from tutorloop.tutor.store.people import Account
from tutorloop.web.access import Anyone, Credential, TheTutor, known

router = APIRouter(prefix="/sign-in", tags=["sign-in"])

_RELOAD_SECONDS = 30


class SignIn(BaseModel):
    secret: str = Field(description="Send it in place of the token.")
    idle_seconds: float = Field(description="It ends this long after the last PUT.")
    new_token: str | None = Field(default=None, description="What replaces a token that came in a link.")


class Watch(BaseModel):
    alert_waits: bool


@router.post("")
def sign_in(account: Anyone, credential: Credential, tutor: TheTutor) -> SignIn:
    """With a token, or after a reload with the last secret, which then ends."""
    begun = _begin(account, tutor)
    tutor.store.sign_ins.end(credential)
    return begun


@router.post("/link")
def sign_in_by_link(credential: Credential, tutor: TheTutor) -> SignIn:
    """With a token that was in an address. The browser's history has it, so it is replaced."""
    account = known(tutor.store.people.with_token(credential))
    (token,) = tutor.store.people.renew_tokens([account]).values()
    return _begin(account, tutor, token)


@router.put("", status_code=204)
def note_use(account: Anyone, credential: Credential, tutor: TheTutor) -> None:
    """Somebody is at the page. No other request counts as use, since pages poll by themselves."""
    tutor.store.sign_ins.end_in(credential, _idle_seconds(tutor))


@router.delete("", status_code=204)
def sign_out(credential: Credential, tutor: TheTutor, reloading: bool = False) -> None:
    """A page that closes cannot tell whether it is being reloaded, so `reloading` leaves time for that."""
    if reloading:
        tutor.store.sign_ins.end_in(credential, min(_RELOAD_SECONDS, _idle_seconds(tutor)))
    else:
        tutor.store.sign_ins.end(credential)


@router.get("/watch")
def watch(credential: Credential, tutor: TheTutor) -> Watch:
    """All that a teacher's secret can still read, for a day after it has run out."""
    account = tutor.store.sign_ins.watcher(credential)
    known(account if account and account.role == "teacher" else None)
    return Watch(alert_waits=bool(tutor.store.alerts.open()))


def _begin(account: Account, tutor: Tutor, new_token: str | None = None) -> SignIn:
    secret = tutor.store.sign_ins.begin(account, _idle_seconds(tutor))
    return SignIn(secret=secret, idle_seconds=_idle_seconds(tutor), new_token=new_token)


def _idle_seconds(tutor: Tutor) -> float:
    return 60 * tutor.settings.limits.idle_minutes
