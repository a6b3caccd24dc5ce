"""The SFT stage."""

from collections.abc import Iterable

from tutorloop.modeling.packing import packed_size
from tutorloop.pipelines.reviewed import UNRATED, reviewed
from tutorloop.pipelines.stages.base import Context, Stage, config_of, nothing_left
from tutorloop.pipelines.stages.policy import policy_stage
from tutorloop.records import AnyRecord
from tutorloop.records.base import digest
from tutorloop.records.errors import located
from tutorloop.records.progress import counted, say
from tutorloop.records.rubric import read_rubrics
from tutorloop.training.memory import Hardware, Pass
from tutorloop.training.settings import SftSettings
from tutorloop.training.sft import train_sft
from tutorloop.training.sft_data import SOLUTION_LEFT_OUT, SOLUTION_TAUGHT, sft_data
from tutorloop.tutor.better_replies import is_better_reply


def plan(context: Context, name: str, settings: SftSettings) -> Stage:
    recipe, base = context.recipe, context.policy
    allowed = reviewed(recipe, context.data, settings.sources)
    sources, unrated = allowed.sources, allowed.unrated
    if unrated:
        say(
            f"{name}: left out {counted(unrated, 'log')} that the tutor wrote itself and nobody has rated. "
            "To imitate such logs, set data.SOURCE.imitate_own=true"
        )
    _say_what_is_held_out(name, (record for records in sources.values() for record in records))
    with located(name):
        rubrics = read_rubrics(context.rubrics()) if settings.best_replies else None
        data = sft_data(
            sources, settings, base.renderer, recipe.seed, rubrics, context.exclusions, allowed.examples_of
        )
    data.counts[UNRATED] = unrated
    for count, finding in (
        (data.counts[SOLUTION_LEFT_OUT], "a worked solution is not taught"),
        (data.counts[SOLUTION_TAUGHT], "what may be a worked solution is taught"),
    ):
        if count:
            say(
                f"Warning: {name}: in {counted(count, 'tutor turn')}, {finding}. "
                "If such a turn states the problem, import with --first-turn-is-problem"
            )
    if not data.demonstrations:
        mend = f"add logs, ease {name}.filter, or raise prompt.max_tokens"
        raise nothing_left(f"{name}.sources", "the train split is empty", data.counts, mend)

    def memory(hardware: Hardware) -> int:
        longest = max((shown.examples for shown in data.demonstrations), key=packed_size)
        row = max(min(packed_size(longest), settings.row_tokens), *(len(tokens.ids) for tokens in longest))
        update = settings.batch_size * data.tokens // len(data.demonstrations)
        largest = Pass(row, min(row, sum(len(tokens.reply) for tokens in longest)), update)
        return context.training_bytes(name, base.shape, largest, hardware)

    is_changed = any(records != context.data[source].records for source, records in sources.items())
    return policy_stage(
        context,
        name,
        settings,
        train_sft,
        data,
        config=config_of(settings),
        inputs={"targets": digest(data.demonstrations, data.dev)}
        if settings.best_replies or is_changed or allowed.replies_only
        else {},
        counts={**data.counts, "packed tokens an epoch": data.tokens, "dev records measured": len(data.dev)},
        tokens=data.tokens * settings.epochs,
        memory=memory,
    )


def _say_what_is_held_out(name: str, records: Iterable[AnyRecord]) -> None:
    """A teacher expects each better reply to be taught."""
    splits = [record.split for record in records if is_better_reply(record)]
    if held_out := len(splits) - splits.count("train"):
        say(f"{name}: better replies that are not taught, as their problems are held out: {held_out}")
