"""Having a model say one sentence, for many lessons in one batch.

A lesson is a generator. It yields each request that it needs, and is sent the completion.
"""

import json
import random
import re
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from tutorloop.records import Language, Turn
from tutorloop.records.base import Text
from tutorloop.records.moves import Speaker
from tutorloop.simulation.classroom.settings import NUMBER, WORDS, LessonSettings
from tutorloop.skills.client import Client, Completion, Request
from tutorloop.skills.untrained import Briefing, Prompt

Result = TypeVar("Result")
Speaking = Generator[tuple[Speaker, Request], Completion, Result]
Voices = Mapping[Speaker, Client]

TEMPERATURE = 0.7
_TURNS_HEARD = 3

_NUMBER = "-?[0-9]{1,4}([.,:/^][0-9]{1,3})?"
# With no comma, a sentence ends at its first pause.
_WORD = f"([A-Za-z$][A-Za-z0-9'/^-]{{0,13}}|{_NUMBER}[%a-z]{{0,2}})"
_HOLES: dict[Language, str] = {
    "en": f"{_WORD}( ({_WORD}|[+=×÷-])){{0,15}}",
    "zh": f"([一-鿿a-z+=×÷%]|{_NUMBER}){{1,24}}",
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


def cue_for(lesson: LessonSettings, speaker: Speaker, turns: Sequence[Turn], **fields: Any) -> Cue:
    setting = lesson.model_dump(include={"topic", "grade", "language"})
    return Cue(**setting, speaker=speaker, turns=turns[-_TURNS_HEARD:], **fields)


SAY, CHAT = (Prompt[Cue]("tutorloop.simulation.classroom", "class", name) for name in ("say", "chat"))


def run_batched(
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
        for identity, client in {id(voice): voice for voice in voices.values()}.items():
            if requests := asked.get(identity):
                answers.update(zip(requests, client.complete(list(requests.values())), strict=True))
        advance(len(answers))
    return [results[number] for number in range(len(lessons))]


def say(cue: Cue, frame: str | None, voices: Voices, chance: random.Random) -> Speaking[str | None]:
    """One attempt. With a frame, a schema holds the model to it."""
    text: dict[str, object] = {"type": "string", "maxLength": 160}
    if frame:
        text = {"type": "string", "pattern": pattern_of(frame, cue.language)}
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


def say_at_random(cue: Cue, frame: str | None, voices: Voices, chance: random.Random) -> Speaking[str | None]:
    """In place of `say`, with no model: it shows how much of a result the frames alone bring."""
    yield from ()
    words = re.findall(r"\w+", " ".join([cue.topic, *(turn.content.lower() for turn in cue.turns)])) or ["hm"]
    filled = re.sub(NUMBER, lambda _: str(chance.randrange(100)), frame or WORDS)
    return re.sub(WORDS, lambda _: " ".join(chance.choices(words, k=4)), filled)


def pattern_of(frame: str, language: Language) -> str:
    fixed = re.sub(r"[.?*+()\[\]{}|^$]", r"\\\g<0>", frame)
    return f"^{fixed.replace(WORDS, _HOLES[language]).replace(NUMBER, _NUMBER)}$"


def sentences_in(completion: Completion) -> list[str]:
    """A last one that was cut short is left out, unless it is the only one."""
    found = [sentence for sentence in _SENTENCE.findall(completion.text) if any(map(str.isalnum, sentence))]
    return found if completion.finished else found[:-1] or found


def quotable(text: str) -> str:
    """What a frame can hold of it."""
    return re.sub(rf'["\\{WORDS}{NUMBER}]', "", text)[-120:]
