"""A public-cpu reward model, probed through `tutorloop score` on dialogues that it never learned from."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cyclopts

from tutorloop.evaluation.probes import TITLES
from tutorloop.importers import import_files
from tutorloop.records.files import shipped
from tutorloop.records.rubric import read_rubrics
from tutorloop.reward.comparisons import comparisons_of
from tutorloop.reward.perturbations import perturb, read_wordings
from tutorloop.reward.weights import Weights
from tutorloop.skills.examples import Example


def main(reward: Path, data_dir: Path, /, *, replies: int = 2) -> None:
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
    rankings = import_files(sorted(data_dir.glob("mrbench/*.json")), "mrbench").records
    held_out = comparisons_of([r for r in rankings if r.split != "train"], read_rubrics(shipped("reward")))
    pairs = perturb(held_out, read_wordings(shipped("reward") / "probes")[1], replies, seed=0)
    lines = list(dict.fromkeys(query(example) for pair in pairs for example in (pair.good, pair.bad)))
    with TemporaryDirectory() as folder:
        file = Path(folder, "probes.jsonl")
        file.write_text("\n".join(lines), encoding="utf-8")
        runs = [dict(zip(lines, own, strict=True)) for own in scores(reward, file)]

    print(f"{f'{len(held_out)} dialogues':<48}pairs  checks on  checks off")
    for fault, title in TITLES.items():
        own = [pair for pair in pairs if pair.fault == fault]
        on, off = (sum(run[query(p.good)] > run[query(p.bad)] for p in own) / len(own) for run in runs)
        print(f"{title:<48}{len(own):>5}{on:>11.1%}{off:>12.1%}")


def query(example: Example) -> str:
    given = example.input
    line = {
        "messages": [{"role": t.role, "content": t.content} for t in given.turns],
        "reply": example.output,
    }
    if given.problem:
        line |= {"problem": given.problem.question, "answer": given.problem.answer}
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
