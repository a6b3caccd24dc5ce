"""The stage that trains a reward model, measures it on held-out rankings, and probes it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from tutorloop.evaluation.assessment import ASSESSMENT_FILE, Assessment, Predictions, Trial, agreement
from tutorloop.evaluation.probes import probe_pairs, take_probes
from tutorloop.modeling.packing import packed_size
from tutorloop.pipelines.folder import Workspace
from tutorloop.pipelines.recipe import JUDGE
from tutorloop.pipelines.reward_trials import Partition, RewardInputs, predict, reward_inputs
from tutorloop.pipelines.stages.base import Base, Context, Stage, config_of, nothing_left
from tutorloop.pipelines.stages.independence import refuse_optimised_copy
from tutorloop.pipelines.stages.lineage import Lineage
from tutorloop.records import UserError
from tutorloop.records.base import digest, recorded
from tutorloop.records.errors import located
from tutorloop.records.files import write_text
from tutorloop.records.progress import say
from tutorloop.records.splits import Split
from tutorloop.reward.perturbations import Perturbed
from tutorloop.reward.scoring import Scorer
from tutorloop.skills.prompts import TooLongError
from tutorloop.training.memory import Hardware, Pass, Sampling, reading_bytes
from tutorloop.training.reward.data import RewardData
from tutorloop.training.reward.learner import RewardLearner
from tutorloop.training.settings import RewardSettings, RlSettings
from tutorloop.training.tracking import Job, Listener

_PREDICTIONS_FILE = "predictions.json"
_PREDICTIONS = TypeAdapter(dict[str, list[Predictions]])


def plan(context: Context, name: str, settings: RewardSettings) -> Stage:
    """`name` is the recipe's section: `reward`, or `judge`."""
    recipe, split = context.recipe, context.held_out_split
    optimised = settings is recipe.reward
    base = context.reward if optimised and context.reward else context.backbone(name, settings)
    if not optimised:
        refuse_optimised_copy(context, name, base)
    if not settings.frozen:
        context.check_lora(name, context.reward_shape(name, base))
    with located(name):
        given = reward_inputs(
            context.records(name), settings, base.renderer, recipe.seed, judge=not optimised
        )
    data = given.data
    skills = {
        skill
        for section in recipe.sections(RlSettings).values()
        if optimised and section.uses_reward_stage
        for skill in section.skills
    }
    methods = _methods(data, settings, split, {"reply", *skills}, name)
    probes = _probes(given, settings, split, base)

    config = config_of(settings, "rubrics", "backbone", "weights", "probes") | {"split": split}
    config["prompt"] = recorded(settings.prompt, "templates", "inherit")  # The inputs hold their outcome.
    inputs = base.inputs() | context.data_inputs(name) | {"targets": given.digest}
    learned_from = digest(config, inputs, recipe.seed)

    def run(workspace: Workspace, listener: Listener) -> dict[str, Any]:
        out, engine = workspace.out, None
        if not (out / _PREDICTIONS_FILE).exists():
            if settings.lora and not settings.frozen:
                say(f"{name}: {context.reward_shape(name, base).lora.describe(settings.lora.targets)}")
            job = context.job(name, workspace, listener)
            engine = _train(RewardLearner(base.folder, base.renderer, data, settings, job), methods, job, out)
        given.weights.save(out)
        Lineage.of(context.credited(name)).save(out)
        predictions = _PREDICTIONS.validate_json((out / _PREDICTIONS_FILE).read_bytes())
        trials = {
            method: [
                Trial(
                    data.comparisons(data.judged(part.training)), data.comparisons(part.held_out), predicted
                )
                for part, predicted in zip(partitions, predictions[method], strict=True)
            ]
            for method, partitions in methods.items()
        }
        assessment = Assessment(
            agreement={method: agreement(parts, given.weights) for method, parts in trials.items()},
            probes=take_probes(Scorer(out), probes, f"{name}: probes"),
        )
        write_text(out / ASSESSMENT_FILE, assessment.model_dump_json(indent=2))
        listener(
            {
                f"pair accuracy/{m}": row.pairs.reward_model.value
                for m, row in assessment.agreement.items()
                if row.pairs
            }
            | {f"probes/{fault}": p.rate for fault, p in assessment.probes.items() if p.rate is not None}
        )
        for line in assessment.summary():
            say(f"{name}: {line}")
        return {
            "learned_from": learned_from,
            "engine": engine,
            "pair_accuracy": {
                m: row.pairs and row.pairs.model_dump(mode="json") for m, row in assessment.agreement.items()
            },
            "probes": {fault: probe.rate for fault, probe in assessment.probes.items()},
        }

    sizes = [packed_size(group.tokens) for group in data.groups]
    tuned = [sizes[i] for parts in methods.values() for part in parts for i in part.training]

    def memory(hardware: Hardware) -> int:
        shape = context.reward_shape(name, base)
        if settings.frozen:
            return reading_bytes(shape, Sampling(1, max(sizes)), hardware)
        return context.training_bytes(
            name, shape, Pass(max(sizes), 0, settings.batch_size * sum(sizes) // len(sizes)), hardware
        )

    return Stage(
        name,
        after=(),
        config=config | {"weights": given.weights.model_dump()},
        inputs=inputs | {"probes": digest(probes)},
        counts={**data.counts, "packed tokens": sum(sizes)},
        needed_bytes=base.bytes_to_train(settings.frozen or settings.lora is not None),
        tokens=sum(sizes) + (0 if settings.frozen else settings.epochs * sum(tuned)),
        memory=memory,
        run=run,
        models={f"{name}.backbone": base.folder},
        accept=lambda: _accept(context.folder.path / name, settings),
        learned_from=learned_from,
    )


def _methods(
    data: RewardData, settings: RewardSettings, split: Split, skills: set[str], name: str
) -> dict[str, list[Partition]]:
    """How the model is measured. The last partition's model is the one that is kept."""
    kept = Partition(data.within("train"), data.within(split))
    for part, indices in (("train", data.judged(kept.training)), (split, kept.held_out)):
        if not indices:
            mend = "add judged rankings of more problems"
            raise nothing_left(f"{name}.sources", f"the {part} split is empty", data.counts, mend)
    learned = data.comparisons(data.judged(kept.training))
    if not any(c.ratings or any(p.share != 0.5 for p in c.preferences.values()) for c in learned):
        raise UserError(
            f"{name}.sources: every ranking of the train split is a tie, and none is rated; add some"
        )
    if missing := skills - {comparison.input.skill for comparison in learned}:
        raise UserError(f"{name}.sources: the train split has no {min(missing)} rankings; add some")
    with located(f"{name}.folds"):
        folds = (
            {f"{settings.folds} folds": Partition.each_of(data.folds(settings.folds), data)}
            if settings.folds
            else {}
        )
    return folds | {f"{split} split": [kept]}


def _probes(given: RewardInputs, settings: RewardSettings, split: Split, base: Base) -> list[Perturbed]:
    held_out = given.data.comparisons(given.data.within(split))
    fitting = []
    for pair in probe_pairs(
        held_out, given.probe_wording, settings.probes.replies, settings.probes.dialogues
    ):
        try:
            base.renderer.example(pair.good)
            base.renderer.example(pair.bad)
            fitting.append(pair)
        except TooLongError:
            given.data.counts["probes left out: too long"] += 1
    return fitting


def _train(learner: RewardLearner, methods: Mapping[str, list[Partition]], job: Job, out: Path) -> str | None:
    """Returns what tuned the backbone, if anything did."""
    *folds, (last, (kept,)) = methods.items()
    predictions = {
        method: [predict(learner, part, job, f"fold-{number}") for number, part in enumerate(parts, 1)]
        for method, parts in folds
    }
    learner.fit(kept.training, job)
    learner.save(out)
    predictions[last] = [kept.predicted_by(learner)]
    write_text(out / _PREDICTIONS_FILE, _PREDICTIONS.dump_json(predictions).decode())
    return learner.engine


def _accept(folder: Path, settings: RewardSettings) -> None:
    assessment = Assessment.load(folder)
    if not (failures := assessment.failures(settings.probes.pass_rate)):
        return
    name = folder.name
    message = "\n  ".join([f"{name}: the model fails probes", *failures, f"More: {folder / ASSESSMENT_FILE}"])
    cost = ". With this judge, the gate cannot pass" if name == JUDGE else ""
    if settings.probes.on_failure == "stop":
        raise UserError(
            f"{message}\nAdd rankings or hard negatives, "
            f"or go on with --set {name}.probes.on_failure=warn{cost}"
        )
    say(f"Warning: {message}{cost}")
