"""Probing a stage's `rewards` before it trains. Each is measured, and their weighted sum must pass."""

import gc
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from tutorloop.evaluation.assessment import Assessment
from tutorloop.evaluation.probes import Probe, probe_examples, probe_pairs, probe_results
from tutorloop.evaluation.resuming import saved
from tutorloop.pipelines.folder import Workspace
from tutorloop.pipelines.stages.base import Context, Stage
from tutorloop.pipelines.stages.rewards import PlannedRewards
from tutorloop.records import AnyRecord, Ranking, ReplyInput, Strict, UserError
from tutorloop.records.base import digest
from tutorloop.records.errors import located
from tutorloop.records.files import write_text
from tutorloop.records.progress import progress, say
from tutorloop.records.rubric import read_rubrics
from tutorloop.reward.comparisons import Comparison, Preference, comparisons_of
from tutorloop.reward.perturbations import Fault, Perturbed
from tutorloop.reward.sources import Reward, weighted_sums
from tutorloop.reward.wording import wordings_beside
from tutorloop.skills.checks import check_reply
from tutorloop.skills.examples import examples_of
from tutorloop.training.settings import DEFAULT_REWARDS, ProbeSettings, RlSettings
from tutorloop.training.tracking import Listener

# It quotes learners. In a subfolder, it is not among the files that are published with the model.
PROBES_FILE = Path("probes", "rewards.json")

_BATCH = 128


class RewardProbes(Strict):
    schema_version: Literal[1] = 1
    entries: dict[str, dict[Fault, Probe]]
    """By name. An entry of negative weight passes where it scores the spoiled copy higher."""
    weighted_sum: dict[Fault, Probe]

    def by_title(self) -> dict[str, dict[Fault, Probe]]:
        return {f"rewards/{name}": row for name, row in self.entries.items()} | {"sum": self.weighted_sum}


def with_probes(stage: Stage, context: Context, settings: RlSettings, rewards: PlannedRewards) -> Stage:
    """The stage, with the probes taken first. They are all of replies, and change no fingerprint."""
    is_weighted = any(entry.weight for entry in settings.rewards)
    if settings.rewards == DEFAULT_REWARDS or not is_weighted or "reply" not in settings.skills:
        return stage
    with located(f"{stage.name}.rubrics, for the probes"):
        pairs = _pairs(context, settings)
    if pairs:  # So that a dry run finds a function that fails, and no earlier stage trains first.
        for function in rewards.functions:
            function.source(probe_examples(pairs[:1]))

    def run(workspace: Workspace, listener: Listener) -> dict[str, Any]:
        probes = saved(
            workspace.scratch / f"probes-{digest(pairs)}.json",
            TypeAdapter(RewardProbes),
            lambda: _take(rewards.open(), pairs, f"{stage.name}: probes"),
        )
        gc.collect()  # The trainer loads the rewards again.
        write_text(workspace.out / PROBES_FILE, probes.model_dump_json(indent=2))
        rates = {}
        for title, row in probes.by_title().items():
            say(f"{stage.name}, {title}: {Assessment(agreement={}, probes=row).summary()[-1]}")
            rates[title] = {fault: probe.rate for fault, probe in row.items()}
        if settings.probes.on_failure == "stop":  # A warning comes from `accept`, with a path that lasts.
            _accept(stage.name, workspace.out / PROBES_FILE, settings.probes)
        return stage.run(workspace, listener) | {"probes": rates}

    def accept() -> None:
        if (path := context.folder.path / stage.name / PROBES_FILE).exists():
            _accept(stage.name, path, settings.probes)

    return replace(stage, counts={**stage.counts, "probe pairs": len(pairs)}, run=run, accept=accept)


def _pairs(context: Context, settings: RlSettings) -> list[Perturbed]:
    """From held-out replies that annotators found good, or else from teachers' held-out turns."""
    recipe, split, probes = context.recipe, context.held_out_split, settings.probes
    names = dict.fromkeys(name for sources in recipe.sources().values() for name in sources)
    records = [record for name in names for record in context.data[name].records]
    rankings = [context.exclusions.applied_to(record) for record in records if isinstance(record, Ranking)]
    rubrics = context.rubrics(settings.rubrics)
    held_out = [r for r in rankings if r.split == split and r.input.skill == "reply"]
    good = [c for c in comparisons_of(held_out, read_rubrics(rubrics)) if c.good and not c.made]
    good = good or list(_teachers_turns([record for record in records if record.split == split]))
    return probe_pairs(good, wordings_beside(rubrics)[1], probes.replies, probes.dialogues)


def _teachers_turns(records: Sequence[AnyRecord]) -> Iterator[Comparison]:
    """One turn of each dialogue that answers the student, and in which the checks find no fault."""
    for record in records:
        examples = list(examples_of(record))
        for example in random.Random(record.id).sample(examples, len(examples)):
            given, reply = example.input, example.output
            if isinstance(given, ReplyInput) and given.turns and not any(check_reply(reply, given).values()):
                yield Comparison(record.problem_key, given, [reply, ""], {(0, 1): Preference(1.0)}, {})
                break


def _take(rewards: Sequence[Reward], pairs: Sequence[Perturbed], label: str) -> RewardProbes:
    examples = probe_examples(pairs)
    columns: list[list[float | None]] = [[] for _ in rewards]
    with progress(label, len(examples)) as advance:
        for start in range(0, len(examples), _BATCH):
            batch = examples[start : start + _BATCH]
            for reward, column in zip(rewards, columns, strict=True):
                column.extend(reward.source(batch))
            advance(len(batch))
    return RewardProbes(
        entries={
            reward.name: probe_results(pairs, weighted_sums([reward.weight or 1.0], [column]))
            for reward, column in zip(rewards, columns, strict=True)
        },
        weighted_sum=probe_results(pairs, weighted_sums([reward.weight for reward in rewards], columns)),
    )


def _accept(stage: str, path: Path, settings: ProbeSettings) -> None:
    probes = RewardProbes.model_validate_json(path.read_bytes()).weighted_sum
    if not (failures := Assessment(agreement={}, probes=probes).failures(settings.pass_rate)):
        return
    if not any(probe.pairs for probe in probes.values()):
        failures = ["None could be taken: no held-out ranking or dialogue has a good reply that fits"]
    message = "\n  ".join([f"{stage}.rewards: their weighted sum fails probes", *failures, f"More: {path}"])
    if settings.on_failure == "stop":
        raise UserError(
            f"{message}\nThe tutor could learn these faults. Change the weights, add an entry that marks "
            f"them down, or go on with --set {stage}.probes.on_failure=warn"
        )
    say(f"Warning: {message}")
