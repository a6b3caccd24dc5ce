"""What the data already shows about the gate's checks, to be said before any training."""

from collections.abc import Iterator

from tutorloop.evaluation.gate.settings import Waivable
from tutorloop.pipelines.prompts import held_out_cases
from tutorloop.pipelines.recipe import EVALUATION, JUDGE
from tutorloop.pipelines.stages.base import Context
from tutorloop.records import Ranking
from tutorloop.records.progress import counted
from tutorloop.records.rubric import Rubric
from tutorloop.reward.comparisons import is_made
from tutorloop.skills.checks import check_reply


def gate_warnings(context: Context, rubric: Rubric) -> Iterator[str]:
    """Each thing that rules out a pass, and each check that the recipe lets go unchecked for lack of data."""
    gate, evaluation = context.recipe.gate, context.recipe.evaluation
    assert gate
    assert evaluation
    cases, _ = held_out_cases(context.records(EVALUATION), evaluation, lambda turn: True)
    if (problems := len({case.problem_key for case in cases})) < gate.min_problems:
        is_capped = problems == evaluation.prompts
        yield (
            f"the gate cannot pass: it has {counted(problems, 'held-out problem')}, and gate.min_problems is "
            f"{gate.min_problems}. {'Raise evaluation.prompts' if is_capped else 'Add logs of more problems'}"
        )
    lacking: dict[Waivable, str] = {}
    if unrated := _unrated_dimensions(context, rubric):
        which = "the rubric's dimensions" if unrated == list(rubric.dimensions) else ", ".join(unrated)
        lacking["dimensions"] = f"no ranking that trains the judge has a rating of {which}"
    if all(check_reply("", case.input)["leak"] is None for case in cases):
        lacking["leak"] = "no held-out problem has a reference answer that the rules can read"
    if not gate.planning_problems:
        lacking["planning"] = "gate.planning_problems is 0"
    for name, cause in lacking.items():
        if name in gate.allow_unchecked:
            yield f"the gate will leave `{name}` unchecked, because {cause}. The other checks decide"
        else:
            allowed = ", ".join(dict.fromkeys([*gate.allow_unchecked, *lacking]))
            yield (
                f"the gate cannot pass: `{name}` will be unchecked, because {cause}. "
                f"To let the other checks decide, add --set 'gate.allow_unchecked=[{allowed}]'"
            )


def _unrated_dimensions(context: Context, rubric: Rubric) -> list[str]:
    """A reward model has a head only for what people rated. An LLM judge rates every dimension."""
    if not (judge := context.recipe.judge):
        return []
    rankings = (record for record in context.records(JUDGE) if isinstance(record, Ranking))
    rated = {
        name
        for ranking in map(judge.exclude.applied_to, rankings)
        if ranking.split == "train" and ranking.input.skill == "reply" and not is_made(ranking)
        for judgement in ranking.judgements
        for ratings in judgement.ratings or ()
        for name in ratings
    }
    return [name for name in rubric.dimensions if name not in rated]
