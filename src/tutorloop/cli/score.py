"""`score`."""

import json
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from tutorloop.records import UserError


def score(
    reward: str,
    file: Path,
    /,
    *,
    weights: Annotated[tuple[str, ...], Parameter(name="--weight", negative=(), show_default=False)] = (),
    checks: bool = True,
    explain: Annotated[bool, Parameter(negative=())] = False,
    judge: Annotated[bool, Parameter(negative=())] = False,
    rubrics: Path | None = None,
    label: str | None = None,
) -> None:
    """Score tutor replies with a reward, and print one JSON line for each, in order.

    Parameters
    ----------
    reward
        The `reward` folder of a run, a sequence classifier by folder or hub name, or FILE.py:NAME.
    file
        JSON Lines with `messages` (roles tutor and student), `reply`, and optional `problem`, `answer`
        and `steps`.
    weights
        NAME=NUMBER in place of a dimension's or a term's own weight, such as tone=2. May be repeated.
    checks
        Whether the checked terms count, beside the learned ones.
    explain
        Add each dimension's level, each learned fault's probability, and what each check found.
    judge
        REWARD is a language model or an endpoint, which rates each reply by the rubric.
    rubrics
        A folder of rubrics for the judge, in place of the shipped one.
    label
        The label to score, of a classifier that has several.
    """
    from tutorloop.reward.queries import read_queries

    queries = read_queries(file)
    if bare := [weight for weight in weights if "=" not in weight]:
        raise UserError(f"--weight {bare[0]}: write it as NAME=NUMBER, such as tone=2")
    changes = {name: value for name, _, value in (weight.partition("=") for weight in weights)}

    if (judge and label) or (rubrics and not judge):
        raise UserError("--rubrics is for a judge, and --label for a classifier; leave out the other")

    from tutorloop.pipelines.scorers import open_judge, open_reward

    scorer = open_judge(reward, rubrics, changes) if judge else open_reward(reward, changes, checks, label)
    shown = ("score", "dimensions", "levels", "faults", "checks") if explain else ("score", "dimensions")
    for result in scorer.score_located(queries):
        print(json.dumps({key: getattr(result, key) for key in shown}))
