"""What a run's version was made from."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tutorloop.evaluation.results import MEASURES, Figures
from tutorloop.pipelines.models import in_registry, pinned, published_name
from tutorloop.pipelines.recipe import EVALUATION
from tutorloop.pipelines.stages.base import Context
from tutorloop.records import AnyRecord
from tutorloop.records.erased import learner_of
from tutorloop.records.kinds import batches_of
from tutorloop.records.splits import plain_key, problem_key
from tutorloop.registry import Provenance, Registry
from tutorloop.registry.layout import RewardTerm, TrainingData
from tutorloop.skills.examples import situation_of
from tutorloop.skills.prompts import PROMPTING_FILE
from tutorloop.training.settings import RlSettings


def provenance_of(context: Context) -> Provenance:
    """A parent's licences, languages, learners and problems carry over, since its weights do."""
    recipe, stages = context.recipe, context.recipe.sources()
    manifests = {stage: context.folder.require(stage) for stage in stages}
    # The dev split tunes the reward model, and chooses among checkpoints.
    seen = [
        record
        for stage in stages
        if stage != EVALUATION
        for record in context.records(stage)
        if record.split != "test"
    ]
    taught = [record for record in seen if record.split == "train"]
    model = pinned(recipe.model, context.folder, recipe.registry)
    backbone = recipe.reward and pinned(
        recipe.reward.backbone or recipe.model, context.folder, recipe.registry
    )
    parent = Registry(recipe.registry).resolve(model) if in_registry(model) else None
    inherited = [parent.manifest.provenance] if parent else []
    measured = manifests[EVALUATION].metrics if recipe.evaluation else {}
    figures = {key: Figures.model_validate(row) for key, row in measured.items()}
    return Provenance(
        recipe=recipe.name,
        base_model=published_name(model),
        base_revision=context.policy.digest,
        parent=parent.reference if parent else None,
        stages={stage: manifest.result for stage, manifest in manifests.items()},
        data={
            name: TrainingData(
                digest=dataset.digest,
                records=dict(sorted(Counter(record.split for record in dataset.records).items())),
                stages=[stage for stage, names in stages.items() if name in names],
            )
            for name, dataset in context.data.items()
            if any(name in names for names in stages.values())
        },
        batches=sorted({batch for record in seen for batch in batches_of(record)}),
        reward_backbone=published_name(backbone) if backbone else None,
        rewards=[
            term
            for stage, settings in recipe.sections(RlSettings).items()
            for term in _rewards(context, stage, settings, manifests[stage].inputs)
        ],
        learners=sorted(
            {
                *filter(None, map(learner_of, seen)),
                *(one for earlier in inherited for one in earlier.learners),
            }
        ),
        problems=_problems(seen, inherited, context.policy.folder),
        sources=tuple(
            dict.fromkeys(
                [
                    *(record.source for record in taught),
                    *(one for earlier in inherited for one in earlier.sources),
                ]
            )
        ),
        languages=sorted(
            {
                *(record.language for record in taught),
                *(one for earlier in inherited for one in earlier.languages),
            }
        ),
        metrics={
            MEASURES[key].title: {model: MEASURES[key].show(figure) for model, figure in row.models.items()}
            for key, row in figures.items()
        },
        libraries=list(manifests.values())[-1].libraries,
    )


def _problems(seen: Sequence[AnyRecord], inherited: Sequence[Provenance], base: Path) -> list[str] | None:
    """None where tutorloop trained the base, as its stored prompts show, on problems that are not listed."""
    listed = [earlier.problems for earlier in inherited if earlier.problems is not None]
    if not listed and (base / PROMPTING_FILE).exists():
        return None
    keys = {key for problems in listed for key in problems}
    for record in seen:
        if problem := situation_of(record).problem:
            keys |= {plain_key(record.problem_key), problem_key(problem.question)}  # A translation has two.
    return sorted(keys)


def _rewards(
    context: Context, stage: str, settings: RlSettings, inputs: Mapping[str, str]
) -> Iterator[RewardTerm]:
    """An entry of weight 0 was only logged, so it is left out."""

    def term(name: str, kind: str, source: str, weight: float, key: str) -> RewardTerm:
        return RewardTerm(stage=stage, name=name, kind=kind, source=source, weight=weight, digest=inputs[key])

    for entry in settings.rewards:
        name, source = entry.logged_as, getattr(entry, entry.kind)
        if entry.function:
            source = Path(source).name
        elif not entry.stage:
            source = published_name(pinned(source, context.folder, context.recipe.registry))
        if entry.weight:
            yield term(name, entry.kind, source, entry.weight, entry.stage or f"rewards.{name}")
    if settings.student:
        yield term("student", "student", "the simulated student", 1, "student")
    if settings.environment:
        yield term("environment", "environment", Path(settings.environment).name, 1, "environment")
