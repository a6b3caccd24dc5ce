"""Rankings as the reward model's targets."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

from tutorloop.records import Judgement, Ranking, SkillInput, SkillName, UserError
from tutorloop.records.base import digest
from tutorloop.records.errors import located
from tutorloop.records.rubric import Rubric
from tutorloop.skills.examples import Example
from tutorloop.skills.prompts import output_text

OVERALL = "overall"


def head_name(skill: SkillName, dimension: str) -> str:
    return f"{skill}.{dimension}"


@dataclass(frozen=True)
class Comparison:
    """All that annotators said about the outputs for one input."""

    problem_key: str
    input: SkillInput
    outputs: list[str]
    preferences: dict[tuple[int, int], float]
    """The share of judgements that put the first output above the second. A tie counts a half."""
    ratings: dict[tuple[int, str], float]
    """The mean rating in [0, 1], by output and head."""

    @property
    def examples(self) -> list[Example]:
        return [Example(self.input, output) for output in self.outputs]


def comparisons_of(rankings: Iterable[Ranking], rubrics: Mapping[SkillName, Rubric]) -> list[Comparison]:
    """One comparison for each distinct input, so that its candidates are packed behind one context."""
    groups: dict[str, list[Ranking]] = defaultdict(list)
    for ranking in rankings:
        # Copies of a problem differ in whether they carry its worked solution.
        groups[digest(ranking.input.model_dump(exclude={"problem": {"steps", "answer"}}))].append(ranking)
    return [_merge(group, rubrics) for group in groups.values()]


def _merge(rankings: Sequence[Ranking], rubrics: Mapping[SkillName, Rubric]) -> Comparison:
    given = next((r.input for r in rankings if r.input.problem and r.input.problem.answer), rankings[0].input)
    outputs = sorted({output_text(candidate.output) for r in rankings for candidate in r.candidates})
    votes: dict[tuple[int, int], list[float]] = defaultdict(list)
    ratings: dict[tuple[int, str], list[float]] = defaultdict(list)
    for ranking in rankings:
        places = [outputs.index(output_text(candidate.output)) for candidate in ranking.candidates]
        for judgement in ranking.judgements:
            with located(f"ranking {ranking.id}"):
                rated = _rated(judgement, given.skill, rubrics)
            for place, values in zip(places, rated, strict=False):
                for head, value in values.items():
                    ratings[place, head].append(value)
            # Ranks say which output is better. Without them, the weighted ratings do.
            merits: list[float | None] = [values.get(OVERALL) for values in rated]
            if judgement.ranks:
                merits = [-rank for rank in judgement.ranks]
            judged = sorted((p, merit) for p, merit in zip(places, merits, strict=False) if merit is not None)
            for (first, a), (second, b) in combinations(judged, 2):
                if first != second:
                    votes[first, second].append(0.5 if a == b else float(a > b))
    return Comparison(
        rankings[0].problem_key,
        given,
        outputs,
        {pair: fmean(values) for pair, values in votes.items()},
        {cell: fmean(values) for cell, values in ratings.items()},
    )


def _rated(
    judgement: Judgement, skill: SkillName, rubrics: Mapping[SkillName, Rubric]
) -> list[dict[str, float]]:
    """For each candidate, the value of each rated head, and their weighted mean as the overall one."""
    if not any(judgement.ratings or ()):
        return []
    if skill not in rubrics:
        raise UserError(f"it has ratings, but there is no rubric for {skill}; add one")
    rubric = rubrics[skill]
    rated = []
    for levels in judgement.ratings or ():
        values = rubric.values(levels)
        heads = {head_name(skill, name): value for name, value in values.items()}
        weights = [rubric.dimensions[name].weight for name in values]
        if any(weights):
            heads[OVERALL] = round(fmean(values.values(), weights), 9)  # Rounded, so that ties stay ties.
        rated.append(heads)
    return rated
