"""Leaving out the stages for which there is too little data, in a recipe that has `optional_stages`."""

from collections import Counter
from collections.abc import Mapping, Sequence

from tutorloop.pipelines.prompts import held_out_cases
from tutorloop.pipelines.recipe import ATTACK, EVALUATION, GATE, JUDGE, REWARD, Recipe
from tutorloop.pipelines.reviewed import UNRATED, reviewed
from tutorloop.pipelines.sources import Dataset
from tutorloop.records import AnyRecord, Ranking, UserError
from tutorloop.records.progress import counted, describe, say
from tutorloop.records.splits import Split
from tutorloop.reward.comparisons import input_key, is_made
from tutorloop.training.settings import DpoSettings, RewardSettings, RlSettings, SftSettings
from tutorloop.training.sft_data import screen

# A floor, and no promise of a good reward model. With fewer, its accuracy and its probes are chance.
FEWEST_TO_TRAIN = 20
FEWEST_HELD_OUT = 5


def fitted_to_data(recipe: Recipe, data: Mapping[str, Dataset]) -> Recipe:
    """The recipe without those stages, nor the ones that need them. It says why each is skipped."""
    if not recipe.optional_stages:
        return recipe
    reasons = {name: reason for name in recipe.sources() if (reason := _shortage(recipe, name, data))}
    for name, needed in _needs(recipe).items():
        if name not in reasons and (missing := [other for other in needed if other in reasons]):
            reasons[name] = f"it needs {' and '.join(missing)}"
    if GATE in reasons and recipe.judge:
        reasons.setdefault(JUDGE, "only the gate uses it")
    lines = [f"{name}: skipped, because {reasons[name]}" for name, _ in recipe if name in reasons]
    if reasons.keys() >= set(recipe.policies or recipe.sources()):
        mend = "Add teachers' ratings, rankings or better replies, on more problems"
        raise UserError("\n  ".join([f"{recipe.data_dir}: there is too little to train on", *lines, mend]))
    for line in lines:
        say(line)
    if GATE in reasons:
        say("Warning: without the gate, this run promotes nothing")
    return recipe.model_copy(update=dict.fromkeys(reasons) | {"optional_stages": False})


def _needs(recipe: Recipe) -> dict[str, Sequence[str]]:
    """The stages without which each cannot run. A stage comes after those that it needs."""
    reinforced = recipe.sections(RlSettings)
    needs: dict[str, Sequence[str]] = {
        name: [REWARD] for name, settings in reinforced.items() if settings.uses_reward_stage
    }
    if recipe.attack:
        needs[ATTACK] = list(reinforced)[-1:] or [REWARD]
    if recipe.gate:
        needs[GATE] = [JUDGE, EVALUATION]
    return needs


def _shortage(recipe: Recipe, name: str, data: Mapping[str, Dataset]) -> str | None:
    settings = getattr(recipe, name)
    records = [record for source in settings.sources for record in data[source].records]
    held_out: Split = recipe.evaluation.split if recipe.evaluation else "test"
    if isinstance(settings, SftSettings):
        return _nothing_to_imitate(recipe, settings, data)
    if isinstance(settings, RewardSettings):
        training, testing = _ranked_inputs(records, "train"), _ranked_inputs(records, held_out)
        if training >= FEWEST_TO_TRAIN and testing >= FEWEST_HELD_OUT:
            return None
        return (
            f"there are too few rankings for a reward model: {training} in the train split and {testing} in "
            f"the {held_out} split, where it needs {FEWEST_TO_TRAIN} and {FEWEST_HELD_OUT}"
        )
    if isinstance(settings, DpoSettings):
        is_judged = any(isinstance(r, Ranking) and r.judgements and r.split == "train" for r in records)
        return None if is_judged else "the train split has no judged ranking"
    if name == EVALUATION:
        cases, _ = held_out_cases(records, settings, lambda turn: True)
        return None if cases else f"the {held_out} split has no tutor turn to answer"
    return None if any(record.split == "train" for record in records) else "the train split has no prompt"


def _nothing_to_imitate(recipe: Recipe, settings: SftSettings, data: Mapping[str, Dataset]) -> str | None:
    allowed = reviewed(recipe, data, settings.sources)
    records = [record for source in allowed.sources.values() for record in source]
    verdicts = screen(records, settings.filter, to_imitate=allowed.examples_of)
    if None in verdicts or (settings.best_replies and _ranked_inputs(records, "train")):
        return None
    counts = Counter(f"records left out: {verdict}" for verdict in verdicts)
    counts[UNRATED] = allowed.unrated
    return f"the train split has nothing to imitate ({describe(counts) or counted(0, 'record')})"


def _ranked_inputs(records: Sequence[AnyRecord], split: Split) -> int:
    """Those that people judged. The rankings of one input count once, as they do in training."""
    rankings = (record for record in records if isinstance(record, Ranking) and record.split == split)
    return len({input_key(one.input) for one in rankings if one.judgements and not is_made(one)})
