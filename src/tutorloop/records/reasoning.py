"""Telling a model's reply from the reasoning that it wrote first, which often holds the answer."""

import re
from collections import Counter

from pydantic import ValidationInfo

REASONING = "a model's reasoning"
"""What it is counted as, where it is left out."""
NOTHING_SAID = "…"
"""Keeps the place of a stored output that was all reasoning."""

_TAG = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"

# The marks of each family of models. One between backticks is being talked about, and is text.
_MARK = re.compile(
    rf"""
    (?!(?<=`)[^`\s]+`(?!`))
    (?:
        (?P<opening>
            <{_TAG}\s*> | (?-i:\[THINK\]) | ◁think▷ | <\|(?:start_thinking|begin_of_thought)\|>
            | <\|channel\|>analysis | <\|channel>thought | <\|content_thinking\|>
            | (?:^\s*|assistant\ )to=self<\|message\|>
        )
        | </{_TAG}\s*> | \[/THINK\] | ◁/think▷ | <\|(?:end_thinking|end_of_thought)\|>
        | <\|channel\|>final(?:\s*<\|constrain\|>\w+)?<\|message\|> | <channel\|> | assistantfinal
        | <\|content_text\|> | to=user<\|message\|>
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)


def without_reasoning(text: str) -> str:
    """What a model says to its reader. Text that holds no reasoning comes back as it is.

    A closing mark with no opening one ends reasoning that the chat template opened, so all before it
    goes. An opening mark that is never closed was cut off, so all after it goes. The result may be empty.
    """
    said: list[str] = []
    start, inside = 0, False
    for mark in _MARK.finditer(text):
        if not inside and mark["opening"]:
            said.append(text[start : mark.start()])
        elif not inside:
            said.clear()
        start, inside = mark.end(), bool(mark["opening"])
    if not start:
        return text
    if not inside:
        said.append(text[start:])
    return " ".join(filter(None, map(str.strip, said)))


def as_stored(output: str, info: ValidationInfo) -> str:
    """For a record's validator. A Counter that is given as the validation's context counts what goes."""
    said = without_reasoning(output)
    if said != output and isinstance(info.context, Counter):
        info.context[REASONING] += 1
    return said
