"""The nine tasks: each one's file, prompt, stop strings and metric."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

from tutorloop.evaluation.mathtutorbench import TaskName, items, marking
from tutorloop.skills.prompts import Message, compiled

MAX_NEW_TOKENS = 2048

_SPEAKER = re.compile(r"\ATeacher(?: \([^)]*\))?:")


@dataclass(frozen=True)
class Task:
    metric: str
    file: str
    """Below the folder that `data download` fills."""
    items_of: Callable[[Any], list[items.Item]]
    macro: str
    stops: tuple[str, ...]
    mark: Callable[[str, items.Item], marking.Mark] | None = None
    """None where a judge compares the answer with the teacher's reply."""

    def prompt(self, item: items.Item) -> list[Message]:
        return [
            Message(role="system", content=render(f"{self.macro}_instruction")),
            Message(role="user", content=render(self.macro, item)),
        ]

    def answer_in(self, text: str) -> str:
        """What comes before the first stop string, without the speaker's label."""
        text = _SPEAKER.sub("", text.strip()).strip()
        for stop in self.stops:
            text = text.partition(stop)[0]
        return text.strip()


def render(macro: str, *arguments: object) -> str:
    return str(getattr(_macros(), macro)(*arguments)).strip()


@cache
def _macros() -> object:
    folder = resources.files("tutorloop.evaluation.mathtutorbench")
    return compiled((folder / "prompts.en.jinja").read_text("utf-8")).module


def _on_solutions(
    metric: str, macro: str, mark: Callable[[str, items.Item], marking.Mark], *stops: str
) -> Task:
    return Task(metric, "stepverify/dataset.json", items.solutions, macro, ("Problem:", *stops), mark)


def _on_dialogues(macro: str, file: str) -> Task:
    return Task("win rate", f"mathtutorbench/{file}", items.dialogue, macro, ("Student:", "Teacher:", "\n\n"))


TASKS: dict[TaskName, Task] = {
    "problem_solving": Task(
        "accuracy", "gsm8k/test.jsonl", items.problem, "solving", ("Question:",), marking.final_number
    ),
    "socratic_questioning": Task(
        "BLEU",
        "gsm8k-socratic/test_socratic.jsonl",
        items.socratic_problem,
        "socratic",
        ("Problem:", "\n"),
        marking.subquestions,
    ),
    "solution_correctness": _on_solutions("F1", "correctness", marking.verdict, "Q:", "Explanation:"),
    "mistake_location": _on_solutions("micro-F1", "location", marking.step_number, "Q:"),
    "mistake_correction": _on_solutions("accuracy", "correction", marking.final_number, "Student:"),
    "scaffolding_generation": _on_dialogues("scaffolding", "mathdial_bridge.json"),
    "scaffolding_generation_hard": _on_dialogues("scaffolding", "mathdial_bridge_hard.json"),
    "pedagogy_following": _on_dialogues("pedagogy", "mathdial_bridge.json"),
    "pedagogy_following_hard": _on_dialogues("pedagogy", "mathdial_bridge_hard.json"),
}
