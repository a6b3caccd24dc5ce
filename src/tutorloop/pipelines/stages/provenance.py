"""What a run's version was made from."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import reduce
from operator import or_
from pathlib import Path

from tutorloop.evaluation.results import MEASURES, Figures
from tutorloop.pipelines.foundation import earlier_manifest
from tutorloop.pipelines.models import in_registry, pinned, published_name
from tutorloop.pipelines.recipe import EVALUATION
from tutorloop.pipelines.scorers import is_reward_folder
from tutorloop.pipelines.stages.base import Context
from tutorloop.pipelines.stages.lineage import Lineage
from tutorloop.pipelines.stages.rewards import folder_of
from tutorloop.records.kinds import batches_of
from tutorloop.records.progress import say
from tutorloop.registry import Provenance, Registry
from tutorloop.registry.layout import RewardTerm, TrainingData
from tutorloop.skills.prompts import PROMPTING_FILE
from tutorloop.training.settings import RlSettings


def provenance_of(context: Context) -> Provenance:
    """The lineage of a version carries over, by name or as a folder, as does a borrowed reward model's."""
    recipe, stages = context.recipe, context.recipe.sources()
    manifests = {stage: context.folder.require(stage) for stage in stages}
    records = [record for stage in stages if stage != EVALUATION for record in context.credited(stage)]
    model = pinned(recipe.model, context.folder, recipe.registry)
    backbone = recipe.reward and pinned(
        recipe.reward.backbone or recipe.model, context.folder, recipe.registry
    )
    parent = Registry(recipe.registry).resolve(model) if in_registry(model) else None
    borrowed = list(_borrowed(context))
    lineage = reduce(or_, filter(None, borrowed), Lineage.of(records))
    earlier = parent.manifest if parent else earlier_manifest(model)
    if inherited := earlier.provenance if earlier else None:
        lineage |= Lineage.of_version(inherited)
    is_listed = lists_its_problems(context.policy.folder, inherited) and all(borrowed)
    measured = manifests[EVALUATION].metrics if recipe.evaluation else {}
    figures = {key: Figures.model_validate(row) for key, row in measured.items()}
    return Provenance(
        recipe=recipe.origin or recipe.name,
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
        batches=sorted({batch for one in records if one.split != "test" for batch in batches_of(one)}),
        reward_backbone=published_name(backbone) if backbone else None,
        rewards=[
            term
            for stage, settings in recipe.sections(RlSettings).items()
            for term in _rewards(context, stage, settings, manifests[stage].inputs)
        ],
        learners=lineage.learners,
        problems=lineage.problems if is_listed else None,
        sources=lineage.sources,
        languages=lineage.languages,
        metrics={
            MEASURES[key].title: {model: MEASURES[key].show(figure) for model, figure in row.models.items()}
            for key, row in figures.items()
        },
        libraries=list(manifests.values())[-1].libraries,
    )


def lists_its_problems(base: Path, provenance: Provenance | None) -> bool:
    """False where tutorloop trained the base, as its stored prompts show, on problems that are not listed."""
    return bool(provenance and provenance.problems is not None) or not (base / PROMPTING_FILE).exists()


def _borrowed(context: Context) -> Iterator[Lineage | None]:
    for settings in context.recipe.sections(RlSettings).values():
        for entry in settings.rewards:
            if entry.model and entry.weight and is_reward_folder(folder := folder_of(context, entry.model)):
                if not (lineage := Lineage.load(folder)):
                    say(f"Warning: {folder} does not list its learners and licences, so the card lacks them")
                yield lineage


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
