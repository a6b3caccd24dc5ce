"""`score`."""

import json
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from tutorloop.records import UserError


def score(
    reward: Path,
    file: Path,
    /,
    *,
    weights: Annotated[tuple[str, ...], Parameter(name="--weight", negative=(), show_default=False)] = (),
    checks: bool = True,
    explain: Annotated[bool, Parameter(negative=())] = False,
) -> None:
    """Score tutor replies with a reward model, and print one JSON line for each, in order.

    Parameters
    ----------
    reward
        The `reward` folder of a run.
    file
        JSON Lines with `messages` (roles tutor and student), `reply`, and optional `problem` and `answer`.
    weights
        NAME=NUMBER in place of a dimension's or a term's own weight, such as tone=2. May be repeated.
    checks
        Whether the checked terms count, beside the learned ones.
    explain
        Add each dimension's level, each learned fault's probability, and what each check found.
    """
    from tutorloop.reward.queries import read_queries
    from tutorloop.reward.weights import NO_CHECKS

    queries = read_queries(file)
    if bare := [weight for weight in weights if "=" not in weight]:
        raise UserError(f"--weight {bare[0]}: write it as NAME=NUMBER, such as tone=2")
    changes = {name: value for name, _, value in (weight.partition("=") for weight in weights)}

    from tutorloop.reward.scoring import Scorer

    shown = ("score", "dimensions", "levels", "faults", "checks") if explain else ("score", "dimensions")
    for result in Scorer(reward, changes if checks else {**changes, **NO_CHECKS}).score_located(queries):
        print(json.dumps({key: getattr(result, key) for key in shown}))
