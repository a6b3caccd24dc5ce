"""Getting an answer of a given type out of a model, in a bounded number of attempts."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from tutorloop.records import UserError
from tutorloop.records.errors import explain
from tutorloop.skills.client import Client, Completion, Request
from tutorloop.skills.prompts import Message
from tutorloop.skills.tex import with_tex_escaped

Out = TypeVar("Out")

ATTEMPTS = 3


class NoAnswerError(UserError):
    """No attempt gave an answer that can be used."""


def answers(
    client: Client,
    prompts: Sequence[list[Message]],
    kind: type[Out],
    max_tokens: int,
    temperature: float,
    seed: int | None,
    attempts: int = ATTEMPTS,
) -> list[Out | NoAnswerError]:
    """An answer for each prompt, or the error in its place. Any type but `str` is asked for as JSON."""
    schema = None if kind is str else _shape(cast(Any, kind))[1]
    seeds = random.Random(seed)
    found: dict[int, Out | NoAnswerError] = {}
    waiting = list(range(len(prompts)))
    for _ in range(attempts):
        if not waiting:
            break
        requests = [
            Request(prompts[i], max_tokens, temperature, seeds.getrandbits(31), schema) for i in waiting
        ]
        for i, completion in zip(waiting, client.complete(requests), strict=True):
            found[i] = _parsed(completion, kind, max_tokens, attempts)
        waiting = [i for i in waiting if isinstance(found[i], NoAnswerError)]
    return [found[i] for i in range(len(prompts))]


def uninterrupted(client: Client, request: Request) -> Completion:
    """For trying a server out. Any one answer may be interrupted, but not that of every seed."""
    for attempt in range(ATTEMPTS):
        (completion,) = client.complete([replace(request, seed=request.seed + attempt)])
        if not completion.interruption:
            return completion
    raise NoAnswerError(
        f"the server ended each of {ATTEMPTS} trial answers ({completion.interruption}); see its log"
    )


def only(found: Sequence[Out | NoAnswerError]) -> Out:
    (answer,) = found
    if isinstance(answer, NoAnswerError):
        raise answer
    return answer


@lru_cache(maxsize=256)
def _shape(kind: Any) -> tuple[TypeAdapter[Any], dict[str, Any]]:
    adapter = TypeAdapter(kind)
    return adapter, adapter.json_schema()


def _parsed(completion: Completion, kind: type[Out], max_tokens: int, attempts: int) -> Out | NoAnswerError:
    text = completion.text.strip()
    if completion.interruption:
        fault = f"the server ended it ({completion.interruption})"
    elif not completion.finished:
        fault = f"it did not end within {max_tokens} tokens"
    elif not text:
        fault = "it was empty"
    elif kind is str:
        return cast(Out, text)
    else:
        try:
            return cast(Out, _shape(cast(Any, kind))[0].validate_json(with_tex_escaped(text)))
        except ValidationError as error:
            fault = f"it did not follow the schema ({explain(error, most=1)})"
    return NoAnswerError(f"the model gave no usable answer in {attempts} attempts; the last time {fault}")
