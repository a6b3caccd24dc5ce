"""Skills that no stage trains. Their templates come with the code, not with a checkpoint."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import resources
from typing import Any, Generic, Literal, TypeVar

from jinja2 import Template
from pydantic import create_model

from tutorloop.records import Language, Strict
from tutorloop.records.inputs import Situation
from tutorloop.skills.asking import ATTEMPTS, NoAnswerError, answers, only
from tutorloop.skills.client import Client
from tutorloop.skills.prompts import Message, compiled, current_templates, fitted


class Briefing(Situation):
    """The base of an untrained skill's input."""

    language: Language


In = TypeVar("In", bound=Briefing)
Out = TypeVar("Out")
Option = TypeVar("Option", bound=str)

_CHOICE_TOKENS = 96


@dataclass(frozen=True)
class Prompt(Generic[In]):
    """The macro `name` in `package`'s templates/`file`.LANGUAGE.jinja. It can use the shared macros."""

    package: str
    file: str
    name: str

    def render(self, given: In) -> list[Message]:
        macros: Any = _template(self.package, self.file, given.language).make_module(dict(given))
        return [
            Message(role="system", content=macros.system().strip()),
            Message(role="user", content=getattr(macros, self.name)().strip()),
        ]

    def fit(self, client: Client, given: In) -> list[Message]:
        return fitted(self.render, given, client.length, client.prompting.max_tokens)


@dataclass(frozen=True)
class Untrained(Generic[In, Out]):
    prompt: Prompt[In]
    output_type: type[Out]
    max_tokens: int
    temperature: float = 0.7
    attempts: int = ATTEMPTS

    def __call__(self, client: Client, given: In, *, seed: int | None = None) -> Out:
        return only(self.batch(client, [given], seed=seed))

    def batch(
        self, client: Client, inputs: Sequence[In], *, seed: int | None = None
    ) -> list[Out | NoAnswerError]:
        prompts = [self.prompt.fit(client, given) for given in inputs]
        return answers(
            client, prompts, self.output_type, self.max_tokens, self.temperature, seed, self.attempts
        )


@dataclass(frozen=True)
class Router(Generic[In]):
    """It picks one of the options that its input lists as `options`. With one option, no model is asked."""

    prompt: Prompt[In]

    def __call__(
        self, client: Client, given: In, options: Sequence[Option], *, seed: int | None = None
    ) -> Option:
        if len(options) == 1:
            return options[0]
        skill = Untrained(self.prompt, _choice(self.prompt.name, tuple(options)), _CHOICE_TOKENS, 0.3)
        chosen: Option = skill(client, given.model_copy(update={"options": tuple(options)}), seed=seed).choice
        return chosen


@lru_cache(maxsize=256)
def _choice(name: str, options: tuple[str, ...]) -> Any:
    kind: Any = Literal[options]
    return create_model(name, __base__=Strict, choice=(kind, ...))


@cache
def _template(package: str, file: str, language: Language) -> Template:
    template = resources.files(package) / "templates" / f"{file}.{language}.jinja"
    return compiled(current_templates()[f"shared.{language}.jinja"] + template.read_text("utf-8"))
