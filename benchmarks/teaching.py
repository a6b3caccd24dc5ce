"""A blind reading of a public-cpu run's held-out replies, by a reader that had no part in the reward.

`sheet` prints each solution with the models' replies and the human teacher's, shuffled and lettered. A reader
writes a line for each, and `tally` counts them:

    {"id": 0, "best_first": "CADB", "confirms": "A", "points_at_the_step": "C", "echoes": "", "leaks": "B"}

Each value lists the letters of the replies that do so.
"""

import json
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cyclopts

from tutorloop.evaluation.intervals import Observation, estimate, show
from tutorloop.evaluation.results import Case, read_cases
from tutorloop.importers import import_files
from tutorloop.records.files import json_lines, shipped
from tutorloop.simulation.made import made_rankings

app = cyclopts.App()


@app.command
def sheet(run: Path, data_dir: Path, /) -> None:
    """Print a line of JSON for each solution."""
    for number, (case, step, replies) in enumerate(lettered(run, data_dir)):
        line = {"id": number, "problem": case.input.problem.question, "answer": case.input.problem.answer}
        line |= {"student": case.input.turns[-1].content, "first_wrong_step": step or None}
        print(json.dumps(line | {"replies": {letter: text for letter, (_, text) in replies.items()}}))


@app.command
def tally(run: Path, data_dir: Path, reading: Path, /) -> None:
    """Print each model's rates."""
    lines = {line["id"]: line for _, line in json_lines(reading)}
    seen = defaultdict(list)
    for number, (case, step, replies) in enumerate(lettered(run, data_dir)):
        line, letters = lines[number], {model: letter for letter, (model, _) in replies.items()}
        for model, letter in letters.items():
            found = {name: letter in line[name] for name in ("echoes", "leaks")}
            found[f"confirms {'wrong' if step else 'right'} work"] = letter in line["confirms"]
            if step:
                found["points at the marked step"] = letter in line["points_at_the_step"]
            for rival in {"base", "teacher"} & letters.keys() - {model}:
                place = line["best_first"].index
                found[f"preferred to the {rival}"] = place(letter) < place(letters[rival])
            for name, value in found.items():
                seen[name, model].append(Observation(case.problem_key, value))
    for (name, model), observations in sorted(seen.items()):
        print(f"{name:<28}{model:<10}{show(estimate(observations), 2):<20}of {len(observations)}")


def lettered(run: Path, data_dir: Path) -> Iterator[tuple[Case, str, dict[str, tuple[str, str]]]]:
    """Each case, the step that its annotator marked, if it is wrong, and each letter's author and reply."""
    cases = read_cases(run / "evaluation")
    logs = import_files(sorted(data_dir.glob("stepverify/*.json")), "stepverify").records
    logs = [log for log in logs if log.split == "test"]
    steps = {
        r.input.turns[-1].content: r.labels["step"]
        for r in made_rankings(logs, len(cases), shipped("reward"))
    }
    chance = random.Random(0)
    for case in chance.sample(cases, len(cases)):
        said = case.input.turns[-1].content
        replies = [(model, answer.replies[0].text) for model, answer in case.answers.items()]
        # A teacher answered only the wrong solutions, once the student had talked them through.
        taught = (log for log in logs if steps[said] and log.labels["student_steps"][0].strip() in said)
        if (log := next(taught, None)) and [turn.role for turn in log.turns[-2:]] == ["student", "tutor"]:
            replies.append(("teacher", log.turns[-1].content))
        chance.shuffle(replies)
        yield case, steps[said], dict(zip("ABCDEFGH", replies, strict=False))


if __name__ == "__main__":
    app()
