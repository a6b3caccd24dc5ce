"""How often diagnosis finds the first wrong step that Stepverify's teachers marked.

The problems are split in half by their keys. The rules were developed on the dev half only.
"""

import json
from pathlib import Path

from tutorloop.records import Exercise
from tutorloop.records.splits import fold_of, problem_key
from tutorloop.skills.checks.diagnosis import diagnose
from tutorloop.skills.checks.reading import numbers_in

HALVES = ("held-out", "dev")  # The first fold holds every problem of the project's test split.


def rows(data: Path) -> list[tuple[str, int, int]]:
    """Each is a label, the hits and the total. `data` is the folder that holds stepverify/."""
    return [row for half in HALVES for row in rates(half, solutions_in(data, half))]


def solutions_in(data: Path, half: str) -> list[dict]:
    solutions = json.loads((data / "stepverify" / "dataset.json").read_text(encoding="utf-8"))
    return [row for row in solutions if HALVES[fold_of(problem_key(row["problem"]), 2)] == half]


def rates(half: str, solutions: list[dict]) -> list[tuple[str, int, int]]:
    outcomes: dict[str, list[bool]] = {}
    for row in solutions:
        exercise, steps = exercise_of(row), row["student_incorrect_solution"]
        found, corrected = diagnose(steps, exercise), diagnose(row["student_correct_response"], exercise)
        for label, hit in {
            "first wrong step matched": found.step == row["incorrect_index"],
            "unsure": found.verdict == "unsure",
            "corrected solutions with no fault found": corrected.verdict != "wrong",
            "first wrong step matched by the baseline": baseline(steps, exercise) == row["incorrect_index"],
        }.items():
            outcomes.setdefault(label, []).append(hit)
    return [(f"Stepverify, {half} half: {label}", sum(hits), len(hits)) for label, hits in outcomes.items()]


def exercise_of(row: dict) -> Exercise:
    *steps, answer = [line for line in row["reference_solution"].splitlines() if line.strip()]
    return Exercise(question=row["problem"], steps=steps, answer=answer)


def baseline(steps: list[str], exercise: Exercise) -> int | None:
    """The first step whose last number is in neither the problem nor the reference."""
    texts = (exercise.question, *exercise.steps, exercise.answer)
    known = {number.value for text in texts for number in numbers_in(text)}
    for index, step in enumerate(steps):
        if (numbers := numbers_in(step)) and numbers[-1].value not in known:
            return index
    return None
