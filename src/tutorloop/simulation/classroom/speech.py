"""Having a model say one sentence, for many lessons in one batch.

A lesson is a generator. It yields each request that it needs, and is sent the completion.
"""

import json
import random
import re
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

from tutorloop.records import Language, Turn
from tutorloop.records.base import Text
from tutorloop.records.moves import Speaker
from tutorloop.simulation.classroom.settings import NUMBER, WORDS
from tutorloop.skills.client import Client, Completion, Request
from tutorloop.skills.untrained import Briefing, Prompt

Result = TypeVar("Result")
Speaking = Generator[tuple[Speaker, Request], Completion, Result]
Voices = Mapping[Speaker, Client]

TEMPERATURE = 0.7
TURNS_HEARD = 3

_WORD = "[A-Za-z0-9$][A-Za-z0-9'/%-]{0,13}"  # With no comma, a sentence ends at its first pause.
_HOLES: dict[Language, str] = {
    "en": f"{_WORD}( ({_WORD}|[+=×÷-])){{0,15}}",
    "zh": "[一-鿿0-9/+=×÷%]{1,24}",
}
_SENTENCE = re.compile(r"\S.*?(?:[.!?]+[\"')]?(?=\s|$)|[。！？]+”?|$)", re.MULTILINE)


class Cue(Briefing):
    topic: Text
    grade: Text | None
    speaker: Speaker
    turns: tuple[Turn, ...]
    about: tuple[Text, ...] = ()
    """The speaker's level, or the teacher's way of teaching."""
    feelings: tuple[str, ...] = ()
    error: Text | None = None
    instruction: Text | None = None


SAY, CHAT = (Prompt[Cue]("tutorloop.simulation.classroom", "class", name) for name in ("say", "chat"))


def together(
    lessons: Sequence[Speaking[Result]], voices: Voices, advance: Callable[[int], None] = lambda count: None
) -> list[Result]:
    results: dict[int, Result] = {}
    answers: dict[int, Completion | None] = dict.fromkeys(range(len(lessons)))
    while answers:
        asked: dict[int, dict[int, Request]] = {}  # By the client's identity, then by lesson.
        for number, answer in answers.items():
            try:
                speaker, request = lessons[number].send(answer) if answer else next(lessons[number])
                asked.setdefault(id(voices[speaker]), {})[number] = request
            except StopIteration as end:
                results[number] = end.value
        answers = {}
        for identity, client in {id(own): own for own in voices.values()}.items():
            if requests := asked.get(identity):
                answers.update(zip(requests, client.complete(list(requests.values())), strict=True))
        advance(len(answers))
    return [results[number] for number in range(len(lessons))]


def say(cue: Cue, frame: str | None, voices: Voices, chance: random.Random) -> Speaking[str | None]:
    """One attempt. With a frame, a schema holds the model to it."""
    text: dict[str, object] = {"type": "string", "maxLength": 160}
    if frame:
        fixed = re.sub(r"[.?*+()\[\]{}|^$]", r"\\\g<0>", frame)
        pattern = fixed.replace(WORDS, _HOLES[cue.language]).replace(NUMBER, "[0-9]{1,3}(/[1-9][0-9]?)?")
        text = {"type": "string", "pattern": f"^{pattern}$"}
    schema = {
        "type": "object",
        "properties": {"say": text},
        "required": ["say"],
        "additionalProperties": False,
    }
    messages = SAY.fit(voices[cue.speaker], cue)
    answer = yield cue.speaker, Request(messages, 192, TEMPERATURE, chance.getrandbits(31), schema)
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        return " ".join(json.loads(answer.text)["say"].split()) or None
    return None


def sentences_in(completion: Completion) -> list[str]:
    """A last one that was cut short is left out, unless it is the only one."""
    found = [own for own in _SENTENCE.findall(completion.text) if any(map(str.isalnum, own))]
    return found if completion.finished else found[:-1] or found


def quotable(text: str) -> str:
    """What a frame can hold of it."""
    return re.sub(rf'["\\{WORDS}{NUMBER}]', "", text)[-120:]
