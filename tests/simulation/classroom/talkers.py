"""A scripted class, and made-up lessons with talk moves."""

import json
import random
from itertools import count

from tutorloop.records.moves import MOVES
from tutorloop.simulation.classroom.lesson import Lesson
from tutorloop.simulation.classroom.settings import load_lesson, load_library
from tutorloop.simulation.classroom.speech import run_batched
from tutorloop.skills.client import Completion
from tutorloop.skills.prompts import Prompting

LIBRARY = load_library()
_CODES = "123458912345"
_WORDS = [
    "look",
    "listen",
    "agree",
    "same",
    "meaning",
    "many",
    "why",
    "okay",
    "friend",
    "help",
    "got",
    "because",
]


class Talker:
    prompting = Prompting()

    def __init__(self, hint="Look at it again. What do you see?", sentence=lambda seed: f"Sentence {seed}."):
        self.hint, self.sentence, self.batches = hint, sentence, []

    def length(self, messages):
        return sum(len(message["content"]) for message in messages) // 4

    def complete(self, requests):
        self.batches.append(requests)
        texts = (
            json.dumps({"say": self.sentence(own.seed)}) if own.schema else self.hint for own in requests
        )
        return [Completion(text, True) for text in texts]


def play(seeds=(0,), model=None, lesson="fractions-en", **changes):
    settings, voices = (
        load_lesson(lesson, LIBRARY, **{"test": []} | changes),
        dict.fromkeys(["teacher", "student"], model or Talker()),
    )
    return run_batched([Lesson(settings, LIBRARY, voices, seed).play() for seed in seeds], voices)


def write_lessons(folder, train=24, test=4):
    """As TalkMoves has them, but in CSV. One word gives each move away."""
    folder.mkdir()
    chance, numbers, index = random.Random(0), count(), ["path,split,grade"]
    for number, split in enumerate(["train"] * train + ["test"] * test):
        rows = ["Speaker,Sentence,Teacher Tag,Student Tag"]
        for at in chance.choices(range(len(MOVES)), range(1, 13), k=50):
            tags = f"{_CODES[at]} - a," if at < 7 else f",{_CODES[at]} - b"
            rows.append(f"{MOVES[at][0][0].upper()},{_WORDS[at]} {next(numbers) % 9},{tags}")
        (folder / f"{number}.csv").write_text("\n".join(rows))
        index.append(f"{number}.csv,{split},5th")
    (folder / "lessons.csv").write_text("\n".join(index))
    return folder
