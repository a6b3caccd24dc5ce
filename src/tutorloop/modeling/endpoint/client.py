"""Getting completions from a server, in whatever form it takes requests."""

import json
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Lock
from typing import Any

from tutorloop.modeling.control import escape_control_tokens
from tutorloop.modeling.endpoint.address import Address
from tutorloop.modeling.endpoint.answers import Answer, ModelList
from tutorloop.modeling.endpoint.connection import Connection, interruption_in, reason_in
from tutorloop.modeling.endpoint.dialect import Dialect, Schemas, Thinking
from tutorloop.modeling.endpoint.schemas import as_json, follows, without_lengths
from tutorloop.records.progress import say
from tutorloop.skills.client import Completion, Request
from tutorloop.skills.prompts import Message, Prompting

_TOKENS_PER_MESSAGE = 8  # A chat template's role marks.


class EndpointClient:
    """`url` is `http(s)://HOST:PORT/v1#MODEL?FIELD=VALUE`. Without a model, the server must list exactly one.

    `timeout` is the seconds that one attempt waits for an answer. `retries` more attempts follow a timeout,
    a lost connection or a server error, and a rate limit is waited out for `patience` seconds. `fields` go
    into each request, under those of `url`.

    `exact` is for a version that was gated. It is an error if a model of another name answers, since some
    servers answer to any name, and a schema is never moved into the prompt.
    """

    def __init__(
        self,
        url: str,
        prompting: Prompting | None = None,
        *,
        timeout: float = 120,
        retries: int = 2,
        patience: float = 180,
        concurrency: int = 8,
        exact: bool = False,
        fields: Mapping[str, Any] | None = None,
    ) -> None:
        self.prompting = prompting or Prompting()
        self._concurrency, self._exact = concurrency, exact
        address = Address.parse(url, fields)
        self._connection = Connection(address, timeout, retries, patience)
        self.url, self.model = address.url, address.model or self._only_model()
        self._address = replace(address, model=self.model)

        # What the server's answers have shown.
        self._dialect = Dialect()
        self._taken: set[str] = set()
        self._schemas: dict[str, Schemas] = {}
        self._takes_lengths = False
        self._warned: set[str] = set()
        self._learning = Lock()

    @property
    def query(self) -> str:
        """The end of `url` that sets request fields, or nothing."""
        return self._address.query

    def length(self, messages: list[Message]) -> int:
        """An estimate that errs high, since the tokenizer is on the server.

        It counts a token for every four letters of a word, one for each digit, sign and line break,
        and two for each Chinese or other non-ASCII character.
        """
        text = "\n".join(escape_control_tokens(message["content"]) for message in messages)
        pieces = re.findall(r"[A-Za-z]{1,4}|[^ ]| (?=[ \d])", text)
        wide = len(text) - len(text.encode("ascii", "ignore"))
        return len(pieces) + wide + _TOKENS_PER_MESSAGE * len(messages)

    def models(self) -> list[str]:
        listed = self._connection.read(self._connection.send("models"), ModelList, "a list of models")
        return [model.id for model in listed.data or ()]

    def complete(self, requests: Sequence[Request]) -> list[Completion]:
        if len(requests) == 1:  # On this thread, so that Ctrl-C in a chat does not wait for the answer.
            return [self._complete(requests[0])]
        with ThreadPoolExecutor(self._concurrency) as pool:
            return list(pool.map(self._complete, requests))  # A failure cancels those not yet sent.

    def _complete(self, request: Request) -> Completion:
        """Strings go unbounded, so that they can hold TeX. Bounds are for a model that does not end them."""
        if request.schema is None or self._takes_lengths:
            return self._negotiated(request)
        unbounded = without_lengths(request.schema)
        completion = self._negotiated(replace(request, schema=unbounded))
        is_enforced = self._schemas.get(json.dumps(unbounded)) == Schemas.ENFORCED
        if unbounded == request.schema or not is_enforced or completion.interruption:
            return completion
        if completion.finished and follows(completion.text, request.schema):
            return completion
        return self._negotiated(request)

    def _negotiated(self, request: Request) -> Completion:
        """Each pass moves the dialect one way along a finite path, so the loop ends."""
        key = json.dumps(request.schema)
        dialect = replace(self._dialect, schemas=self._schemas.get(key, Schemas.ENFORCED))
        cause = None
        while True:
            body = dialect.body(request, self._address)
            response = self._connection.send("chat/completions", body)
            if interruption := interruption_in(response):
                return Completion("", finished=False, interruption=interruption)
            if response.status_code in (400, 422):
                reason = reason_in(response)
                if cause is None or not dialect.is_blamed_by(reason):
                    cause = response
                if simpler := self._after_refusal(dialect, body, reason, key):
                    dialect = simpler
                    continue
                response = cause
            if response.status_code == 404 and self.model not in (models := self.models()):
                raise self._connection.error(f"no model is named {self.model!r}; {_choose(models)}")
            answer = self._connection.read(response, Answer, "a chat completion")
            if self._exact and answer.model != self.model:
                raise self._connection.error(
                    f"{answer.model!r} answered in place of {self.model!r}; try again shortly"
                )
            completion, asked = _completion(answer, request), dialect
            if answer.reasoned:
                dialect = dialect.after_thinking(self._address)
            if completion.finished and self._ignored_schema(request, completion, dialect):
                dialect = replace(dialect, schemas=Schemas.ALSO_IN_PROMPT)
            self._learn(dialect, body, answer, key)
            is_crowded_out = answer.finish_reason == "length" and dialect.thinking > asked.thinking
            if not is_crowded_out and dialect.schemas == asked.schemas:
                return completion

    def _after_refusal(self, dialect: Dialect, body: dict[str, Any], reason: str, key: str) -> Dialect | None:
        ours = body.keys() - self._address.fields.keys() - ({"response_format"} if self._exact else set())
        untried = (ours - self._taken) | (set() if key in self._schemas else {"response_format"})
        return dialect.after_refusal(reason, ours, untried)

    def _ignored_schema(self, request: Request, completion: Completion, dialect: Dialect) -> bool:
        if request.schema is None or self._exact or dialect.schemas != Schemas.ENFORCED:
            return False
        return not follows(completion.text, without_lengths(request.schema))

    def _learn(self, dialect: Dialect, body: dict[str, Any], answer: Answer, key: str) -> None:
        """Only from a request that was answered: a refusal may have been for its text."""
        findings = {
            "takes no temperature, so it samples at its own": "temperature" in dialect.refused,
            "does not enforce a JSON schema, so that goes in the prompt": dialect.schemas != Schemas.ENFORCED,
            f"thinks before it answers, so it gets {self._address.thinking_tokens} more tokens": (
                dialect.thinking == Thinking.UNSTOPPABLE
            ),
        }
        with self._learning:
            self._dialect = self._dialect.with_findings(dialect)
            self._taken |= body.keys()
            self._schemas[key] = max(dialect.schemas, self._schemas.get(key, Schemas.ENFORCED))
            self._takes_lengths = answer.is_from_llama_cpp
            for finding in [text for text, holds in findings.items() if holds and text not in self._warned]:
                self._warned.add(finding)
                say(f"Note: {self.model} {finding}")

    def _only_model(self) -> str:
        models = self.models()
        if len(models) != 1:
            raise self._connection.error(f"the address names no model; {_choose(models)}")
        return models[0]


def _completion(answer: Answer, request: Request) -> Completion:
    """What thinking leaves of its budget is not the reply's to use."""
    text, reason = answer.reply, answer.finish_reason
    return Completion(
        text if request.schema is None else as_json(text),
        finished=reason == "stop" and (answer.reply_tokens or 0) <= request.max_tokens,
        interruption=None if reason in ("stop", "length") else reason,
    )


def _choose(models: Sequence[str]) -> str:
    if not models:
        return "the server lists none, so load one there"
    return f"end the address with one of {', '.join(f'#{model}' for model in models)}"
