"""`score`."""

import json
from dataclasses import asdict
from pathlib import Path


def score(reward: Path, file: Path, /) -> None:
    """Score tutor replies with a reward model, and print one JSON line for each, in order.

    Parameters
    ----------
    reward
        The `reward` folder of a run.
    file
        JSON Lines with `messages` (roles tutor and student), `reply`, and optional `problem` and `answer`.
    """
    from tutorloop.reward.queries import read_queries

    queries = read_queries(file)

    from tutorloop.reward.scoring import Scorer

    for result in Scorer(reward).score_located(queries):
        print(json.dumps(asdict(result)))
