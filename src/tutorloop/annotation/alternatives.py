"""A log has one output. Sampling gives teachers others to rank it against."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from tutorloop.records import Candidate, Ranking, ReplyInput
from tutorloop.records.base import digest
from tutorloop.records.splits import canonical
from tutorloop.skills.asking import ATTEMPTS, NoAnswerError
from tutorloop.skills.checks.language import in_wrong_language
from tutorloop.skills.client import Client
from tutorloop.skills.prompts import TooLongError, output_text
from tutorloop.skills.skill import Skill


def with_alternatives(
    rankings: Sequence[Ranking],
    wanted: Sequence[int],
    skill: Skill[Any, Any],
    client: Client,
    author: str,
    *,
    temperature: float,
    seed: str,
) -> tuple[list[Ranking], Counter[str]]:
    """Each ranking with up to its `wanted` number of new candidates, and counts of what went wrong."""
    counts: Counter[str] = Counter()
    candidates = [list(ranking.candidates) for ranking in rankings]
    waiting = []
    for place, ranking in enumerate(rankings):
        try:
            client.prompting.fit(ranking.input, client.length)
            waiting += [place] * wanted[place]
        except TooLongError:
            counts["samples left out: the input is too long"] += wanted[place]
    for attempt in range(ATTEMPTS):
        inputs, repeated = [rankings[place].input for place in waiting], []
        outputs = skill.batch(client, inputs, temperature=temperature, seed=int(digest(seed, attempt), 16))
        for place, output in zip(waiting, outputs, strict=True):
            if isinstance(output, NoAnswerError):
                counts["samples left out: longer than sample.max_new_tokens, empty or not valid"] += 1
            elif canonical(output_text(output)) in {
                canonical(output_text(c.output)) for c in candidates[place]
            }:
                repeated.append(place)
            else:
                candidates[place].append(Candidate(output=output, author=author))
                if isinstance(given := rankings[place].input, ReplyInput):
                    counts["samples kept, in the wrong language"] += bool(in_wrong_language(output, given))
        waiting = repeated
    counts["samples left out: the same as another"] = len(waiting)
    return [
        ranking
        if len(offered) == len(ranking.candidates)
        # Earlier judgements are of the earlier candidates, and stay in the user's file.
        else Ranking(**dict(ranking) | {"id": "", "candidates": offered, "judgements": ()})
        for ranking, offered in zip(rankings, candidates, strict=True)
    ], counts
