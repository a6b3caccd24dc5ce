"""From labelled lessons to a labeller's folder, which appears whole or not at all."""

import json
import random
import shutil
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

from tutorloop.experiments.classroom.labeller.classifier import MANIFEST, Manifest, MoveLabeller
from tutorloop.experiments.classroom.labeller.settings import LabellerSettings
from tutorloop.experiments.classroom.labeller.training import calibrate, examples_in, train
from tutorloop.modeling.loading import locate
from tutorloop.pipelines.folder import RunFolder
from tutorloop.pipelines.models import short_name
from tutorloop.records import Log, UserError
from tutorloop.records.base import digest
from tutorloop.records.files import SHARED, write_text
from tutorloop.records.progress import say
from tutorloop.registry.card import licence_conditions
from tutorloop.skills.prompts import compiled

_DEV_UTTERANCES = 6000


def train_labeller(lessons: Sequence[Log], settings: LabellerSettings, out: Path) -> Manifest:
    """Test lessons play no part. The same call resumes."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UserError(f"{out} exists, and would be overwritten; choose another --out")
    labeller, used = (
        MoveLabeller(locate(settings.base)),
        [lesson for lesson in lessons if lesson.split != "test"],
    )
    taught, dev = (
        examples_in([lesson for lesson in used if lesson.split == split], labeller)
        for split in ("train", "dev")
    )
    if not taught:
        raise UserError(
            f"none of the {len(lessons)} lessons is in the train split and has talk moves; give more"
        )
    say(f"labeller: {len(taught):,} utterances to draw from")

    work = out.absolute().with_name(f".{out.absolute().name}.work")
    with RunFolder(work).locked():
        checkpoint = work / f"{digest([lesson.id for lesson in used], settings)}.pt"
        examples, minutes = train(labeller, taught, settings, checkpoint)
        manifest = Manifest(
            base=short_name(settings.base),
            sources=tuple(dict.fromkeys(lesson.source for lesson in used)),
            trained_on=tuple(lesson.id for lesson in used),
            languages=sorted({lesson.language for lesson in used}),
            examples=examples,
            minutes=round(minutes, 1),
            dev=calibrate(labeller, taught, random.Random(0).sample(dev, min(len(dev), _DEV_UTTERANCES))),
        )
        labeller.save(staging := work / "labeller")
        write_text(staging / MANIFEST, manifest.model_dump_json(indent=2), SHARED)
        write_text(staging / "README.md", _card(manifest), SHARED)
        staging.replace(out)
    shutil.rmtree(work)
    return manifest


def _card(manifest: Manifest) -> str:
    non_commercial = any(
        "non_commercial" in licence_conditions(source.licence) for source in manifest.sources
    )
    template = compiled(
        (resources.files("tutorloop.experiments.classroom.labeller") / "card.md.jinja").read_text("utf-8")
    )
    return template.render(
        dict(manifest), non_commercial=non_commercial, quoted_base=json.dumps(manifest.base)
    )
