"""The client for a model behind an OpenAI-compatible endpoint."""

import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, cast
from urllib.parse import urlsplit

import openai
from pydantic import BaseModel, Field, ValidationError

from tutorloop.records import UserError
from tutorloop.skills.client import Completion, Request
from tutorloop.skills.prompts import Message, Prompting

KEY_VARIABLE = "TUTORLOOP_API_KEY"

_TOKENS_PER_MESSAGE = 8  # A chat template's role marks.
_FORM = "write it as http(s)://HOST:PORT/v1#MODEL"


class EndpointError(UserError):
    """The endpoint gave no completion, even after the retries."""


class _Said(BaseModel):
    content: str | None = None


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
        self._concurrency = concurrency
        self._exact = exact
        self._key = _key()
        self._headers = _headers(self._key)
        self._api = openai.OpenAI(
            base_url=self.url,
            # Given none, the package reads $OPENAI_API_KEY. `_headers` decides what is sent.
            api_key="unused",
            timeout=openai.Timeout(timeout, connect=min(timeout, 5)),
            max_retries=retries,
            # A redirect would take learners' text to a host that the user did not name.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )
        self.model = model or self._only_model()

    def length(self, messages: list[Message]) -> int:
        """An estimate that errs high, since the tokenizer is on the server.

        It counts a token for every four letters of a word, one for each digit, sign and line break,
        and two for each Chinese or other non-ASCII character.
        """
        text = "\n".join(message["content"] for message in messages)
        pieces = re.findall(r"[A-Za-z]{1,4}|[^ ]| (?=[ \d])", text)
        return sum(1 if piece.isascii() else 2 for piece in pieces) + _TOKENS_PER_MESSAGE * len(messages)

    def complete(self, requests: Sequence[Request]) -> list[Completion]:
        if len(requests) == 1:  # On this thread, so that Ctrl-C in a chat does not wait for the answer.
            return [self._complete(requests[0])]
        with ThreadPoolExecutor(self._concurrency) as pool:
            return list(pool.map(self._complete, requests))  # A failure cancels those not yet sent.

    def _complete(self, request: Request) -> Completion:
        constraint: dict[str, Any] = {}
        if request.schema is not None:
            schema = {"name": "answer", "schema": request.schema, "strict": True}
            constraint["response_format"] = {"type": "json_schema", "json_schema": schema}
        with self._explained("a chat completion"):
            try:
                response = self._api.chat.completions.with_raw_response.create(
                    model=self.model,
                    messages=cast(Any, request.messages),
                    max_tokens=request.max_tokens,
                    temperature=request.temperature,
                    seed=request.seed,
                    extra_headers=self._headers,
                    **constraint,
                )
            except openai.NotFoundError:
                if self.model in (models := self.models()):
                    raise
                raise self._error(f"no model is named {self.model!r}; {_choose(models)}") from None
            # The package builds its own types from any JSON without checking it.
            answer = _ChatCompletion.model_validate_json(response.content)
        if self._exact and answer.model != self.model:
            raise self._error(f"{answer.model!r} answered in place of {self.model!r}; try again shortly")
        choice = answer.choices[0]
        return Completion(choice.message.content or "", finished=choice.finish_reason != "length")

    def _only_model(self) -> str:
        models = self.models()
        if len(models) != 1:
            raise self._error(f"the address names no model; {_choose(models)}")
        return models[0]

    def models(self) -> list[str]:
        with self._explained("a list of models"):
            response = self._api.models.with_raw_response.list(extra_headers=self._headers)
            return [model.id for model in _ModelList.model_validate_json(response.content).data]

    @contextmanager
    def _explained(self, expected: str) -> Iterator[None]:
        """Turn the package's errors into ours. They are not chained, since a server may echo the key."""
        wrong_address = "check that the address is an OpenAI-compatible API's, which mostly ends in /v1"
        try:
            yield
        except openai.APITimeoutError:
            fault = (
                f"no answer came in time (the limit is {self._timeout:g} s); check the server and try again"
            )
        except openai.APIConnectionError as error:
            fault = f"cannot connect ({error.__cause__}); check the address and that the server is running"
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            problem = "the key was refused" if self._key else "a key is needed"
            fault = f"{problem} (HTTP {error.status_code}); set ${KEY_VARIABLE} to this server's key"
        except openai.APIStatusError as error:
            body = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
            said = " ".join(self._masked(str(body or "no reason given")).split())[:300]
            if error.status_code == 429 or error.status_code >= 500:
                mend = "the server is busy or failing, so try again later"
            elif error.status_code in (400, 413, 422):
                mend = "check the model's name and context length, and that it takes JSON schemas"
            else:
                mend = wrong_address
            fault = f"HTTP {error.status_code} ({said}); {mend}"
        except ValidationError:
            fault = f"the answer is not {expected}; {wrong_address}"
        else:
            return
        raise self._error(fault) from None

    def _error(self, fault: str) -> EndpointError:
        return EndpointError(self._masked(f"{self.url}: {fault}"))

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


def _headers(key: str) -> dict[str, str | openai.Omit]:
    """Our key, and none of the headers that the package fills from the user's OpenAI account settings."""
    custom = [
        line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
    ]
    names = [name for name in ("OpenAI-Organization", "OpenAI-Project", *custom) if name]
    headers: dict[str, str | openai.Omit] = {
        name: openai.omit for name in names if name.lower() != "authorization"
    }
    return headers | {"Authorization": f"Bearer {key}" if key else openai.omit}


def _choose(models: Sequence[str]) -> str:
    if not models:
        return "the server lists none, so load one there"
    return f"end the address with one of {', '.join(f'#{model}' for model in models)}"
