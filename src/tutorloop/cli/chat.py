"""`chat`."""

import sys
from collections.abc import Iterator

from tutorloop.records import Exercise, ReplyInput, Turn
from tutorloop.records.progress import say


def chat(
    model: str,
    /,
    *,
    problem: str = "",
    registry: str | None = None,
    temperature: float = 0.7,
    seed: int | None = None,
) -> None:
    """Talk to a tutor as its student. Ctrl-D ends.

    Parameters
    ----------
    model
        NAME@ALIAS in the registry, a folder, a hub name, or an endpoint as URL#MODEL.
    problem
        The problem that you are working on.
    registry
        The registry's folder or URL, where it is not the default one.
    temperature
        0 always takes the likeliest token.
    seed
        Makes the replies repeatable.
    """
    from tutorloop.pipelines.models import open_client
    from tutorloop.skills.asking import NoAnswerError
    from tutorloop.skills.prompts import TooLongError
    from tutorloop.skills.skill import reply

    client = open_client(model, registry)
    exercise = Exercise(question=problem) if problem.strip() else None
    turns: tuple[Turn, ...] = ()
    say("Write as the student. Ctrl-D ends.")
    for line in typed_lines():
        asked = (*turns, Turn(role="student", content=line))
        try:
            answer = reply(
                client, ReplyInput(problem=exercise, turns=asked), temperature=temperature, seed=seed
            )
        except (NoAnswerError, TooLongError) as error:
            say(f"No reply: {error}")
            continue
        print(f"Tutor: {answer}", flush=True)
        turns = (*asked, Turn(role="tutor", content=answer))


def typed_lines() -> Iterator[str]:
    """Those with text in them, until Ctrl-D or Ctrl-C."""
    while True:
        try:
            if line := input("You: " if sys.stdin.isatty() else "").strip():
                yield line.encode().decode()
        except (EOFError, KeyboardInterrupt):
            return
        except UnicodeError:
            say("That line is not UTF-8; set the terminal to UTF-8, and type it again")
