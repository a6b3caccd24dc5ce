"""The evaluation section of a recipe. This module loads without torch."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from tutorloop.records import Strict


class EvaluationSettings(Strict):
    sources: tuple[str, ...] = Field(min_length=1)
    split: Literal["dev", "test"] = "test"
    """Choose settings on `dev`, and report `test`."""
    prompts: PositiveInt = 200
    max_prompt_tokens: PositiveInt | None = None
    """Longer prompts are not used."""
    samples_per_prompt: PositiveInt = 2
    max_new_tokens: PositiveInt = 128
    temperature: PositiveFloat = 0.7
