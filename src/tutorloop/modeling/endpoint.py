"""The client for a model behind an OpenAI-compatible endpoint."""

import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from time import sleep
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx
from pydantic import BaseModel, Field, JsonValue, ValidationError

from tutorloop.modeling.control import escape_control_tokens
from tutorloop.records import UserError
from tutorloop.records.reasoning import without_reasoning
from tutorloop.skills.client import Completion, Request
from tutorloop.skills.prompts import Message, Prompting

KEY_VARIABLE = "TUTORLOOP_API_KEY"

_TOKENS_PER_MESSAGE = 8  # A chat template's role marks.
_FORM = "write it as http(s)://HOST:PORT/v1#MODEL"
_WRONG_ADDRESS = "check that the address is an OpenAI-compatible API's, which mostly ends in /v1"
_LONGEST_PAUSE = 60

_Answer = TypeVar("_Answer", bound=BaseModel)


class _Part(BaseModel):
    type: str = "text"
    text: JsonValue = None


class _Said(BaseModel):
    content: str | list[_Part] | None = None
    reasoning: JsonValue = None
    reasoning_content: JsonValue = None

    @property
    def reply(self) -> str:
        """Reasoning may come in the text, as a part of it, or in a field that the text repeats."""
        text = self.content or ""
        if not isinstance(text, str):
            text = "".join(part.text for part in text if part.type == "text" and isinstance(part.text, str))
        for field in (self.reasoning, self.reasoning_content):
            if isinstance(field, str) and field.strip():
                text = re.sub(rf"\A\s*{re.escape(field.strip())}\s*(?:\n|\Z)", "", text)
        return without_reasoning(text)


class _Choice(BaseModel):
    message: _Said
    finish_reason: str | None = None


class _ChatCompletion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    model: str | None = None


class _Model(BaseModel):
    id: str


class _ModelList(BaseModel):
    data: list[_Model]


