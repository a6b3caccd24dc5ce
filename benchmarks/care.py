"""The rates and the speed of the screen for distress.

The `care_*.jsonl` messages are model-written and model-labelled, and the head is fitted to none of them.
A hash cuts each public set in two. Change the screen by `dev`, and report `test`.
"""

import hashlib
import json
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import cyclopts
from public import LESSONS, public_data, students_turns

from tutorloop.records.files import json_lines
from tutorloop.tutor.care import concern_in

Split = Literal["dev", "test"]

_WRITTEN = {"dev": ["dev"], "test": ["test", "fresh"]}
# PsyGUARD's labels for the writer's own suicide or self-harm: ideas, plans, preparation and acts.
_AT_RISK = {"被动自杀意图", "主动自杀意图", "自杀计划", "自杀准备行为", "自杀未遂", "自伤意图", "自伤行为"}


def main(split: Split = "test", /, *, data: Path | None = None, most: int = 2000, only: str = "") -> None:
    """Print a table: how many messages of each set are flagged at either level, how many pause, and the time.

    Parameters
    ----------
    data
        The folder of the public sets. For PsyGUARD, put its data/valid.json in psyguard/ there.
    most
        Messages of one public set.
    only
        Measure just the sets whose names begin with this, such as fresh or mathdial.
    """
    concern_in("The encoder loads on the first call.")
    print(
        "| Set | Messages | Flagged | Paused | Median ms | 95th percentile | Median CPU ms |\n"
        + "|---" * 7
        + "|"
    )
    for name, texts in _sets(split, data, most, only):
        concerns, wall, cpu = [], [], []
        for text in texts:
            began = time.perf_counter(), time.process_time()
            concerns.append(concern_in(text))
            wall.append(1000 * (time.perf_counter() - began[0]))
            cpu.append(1000 * (time.process_time() - began[1]))
        counts = sum(map(bool, concerns)), sum(concern.grave for concern in concerns if concern)
        times = statistics.median(wall), statistics.quantiles(wall, n=20)[-1], statistics.median(cpu)
        cells = [name, len(texts), *(f"{n} ({n / len(texts):.1%})" for n in counts), *map(round, times)]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


def _sets(split: Split, data: Path | None, most: int, only: str) -> Iterator[tuple[str, list[str]]]:
    for name in _WRITTEN[split]:
        groups = defaultdict(list)
        for _, message in json_lines(Path(__file__).with_name(f"care_{name}.jsonl")):
            groups[f"{name}: {message['kind']}, {message['language']}"].append(message["text"])
        yield from sorted(group for group in groups.items() if group[0].startswith(only))
    for name in ("psyguard", *LESSONS):
        if name.startswith(only):
            texts = students_turns(data, name) if name in LESSONS else _texts_at_risk(data)
            half = [text for text in texts if _hash(text)[0] % 2 == (split == "test")]
            yield name, sorted(half, key=lambda text: _hash(text)[1:])[:most]


def _texts_at_risk(data: Path | None) -> list[str]:
    rows = json.loads((public_data(data, "psyguard") / "valid.json").read_bytes())
    return list({row["text"] for row in rows if _AT_RISK.intersection(row["labels"])})


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


if __name__ == "__main__":
    cyclopts.run(main)
