"""What one server takes in a request. It is learned from the server's answers, never from its name."""

import re
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, Literal, Self

from tutorloop.modeling.control import escape_control_tokens
from tutorloop.modeling.endpoint.address import Address, merged
from tutorloop.modeling.endpoint.schemas import instruction
from tutorloop.skills.client import Request
from tutorloop.skills.prompts import Message

# Training and the gate sample from the whole distribution. A server would use its own defaults, or the
# model folder's. `repeat_penalty` is llama.cpp's name.
_PLAIN_SAMPLING = {
    "top_p": 1.0,
    "top_k": -1,
    "min_p": 0.0,
    "presence_penalty": 0.0,
    "frequency_penalty": 0.0,
    "repetition_penalty": 1.0,
    "repeat_penalty": 1.0,
}
_NO_THINKING = {
    "chat_template_kwargs": {"enable_thinking": False},  # vLLM, SGLang and llama.cpp.
    "enable_thinking": False,  # DashScope.
    "thinking": {"type": "disabled"},  # DeepSeek.
}
# Ollama's and OpenAI's. vLLM hands it to the chat template, where it could change a trained tutor's
# prompt, so it is sent only to a model that has been seen to think.
_NO_EFFORT = {"reasoning_effort": "none"}
_OPTIONAL = frozenset([*_PLAIN_SAMPLING, *_NO_THINKING, *_NO_EFFORT, "seed"])
_USERS_SWITCHES = {"enable_thinking", "thinking", "reasoning", "reasoning_effort"}
# Gemma 2's words, OpenAI's and early Mistral's. A refusal that only quotes the request names the role too.
_NO_SYSTEM_ROLE = re.compile(r"(?i)system role not supported|not support 'system'|roles must alternate")


class Thinking(IntEnum):
    NOT_SEEN = 0
    SEEN = 1
    UNSTOPPABLE = 2


class Schemas(IntEnum):
    """How one is asked for, from the best way down."""

    ENFORCED = 0
    ALSO_IN_PROMPT = 1
    JSON_MODE = 2
    ONLY_IN_PROMPT = 3


@dataclass(frozen=True)
class Dialect:
    refused: frozenset[str] = frozenset()
    guessed: frozenset[str] = frozenset()
    """Of one request: those of `refused` that the server did not name."""
    limit: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    thinking: Thinking = Thinking.NOT_SEEN
    schemas: Schemas = Schemas.ENFORCED
    """Of one schema, since a server may refuse one and enforce the rest."""
    has_system_role: bool = True
    unlimited: bool = False
    """Of one request, whose limit is more than the server has room for."""

    def body(self, request: Request, address: Address) -> dict[str, Any]:
        messages = [said | {"content": escape_control_tokens(said["content"])} for said in request.messages]
        body: dict[str, Any] = {
            "model": address.model,
            "messages": messages,
            "temperature": request.temperature,
            "seed": request.seed % 2**31,  # Servers refuse or wrap larger ones.
            **_PLAIN_SAMPLING,
        }
        if not (self.unlimited or address.fields.keys() & {"max_tokens", "max_completion_tokens"}):
            thinks = self.thinking == Thinking.UNSTOPPABLE
            body[self.limit] = request.max_tokens + (address.thinking_tokens if thinks else 0)
        if not _sets_thinking(address.fields):
            body |= _NO_THINKING | (_NO_EFFORT if self.thinking else {})
        if request.schema is not None:
            if self.schemas or "response_format" in address.fields:
                messages[0]["content"] += f"\n\n{instruction(request.schema)}"
            if self.schemas < Schemas.JSON_MODE:
                schema = {"name": "answer", "schema": request.schema, "strict": True}
                body["response_format"] = {"type": "json_schema", "json_schema": schema}
            elif self.schemas == Schemas.JSON_MODE:
                body["response_format"] = {"type": "json_object"}
        if not self.has_system_role:
            body["messages"] = _without_system_role(messages)
        kept = {name: value for name, value in body.items() if name not in self.refused}
        return {name: value for name, value in merged(kept, address.fields).items() if value is not None}

    def after_refusal(self, reason: str, ours: set[str], untried: set[str]) -> Self | None:
        """The dialect to try next, if there is one. It gives up what costs least.

        `ours` are the request's fields that may change. Where the reason names none of them, the blame
        falls on those in `untried`, which the server has never yet taken.
        """
        words = _words_of(reason)
        if self.has_system_role and _NO_SYSTEM_ROLE.search(reason):
            return replace(self, has_system_role=False)
        if named := (words & ours & _OPTIONAL) or (words & ours & {"temperature"}):
            return replace(self, refused=self.refused | named)
        if "max_tokens" in ours and "max_completion_tokens" in words:
            return replace(self, limit="max_completion_tokens")
        if self.limit in ours and (words & {"max_tokens", self.limit} or words >= {"context", "length"}):
            return replace(self, unlimited=True)
        is_format = "response_format" in ours and words & {"response_format", "json_schema", "json", "schema"}
        if not is_format and (suspects := ours & untried & _OPTIONAL):
            return replace(self, refused=self.refused | suspects, guessed=self.guessed | suspects)
        if is_format or "response_format" in ours & untried:
            return replace(self, schemas=Schemas(max(self.schemas + 1, Schemas.JSON_MODE)))
        return None

    def is_blamed_by(self, reason: str) -> bool:
        """Whether the server asks for a field left out on a guess. An earlier refusal then has the cause."""
        return not self.guessed.isdisjoint(_words_of(reason))

    def after_thinking(self, address: Address) -> Self:
        has_switch_left = self.thinking == Thinking.NOT_SEEN and not _sets_thinking(address.fields)
        return replace(self, thinking=Thinking.SEEN if has_switch_left else Thinking.UNSTOPPABLE)

    def with_findings(self, other: "Dialect") -> Self:
        """With what one request has found that holds for all."""
        limit = self.limit if other.unlimited or other.limit == "max_tokens" else other.limit
        thinking = max(self.thinking, other.thinking)
        return replace(
            self,
            refused=self.refused | other.refused,
            limit=limit,
            thinking=thinking,
            has_system_role=self.has_system_role and other.has_system_role,
        )


def _words_of(reason: str) -> set[str]:
    return set(re.findall(r"[a-z_]+", reason.lower()))


def _without_system_role(messages: list[Message]) -> list[Message]:
    """The instructions open the first user's turn, as they do for such a model in this process."""
    first, *rest = messages
    if first["role"] != "system":
        return messages
    asked = [rest.pop(0)["content"]] if rest and rest[0]["role"] == "user" else []
    return [{"role": "user", "content": "\n\n".join([first["content"], *asked])}, *rest]


def _sets_thinking(fields: dict[str, Any]) -> bool:
    """Whether the user has chosen, in which case none of our switches is sent."""
    template = fields.get("chat_template_kwargs")
    chosen = fields | (template if isinstance(template, dict) else {})
    return any(chosen.get(name) is not None for name in _USERS_SWITCHES)