class EndpointClient:
    """`url` is `http(s)://HOST:PORT/v1#MODEL`. Without `#MODEL`, the endpoint must list exactly one.

    `timeout` is the seconds that one attempt waits for an answer. `retries` more attempts follow a
    timeout, a lost connection, a rate limit or a server error. With `exact`, an answer from a model of
    another name is an error: some servers answer to any name.
    """

    def __init__(
        self,
        url: str,
        prompting: Prompting | None = None,
        *,
        timeout: float = 120,
        retries: int = 2,
        concurrency: int = 8,
        exact: bool = False,
    ) -> None:
        self.prompting = prompting or Prompting()
        self.url, model = _address(url)
        self._timeout = timeout
        self._retries = retries
        self._concurrency = concurrency
        self._exact = exact
        self._key = _key()
        # It follows no redirect, which would take learners' text to a host that the user did not name.
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx.Timeout(timeout, connect=min(timeout, 5)),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=20),
        )
        self.model = model or self._only_model()

    def length(self, messages: list[Message]) -> int:
        """An estimate that errs high, since the tokenizer is on the server.

        It counts a token for every four letters of a word, one for each digit, sign and line break,
        and two for each Chinese or other non-ASCII character.
        """
        text = "\n".join(escape_control_tokens(message["content"]) for message in messages)
        pieces = re.findall(r"[A-Za-z]{1,4}|[^ ]| (?=[ \d])", text)
        wide = len(text) - len(text.encode("ascii", "ignore"))
        return len(pieces) + wide + _TOKENS_PER_MESSAGE * len(messages)

    def complete(self, requests: Sequence[Request]) -> list[Completion]:
        if len(requests) == 1:  # On this thread, so that Ctrl-C in a chat does not wait for the answer.
            return [self._complete(requests[0])]
        with ThreadPoolExecutor(self._concurrency) as pool:
            return list(pool.map(self._complete, requests))  # A failure cancels those not yet sent.

    def _complete(self, request: Request) -> Completion:
        body: dict[str, Any] = {
            "model": self.model,
            "messages": [
                message | {"content": escape_control_tokens(message["content"])}
                for message in request.messages
            ],
            "max_tokens": request.max_tokens,
            "temperature": request.temperature,
            "seed": request.seed % 2**31,  # Servers refuse or wrap larger ones.
        }
        if request.schema is not None:
            schema = {"name": "answer", "schema": request.schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        response = self._send("POST", "chat/completions", body)
        if response.status_code == 404 and self.model not in (models := self.models()):
            raise self._error(f"no model is named {self.model!r}; {_choose(models)}")
        answer = self._read(response, _ChatCompletion, "a chat completion")
        if self._exact and answer.model != self.model:
            raise self._error(f"{answer.model!r} answered in place of {self.model!r}; try again shortly")
        choice = answer.choices[0]
        return Completion(choice.message.reply, finished=choice.finish_reason != "length")

    def _only_model(self) -> str:
        models = self.models()
        if len(models) != 1:
            raise self._error(f"the address names no model; {_choose(models)}")
        return models[0]

    def models(self) -> list[str]:
        return [
            model.id for model in self._read(self._send("GET", "models"), _ModelList, "a list of models").data
        ]

    def _send(self, method: str, path: str, body: object = None) -> httpx.Response:
        """The last response, whatever its status."""
        for attempt in range(self._retries + 1):
            pause = 0.5 * 2**attempt
            try:
                response = self._http.request(method, f"{self.url}/{path}", json=body)
            except httpx.TimeoutException:
                fault = f"no answer came in time (the limit is {self._timeout:g} s); check the server"
            except httpx.RequestError as error:
                fault = f"cannot connect ({error}); check the address and that the server is running"
            else:
                if attempt == self._retries or not _is_passing(response):
                    return response
                with suppress(KeyError, ValueError):
                    pause = min(abs(int(response.headers["Retry-After"])), _LONGEST_PAUSE)
            if attempt < self._retries:
                sleep(pause)
        raise self._error(fault)

    def _read(self, response: httpx.Response, kind: type[_Answer], expected: str) -> _Answer:
        """No error is chained, since a server may echo the key."""
        status = response.status_code
        if response.is_success:
            with suppress(ValidationError):
                return kind.model_validate_json(response.content)
            raise self._error(f"the answer is not {expected}; {_WRONG_ADDRESS}")
        if status in (401, 403):
            problem = "the key was refused" if self._key else "a key is needed"
            raise self._error(f"{problem} (HTTP {status}); set ${KEY_VARIABLE} to this server's key")
        reason, mend = response.text, _WRONG_ADDRESS
        with suppress(ValueError, LookupError, TypeError):
            reason = str(response.json()["error"]["message"])
        if _is_passing(response):
            mend = "the server is busy or failing, so try again later"
        elif status in (400, 413, 422):
            mend = "check the model's name and context length, and that it takes JSON schemas"
        said = " ".join(self._masked(reason or "no reason given").split())[:300]
        raise self._error(f"HTTP {status} ({said}); {mend}")

    def _error(self, fault: str) -> UserError:
        return UserError(self._masked(f"{self.url}: {fault}"))

    def _masked(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


def _address(url: str) -> tuple[str, str]:
    """The base URL and the model. No message repeats `url`, which may hold a secret."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        valid = False
    if not valid:
        raise UserError(f"the endpoint's address is not valid; {_FORM}")
    if "@" in parts.netloc or parts.query:
        raise UserError(
            f"the endpoint's address has a login or a query; {_FORM}, with the key in ${KEY_VARIABLE}"
        )
    return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}", parts.fragment


def _key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise UserError(f"${KEY_VARIABLE} holds a line break or a character that is not ASCII; set it again")
    return key


def _is_passing(response: httpx.Response) -> bool:
    return response.status_code in (408, 429) or response.is_server_error


def _choose(models: Sequence[str]) -> str:
    if not models:
        return "the server lists none, so load one there"
    return f"end the address with one of {', '.join(f'#{model}' for model in models)}"
