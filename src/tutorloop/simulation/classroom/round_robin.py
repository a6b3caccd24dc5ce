"""Plainly prompted agents who speak in turn, to compare the classroom with."""

import random
from itertools import cycle

from tutorloop.records import Turn
from tutorloop.records.moves import Speaker
from tutorloop.simulation.classroom import speech
from tutorloop.simulation.classroom.settings import LessonSettings
from tutorloop.simulation.classroom.speech import Speaking, Voices
from tutorloop.skills.client import Request

_TOKENS = 48
_SPEAKERS: tuple[Speaker, ...] = "teacher", "student"


def round_robin(settings: LessonSettings, voices: Voices, seed: int, utterances: int) -> Speaking[list[Turn]]:
    """The teacher, then a student, and so on. Each sentence is an utterance, as in a real transcript."""
    chance, turns = random.Random(seed), list(settings.opening)
    for speaker, _ in zip(cycle(_SPEAKERS), range(2 * utterances)):
        messages = speech.CHAT.fit(voices[speaker], speech.cue_for(settings, speaker, turns))
        answer = yield speaker, Request(messages, _TOKENS, speech.TEMPERATURE, chance.getrandbits(31))
        role = "tutor" if speaker == "teacher" else "student"
        turns += [
            Turn.model_validate({"role": role, "content": sentence})
            for sentence in speech.sentences_in(answer)
        ]
        if len(turns) - len(settings.opening) >= utterances:
            break
    return turns
