"""The tutor's own cost: a real `serve`, with a model that answers at once from behind an endpoint.

Each learner starts a lesson of the example course and then writes at a fixed rate, for as long as it lasts.
A turn's time runs from when it was due, and includes the calls to the endpoint.
"""

import json
import os
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import cyclopts
import numpy as np
from public import students_turns

from tutorloop.tutor.courses.reading import find_course, read_course
from tutorloop.tutor.settings import load_settings
from tutorloop.tutor.store import Store
from tutorloop.tutor.store.people import Newcomer

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.services.programs import postgres
from tests.serving import Learner, serving
from tests.tutor.scripted import Scripted, endpoint

SAID = [
    "I am not sure where to start.",
    "Do I split it into equal parts first?",
    "I think it is 31, because I added them.",
    "Can you explain that bit about the story again?",
]
# Replies are drawn from these, since one that repeats itself is written again.
WORDS = " ".join([*SAID, __doc__]).lower().replace(".", "").split()


def main(
    *,
    learners: int = 100,
    every: float = 5,
    seconds: float = 120,
    course: str = "example-en",
    workers: int = 1,
    data: Path | None = None,
) -> None:
    """Print a line of JSON.

    Parameters
    ----------
    every
        The seconds between one learner's turns.
    workers
        More than one run on PostgreSQL, which is installed from conda-forge.
    data
        The folder of the public sets. Learners then send Bridge's real turns, in place of four fixed ones.
    """
    said = students_turns(data, "bridge") if data else SAID
    model = Scripted(
        choose_task=lambda call: random.choice(call.options),
        reply=lambda call: f"{' '.join(random.sample(WORDS, 25)).capitalize()}?",
    )
    read = read_course(find_course(course), load_settings().domains, Counter())
    database = postgres() if workers > 1 else nullcontext()
    with TemporaryDirectory() as folder, endpoint(model) as outside, database as url:
        os.environ["TUTORLOOP_DATABASE"] = f"{url}/postgres" if url else f"{folder}/tutor.db"
        with Store() as store:
            store.courses.put(read)
            tokens = store.people.add([Newcomer(f"learner {number}") for number in range(learners)])
        options = ["--workers", str(workers)]
        with serving(Path(folder), outside.url, *options) as server, ThreadPoolExecutor(learners) as pool:
            clients = [Learner(server.url, token, read.title) for token in tokens.values()]
            start = time.monotonic() + 1
            done = pool.map(
                lambda number: learn(clients[number], said, number, start, every, seconds), range(learners)
            )
            timings = [timing for own in done for timing in own]

    calls = Counter(call.name for call in model.calls)
    turns, starts = ([ms for kind, ms in timings if kind == wanted] for wanted in ("turn", "start"))
    figures = {f"p{share}_ms": round(np.percentile(turns, share), 1) for share in (50, 95, 99)}
    figures |= {
        "turns": len(turns),
        "lessons": len(starts),
        "p95_start_ms": round(np.percentile(starts, 95), 1),
    }
    figures["model_calls_per_turn"] = round(calls.total() / len(turns), 2)
    figures["router_and_reply_calls_per_turn"] = round((calls["route_role"] + calls["reply"]) / len(turns), 2)
    print(
        json.dumps(
            figures | {"learners": learners, "every": every, "workers": workers, "cpus": os.cpu_count()}
        )
    )


def learn(
    learner: Learner, said: list[str], number: int, start: float, every: float, seconds: float
) -> list[tuple[str, float]]:
    """Each request's kind and milliseconds. Learners join during the first quarter of the time."""
    chance, timings, step = random.Random(number), [], "done"
    for due in np.arange(start + chance.uniform(0, seconds / 4), start + seconds, every):
        time.sleep(max(due - time.monotonic(), 0))
        kind = "start" if step in ("done", "reading") else "turn"
        step = (learner.start() if kind == "start" else learner.say(chance.choice(said)))["step"]
        timings.append((kind, 1000 * (time.monotonic() - due)))
    return timings


if __name__ == "__main__":
    cyclopts.run(main)
