"""The classroom's runs: opening lessons and models, and filling a folder."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tutorloop.evaluation.resuming import Remembering
from tutorloop.experiments.classroom.authenticity import Authenticity, corpus_of, run_benchmark
from tutorloop.experiments.classroom.experiment import Experiment, run_experiment
from tutorloop.importers import import_files
from tutorloop.pipelines.folder import RunFolder
from tutorloop.pipelines.models import identity, is_endpoint, open_client, resolved_name, short_name
from tutorloop.pipelines.sessions import endpoint_session
from tutorloop.records import Labeller, Log, UserError
from tutorloop.records.base import digest
from tutorloop.records.files import write_records, write_text
from tutorloop.records.moves import Speaker
from tutorloop.records.progress import say
from tutorloop.records.splits import Split
from tutorloop.registry import Location
from tutorloop.simulation.classroom.habits import fit_habits
from tutorloop.simulation.classroom.settings import LessonSettings, Library
from tutorloop.skills.asking import NoAnswerError


def read_lessons(path: Path) -> list[Log]:
    """Log records, or else a TalkMoves lesson or a folder of them."""
    imported = import_files([path], "records" if path.suffix.lower() in (".jsonl", ".json") else "talkmoves")
    if imported.left_out or imported.noted:
        say(f"{path}: {imported.summary()}")
    if not (lessons := [record for record in imported.records if isinstance(record, Log)]):
        raise UserError(f"{path}: there is no Log in it; give logs, or TalkMoves lessons")
    return lessons


@dataclass(frozen=True)
class Cast:
    teacher: str
    student: str
    registry: Location = None

    @cached_property
    def names(self) -> dict[str, str]:
        """Found once: to resolve a version is to hash its weights."""
        return {side: resolved_name(getattr(self, side), self.registry) for side in ("teacher", "student")}

    def credited(self, log: Log) -> Log:
        teacher = self.names["teacher"]
        return log.model_copy(
            update={"model_version": teacher, "labeller": Labeller(kind="model", name=teacher)}
        )

    @contextmanager
    def speaking(self, out: Path) -> Iterator[dict[Speaker, Remembering]]:
        """What each says is saved in `out`, so the same command resumes; unless it was all unusable."""
        clients = {model: open_client(model, self.registry) for model in {self.teacher, self.student}}
        with RunFolder(out).locked(), endpoint_session(out, clients) as session:
            folders = {
                model: (session if is_endpoint(model) else out / ".said")
                / digest(*identity(model, self.registry))
                for model in clients
            }
            opened = {model: Remembering(client, folders[model]) for model, client in clients.items()}
            try:
                yield {"teacher": opened[self.teacher], "student": opened[self.student]}
            except NoAnswerError:
                for folder in filter(Path.exists, folders.values()):
                    shutil.rmtree(folder)
                raise


def simulate(
    conditions: dict[str, LessonSettings],
    seeds: Sequence[int],
    library: Library,
    cast: Cast,
    labeller: Path | None,
    out: Path,
) -> tuple[Experiment, int]:
    """Also returns the models' tokens for each step."""
    from tutorloop.experiments.classroom.report import Report

    label = None
    if labeller:
        from tutorloop.experiments.classroom.labeller.classifier import MoveLabeller

        label = MoveLabeller.load(labeller, {settings.language for settings in conditions.values()})[0].label
    with cast.speaking(out) as voices:
        experiment = run_experiment(conditions, seeds, library, voices, label)
        _warn_of(
            sum(one.unframed for condition in experiment.conditions.values() for one in condition.lessons)
        )
        logs = (
            cast.credited(lesson.log.model_copy(update={"labels": lesson.log.labels | {"condition": name}}))
            for name, condition in experiment.conditions.items()
            for lesson in condition.lessons
        )
        write_records(out / "lessons.jsonl", logs)
        write_text(out / "results.json", experiment.model_dump_json(exclude_none=True))
        write_text(out / "report.html", Report(experiment, library, cast.names).html())
    steps = len(seeds) * sum(settings.steps for settings in conditions.values())
    return experiment, sum(voice.tokens for voice in set(voices.values())) // steps


def benchmark(
    data: Path,
    labeller: Path,
    library: Library,
    cast: Cast,
    out: Path,
    *,
    split: Split,
    lessons: int | None,
    utterances: int,
    seed: int,
    frames: bool,
) -> Authenticity:
    from tutorloop.experiments.classroom.labeller.classifier import MoveLabeller

    corpus = corpus_of(read_lessons(data), split, lessons)
    reader, manifest = MoveLabeller.load(labeller, {lesson.language for lesson in corpus.held_out})
    if split == "test" and any(lesson.id in manifest.trained_on for lesson in corpus.held_out):
        raise UserError(
            f"{labeller} was trained on some of these test lessons; train one with the same split"
        )
    library = replace(library, habits=fit_habits(corpus.others))
    with cast.speaking(out) as voices:
        result, logs = run_benchmark(corpus, library, voices, reader.label, utterances, seed, frames=frames)
        result = result.model_copy(update={"models": cast.names | {"labeller": short_name(str(labeller))}})
        _warn_of(result.unframed)
        write_records(out / "lessons.jsonl", map(cast.credited, logs))
        write_text(out / "report.json", result.model_dump_json(indent=2))
    return result


def _warn_of(unframed: int) -> None:
    if unframed:
        say(f"Warning: {unframed:,} answers left their frames; the server may ignore schemas' patterns")
