"""Telling a model's reply from the reasoning that it wrote first, which often holds the answer."""

import re

_TAG = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"

# The marks of each family of models. One between backticks is being talked about, and is text.
_MARK = re.compile(
    rf"""
    (?!(?<=`)[^`\s]+`(?!`))
    (?:
        (?P<opening>
            <{_TAG}\s*> | (?-i:\[THINK\]) | ◁think▷ | <\|(?:start_thinking|begin_of_thought)\|>
            | <\|channel\|>analysis | <\|channel>thought
        )
        | </{_TAG}\s*> | \[/THINK\] | ◁/think▷ | <\|(?:end_thinking|end_of_thought)\|>
        | <\|channel\|>final(?:\s*<\|constrain\|>\w+)?<\|message\|> | <channel\|>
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
