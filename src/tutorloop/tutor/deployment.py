"""Which model speaks: a fixed one, or whichever version an alias points at."""

import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Lock
from typing import Protocol

from tutorloop.records import ReplyInput, UserError
from tutorloop.records.progress import say
from tutorloop.registry import Registry
from tutorloop.registry.catalogue import split_reference
from tutorloop.skills.asking import uninterrupted
from tutorloop.skills.client import Client, Request
from tutorloop.skills.prompts import Message
from tutorloop.tutor.lesson import Study

_IDLE_SECONDS = 900  # After which an earlier version is unloaded.
_PROBE = {
    "type": "object",
    "properties": {"zq": {"type": "string", "enum": ["xv7"]}},
    "required": ["zq"],
    "additionalProperties": False,
}


class NoModelError(UserError):
    """No version is ready to speak."""


@dataclass
class Voice:
    version: str
    client: Client
    studies: dict[str, Study] = field(default_factory=dict)
    used: float = field(default_factory=time.monotonic)


class Deployment(Protocol):
    @property
    def problem(self) -> str | None:
        """Why the wanted version is not the one that speaks."""

    def voice(self, kept: str | None = None) -> Voice:
        """The version that a lesson has had so far, if it may stay; or else the current one."""

    def refresh(self) -> None:
        """Called every few seconds, from one thread. It raises nothing."""


class Fixed:
    problem = None

    def __init__(self, version: str, client: Client) -> None:
        self._voice = Voice(version, client)

    def voice(self, kept: str | None = None) -> Voice:
        return self._voice

    def refresh(self) -> None:
        pass


@dataclass(frozen=True)
class Host:
    """Where versions run: in this process, or in an outside server."""

    open: Callable[[str], Client]
    """Checks the hashes of NAME@NUMBER, and loads it."""
    served: Callable[[], Collection[str]] | None = None
    """The versions that an outside server has now."""
    retry_seconds: float = 60


class Following:
    """`reference` is NAME@ALIAS, or NAME@NUMBER to pin a version."""

    def __init__(self, reference: str, registry: Registry, host: Host) -> None:
        self._reference, self._registry, self._host = reference, registry, host
        self._name, self._wanted = split_reference(reference)
        self._current: Voice | None = None
        self._voices: dict[str, Voice] = {}
        self._keepable: set[str] = set()
        self._failures: dict[str, tuple[float, str]] = {}
        self._loading = Lock()
        self.problem: str | None = None

    def voice(self, kept: str | None = None) -> Voice:
        if (voice := self._current) is None:
            raise NoModelError(self.problem or f"{self._reference} is not loaded yet")
        if kept != voice.version and kept in self._keepable:
            with suppress(UserError):
                voice = self._opened(kept)
        voice.used = time.monotonic()
        return voice

    def refresh(self) -> None:
        problem = None
        try:
            self.follow()
        except UserError as error:
            problem = f"{error}" + (f". {self._current.version} goes on speaking" if self._current else "")
        if problem and problem != self.problem:
            say(f"Warning: {problem}")
        self.problem = problem

    def follow(self) -> None:
        """Load and try the wanted version, then switch to it."""
        index = self._registry.index(self._name)
        keepable = {f"{self._name}@{number}" for number in index.versions.keys() - index.withdrawn()}
        served = self._host.served() if self._host.served else None
        if self._wanted.isdecimal():
            keepable = set()
        self._keepable = keepable if served is None else keepable.intersection(served)
        if self._wanted.isalpha() and self._wanted not in index.aliases:
            self._current = None  # Its only promotion was rolled back.
        wanted = f"{self._name}@{index.number_of(self._name, self._wanted)}"
        if served is not None and wanted not in served:
            self._voices.pop(wanted, None)  # What comes back under this name is tried afresh.
            raise UserError(f"the endpoint serves {', '.join(served) or 'nothing'}, and not yet {wanted}")
        voice = self._opened(wanted)
        if voice is not self._current:
            self._current = voice
            say(f"Speaking with {wanted}")
        for version, other in list(self._voices.items()):
            if other is not voice and (
                version not in self._keepable or time.monotonic() - other.used > _IDLE_SECONDS
            ):
                del self._voices[version]

    def _opened(self, version: str) -> Voice:
        if voice := self._voices.get(version):
            return voice
        with self._loading:
            if voice := self._voices.get(version):
                return voice
            retry_at, cause = self._failures.get(version, (0, ""))
            if time.monotonic() >= retry_at:
                try:
                    try_out(client := self._host.open(version))
                    self._voices[version] = voice = Voice(version, client)
                    return voice
                except Exception as error:  # Out of memory, for one. The tutor must outlive any of them.
                    cause = str(error) or type(error).__name__
                    self._failures[version] = time.monotonic() + self._host.retry_seconds, cause
            raise UserError(f"{version} cannot be used: {cause}")


def try_out(client: Client) -> None:
    """That it speaks with its own templates, and follows a schema that its prompt does not mention."""
    plain = [Message(role="user", content="Say hello.")]
    uninterrupted(client, Request(client.prompting.render(ReplyInput()), 8, 0.7, seed=0))
    probed = uninterrupted(client, Request(plain, 64, 0.7, 0, _PROBE))
    if "".join(probed.text.split()) != '{"zq":"xv7"}':
        raise UserError(
            "the server does not enforce JSON schemas; use one that does, such as vLLM or llama.cpp"
        )
