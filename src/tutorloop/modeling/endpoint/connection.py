"""Calling a server through the `openai` client, within limits on waiting, and explaining its failures."""

import os
import re
from contextlib import suppress
from typing import Any, TypeVar

import httpx2
import openai
from openai.lib import rate_limit_retry_budget
from pydantic import BaseModel, ValidationError
from typing_extensions import override

from tutorloop.modeling.endpoint.address import Address
from tutorloop.records import UserError

_WRONG_ADDRESS = "check that the address is an OpenAI-compatible API's, which mostly ends in /v1"
_MOST_RETRIES = 1000  # Never reached: time ends the retries of a rate limit, and `_Http` the others.
# Errors that concern one text, and not the server: Azure's and DashScope's filters, and llama.cpp's two
# wordings for output that it cannot parse, such as a broken character. The same seed would bring them again.
_INTERRUPTIONS = {
    "content_filter": re.compile(r'"code":\s*"(?:content_filter|data_inspection_failed)"'),
    "unreadable_output": re.compile(
        r'"message":\s*"(?:Failed to parse input at pos|The model produced output that does not match)'
    ),
}

_Answer = TypeVar("_Answer", bound=BaseModel)


class _OpenAI(openai.OpenAI):
    @property
    @override
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """Without those that describe this machine, or that the user's OPENAI_* variables hold."""
        return {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "tutorloop"}


class _Http(httpx2.Client):
    """The `openai` client has one count for all retries. This ends those that are not for a rate limit."""

    def __init__(self, retries: int, patience: float) -> None:
        # A redirect would take learners' text to a host that the user did not name.
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=20)
        super().__init__(follow_redirects=False, limits=limits)
        self._retries, self._patience = retries, patience

    @override
    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        is_last = int(request.headers["x-stainless-retry-count"]) >= self._retries
        try:
            response = super().send(request, **options)
        except httpx2.RequestError as error:
            if is_last:  # The client does not retry an error of its own.
                raise openai.APIConnectionError(request=request) from error
            raise
        if response.status_code == 429:
            is_last = b"insufficient_quota" in response.read()  # No wait brings credit.
        elif response.is_error:
            response.read()
            is_last = is_last or bool(interruption_in(response))
            response.headers.pop("retry-after-ms", None)
            pause = response.headers.get("retry-after", "")
            if not (pause.isdecimal() and int(pause) * self._retries <= self._patience):
                response.headers.pop("retry-after", None)
        if is_last:
            response.headers["x-should-retry"] = "false"
        return response


class Connection:
    """No error is chained to one of ours, since a server may echo the key."""

    def __init__(self, address: Address, timeout: float, retries: int, patience: float) -> None:
        self._url, self._timeout, self._patience = address.url, timeout, patience
        self._variable = address.key_variable
        self._key = os.environ.get(self._variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise UserError(
                f"${self._variable} holds a line break or a character that is not ASCII; set it again"
            )
        self._options = openai.RequestOptions(
            headers={"Authorization": f"Bearer {self._key}" if self._key else openai.omit}
        )
        self._client = _OpenAI(
            base_url=address.url,
            api_key="unused",  # Or it would read the user's own.
            admin_api_key="",
            timeout=httpx2.Timeout(timeout, connect=min(timeout, 5)),
            max_retries=_MOST_RETRIES,
            http_client=_Http(retries, patience),
        )

    def send(self, path: str, body: dict[str, Any] | None = None) -> httpx2.Response:
        """The last response, whatever its status. The client's typed methods would cost far more CPU."""
        try:
            with rate_limit_retry_budget(self._patience):
                if body is None:
                    return self._client.get(path, cast_to=httpx2.Response, options=self._options)
                return self._client.post(path, cast_to=httpx2.Response, body=body, options=self._options)
        except openai.APIStatusError as error:
            return error.response
        except openai.APIConnectionError as error:
            fault = f"cannot connect ({error.__cause__}); check the address and that the server is running"
            if isinstance(error.__cause__, httpx2.TimeoutException):
                fault = f"no answer came in time (the limit is {self._timeout:g} s); check the server"
        raise self.error(fault)

    def read(self, response: httpx2.Response, kind: type[_Answer], expected: str) -> _Answer:
        status = response.status_code
        if response.is_success:
            with suppress(ValidationError):
                return kind.model_validate_json(response.content)
            raise self.error(f"the answer is not {expected}; {_WRONG_ADDRESS}")
        if status in (401, 403):
            problem = "the key was refused" if self._key else "a key is needed"
            raise self.error(f"{problem} (HTTP {status}); set ${self._variable} to this server's key")
        mend = _WRONG_ADDRESS
        if status == 402 or "insufficient_quota" in response.text:
            mend = "add credit to the key's account"
        elif status in (408, 409, 429) or response.is_server_error:
            mend = "the server is busy or failing, so try again later"
        elif status in (400, 413, 422):
            mend = "check the model's name and context length, and any request fields that you set"
        said = " ".join(self._masked(reason_in(response) or "no reason given").split())[:300]
        raise self.error(f"HTTP {status} ({said}); {mend}")

    def error(self, fault: str) -> UserError:
        return UserError(self._masked(f"{self._url}: {fault}"))

    def _masked(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


def interruption_in(response: httpx2.Response) -> str | None:
    """Why the server gave no completion, where it could give others."""
    if not response.is_error:
        return None
    return next((name for name, words in _INTERRUPTIONS.items() if words.search(response.text)), None)


def reason_in(response: httpx2.Response) -> str:
    """What a refusal says, with the field that it points at."""
    with suppress(ValueError, LookupError, TypeError):
        error = response.json()["error"]
        message, field = str(error["message"]), error.get("param")
        return f"{field}: {message}" if field and str(field) not in message else message
    return response.text
