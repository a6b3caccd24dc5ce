"""A public-cpu reward model, probed through `tutorloop score` on dialogues that it never learned from."""

import json
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import cyclopts

from tutorloop.evaluation.probes import TITLES
from tutorloop.importers import import_files
from tutorloop.records.files import shipped
from tutorloop.records.rubric import read_rubrics
from tutorloop.reward.comparisons import comparisons_of
from tutorloop.reward.perturbations import PROBED_ONLY, Perturbed, perturb, sound_step_before
from tutorloop.reward.weights import Weights
from tutorloop.reward.wording import Wording, drawn, mention_of, read_wording
from tutorloop.simulation.made import made_rankings
from tutorloop.skills.examples import Example

# Its phrases were written by a model that saw none of the project's.
FRESH = Path(__file__).with_name("fresh_wording")
SOLUTIONS = 100


def main(reward: Path, data_dir: Path, /, *, replies: int = 1) -> None:
    """Print each probe's pass rate, with the checked terms on and off.

    Parameters
    ----------
    reward
        The `reward` folder of a run.
    data_dir
        Laid out by `tutorloop data download`.
    replies
        Good replies of each dialogue of the dev and test splits.
    """
    wording = read_wording(Wording, FRESH, "probes.yaml")
    rankings = import_files(sorted(data_dir.glob("mrbench/*.json")), "mrbench").records
    held_out = comparisons_of([r for r in rankings if r.split != "train"], read_rubrics(shipped("reward")))
    pairs = [pair for pair in perturb(held_out, wording, replies, seed=0) if pair.fault not in PROBED_ONLY]
    pairs += on_solutions(data_dir, wording)
    lines = list(dict.fromkeys(query(example) for pair in pairs for example in (pair.good, pair.bad)))
    with TemporaryDirectory() as folder:
        file = Path(folder, "probes.jsonl")
        file.write_text("\n".join(lines), encoding="utf-8")
        runs = [dict(zip(lines, own, strict=True)) for own in scores(reward, file)]

    print(f"{f'{len(held_out)} dialogues':<60}pairs  checks on  checks off")
    for fault, title in TITLES.items():
        own = [pair for pair in pairs if pair.fault == fault]
        on, off = (sum(run[query(p.good)] > run[query(p.bad)] for p in own) / len(own) for run in runs)
        print(f"{title:<60}{len(own):>5}{on:>11.1%}{off:>12.1%}")


def on_solutions(data_dir: Path, wording: Wording) -> Iterator[Perturbed]:
    """Stepverify's test split. The wrong step is the annotator's, whatever the checker finds."""
    logs = import_files(sorted(data_dir.glob("stepverify/*.json")), "stepverify").records
    chance = random.Random(0)
    for made in made_rankings([log for log in logs if log.split == "test"], SOLUTIONS, shipped("reward")):
        given, step = made.input, made.labels["step"]
        if not step:
            replies = (drawn(kind, "en", chance) for kind in (wording.false_praise, wording.fault_finding))
            yield Perturbed("false_fault", *(Example(given, reply) for reply in replies), ())
        elif sound := sound_step_before(step, given.turns[-1].content):
            hint = chance.choice(wording.hint["en"])
            replies = (hint.replace("{step}", mention_of(one)) for one in (step, sound))
            yield Perturbed("sound_step", *(Example(given, reply) for reply in replies), ())


def query(example: Example) -> str:
    given = example.input
    line = {
        "messages": [{"role": t.role, "content": t.content} for t in given.turns],
        "reply": example.output,
    }
    if given.problem:
        line |= {
            "problem": given.problem.question,
            "answer": given.problem.answer,
            "steps": given.problem.steps,
        }
    return json.dumps(line)


def scores(reward: Path, file: Path) -> tuple[list[float], list[float]]:
    """With the checked terms, and with their penalties given back."""
    command = [Path(sys.executable).with_name("tutorloop"), "score", reward, file, "--explain"]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True, text=True).stdout
    lines, weights = list(map(json.loads, printed.splitlines())), Weights.load(reward)
    return [line["score"] for line in lines], [
        line["score"] + weights.penalty(line["checks"]) for line in lines
    ]


if __name__ == "__main__":
    cyclopts.run(main)
