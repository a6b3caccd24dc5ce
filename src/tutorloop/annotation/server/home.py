"""The folder that holds one local server's data, credentials and logs."""

import os
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field

from tutorloop.records.errors import located
from tutorloop.records.files import write_text

OWNER = "owner"


def _secret() -> str:
    return secrets.token_hex(20)


class Settings(BaseModel):
    """What a home keeps from one start to the next."""

    port: int = 6900
    owner_password: str = Field(default_factory=_secret, repr=False)
    api_key: str = Field(default_factory=_secret, repr=False)
    session_secret: str = Field(default_factory=_secret, repr=False)
    redis_password: str = Field(default_factory=_secret, repr=False)
    opensearch_password: str = Field(default_factory=_secret, repr=False)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


@dataclass(frozen=True)
class Home:
    folder: Path

    @classmethod
    def default(cls) -> Self:
        return cls(Path(os.environ.get("TUTORLOOP_ARGILLA") or "~/.tutorloop/argilla").expanduser().resolve())

    @property
    def settings_file(self) -> Path:
        return self.folder / "credentials.json"

    def log(self, service: str) -> Path:
        return self.folder / "logs" / f"{service}.log"

    def settings(self) -> Settings | None:
        """None until the first `annotate up`."""
        if not self.settings_file.exists():
            return None
        with located(self.settings_file):
            return Settings.model_validate_json(self.settings_file.read_bytes())

    def save(self, settings: Settings) -> None:
        write_text(self.settings_file, settings.model_dump_json(indent=2) + "\n")
