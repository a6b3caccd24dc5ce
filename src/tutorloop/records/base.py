"""What every stored model shares."""

import hashlib
import json
import re
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, StringConstraints
from pydantic_core import to_jsonable_python

Language = Literal["en", "zh"]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Strict(BaseModel):
    """Immutable, and an unknown key is an error. An answer saved as 18 reads as "18"."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )


class Source(Strict):
    """Where a record came from. Model cards repeat the licence and the credit."""

    name: Text
    licence: str | None = None
    credit: str | None = None


class Labeller(Strict):
    """Who made a label."""

    kind: Literal["person", "public_set", "model"]
    name: Text


def digest(*content: object) -> str:
    """Sixteen hex digits that depend on the content alone: the same in every process."""
    # Unset fields are left out, so that adding an optional field to a model changes no id.
    plain = to_jsonable_python(content, exclude_none=True)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:16]


def language_of(text: str) -> Language:
    """Chinese when Han characters outnumber Latin words; single letters are taken for variables."""
    han = len(re.findall(r"[\u4e00-\u9fff]", text))
    return "zh" if han > len(re.findall(r"[A-Za-z]{2,}", text)) else "en"
