"""A recipe's data, imported."""

import glob
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from tutorloop.importers import Format, Options, import_files
from tutorloop.importers.chat.files import is_a_hub_name
from tutorloop.importers.report import listed
from tutorloop.pipelines.recipe import AnyRecipe, DataSource
from tutorloop.pipelines.source_options import starting_from
from tutorloop.records import AnyRecord, Log, Source, UserError
from tutorloop.records.base import digest
from tutorloop.records.errors import located
from tutorloop.records.files import shipped
from tutorloop.records.licences import as_first_stated
from tutorloop.records.progress import counted, say
from tutorloop.records.splits import SPLITS, Split, fixed_key, plain_key, problem_key
from tutorloop.registry.card import licence_conditions
from tutorloop.simulation.made import made_rankings
from tutorloop.skills.examples import situation_of
from tutorloop.training.held_out import dialogue_key, without_copies
from tutorloop.tutor.better_replies import Exports

_NAMED_BY_FORMAT = ("chat", "table", "transcript")


@dataclass(frozen=True)
class Dataset:
    records: list[AnyRecord]
    counts: dict[str, int]
    files: list[Path] = field(compare=False)

    @cached_property
    def digest(self) -> str:
        """Of the records, not the bytes: a file saved again with other line endings is the same input."""
        return digest([digest(record) for record in self.records])

    @cached_property
    def digests(self) -> set[str]:
        """Any that a manifest may have for it, since a licence that was corrected changes the digest."""
        stated = (Source.model_construct(**as_first_stated(dict(one.source))) for one in self.records)
        pairs = zip(self.records, stated, strict=True)
        return {self.digest, digest([digest(one.model_copy(update={"source": s})) for one, s in pairs])}

    def credited_as(self, name: str) -> list[AnyRecord]:
        """For a card, where a format's name would tell nothing. A file's name may be a child's."""
        return [
            one.model_copy(update={"source": one.source.model_copy(update={"name": name})})
            if one.source.name in _NAMED_BY_FORMAT
            else one
            for one in self.records
        ]


def read_sources(recipe: AnyRecipe) -> dict[str, Dataset]:
    """Every source that a stage reads. One that is fixed to a split counts even if no stage reads it."""
    used = {name for names in recipe.sources().values() for name in names}
    datasets = {}
    for name, source in recipe.data.items():
        if name in used or source.split:
            folder = shipped("examples") if source.shipped else recipe.data_dir
            paths = [p for pattern in source.files for p in _matches(folder, pattern, name, source)]
            options = starting_from(recipe.data_dir, source.options)
            with located(f"data.{name}.options"):
                options.check(source.format)
            dataset = read_dataset(name, paths, source.format, options)
            datasets[name] = _for_commercial_use(name, dataset) if source.commercial else dataset
    own = [name for name in used if not recipe.data[name].shipped]
    if own and not any(datasets[name].files or datasets[name].records for name in own):
        raise UserError(f"data: no file matches in {recipe.data_dir}; give --set data_dir=FOLDER")
    exports = Exports(path for dataset in datasets.values() for path in dataset.files)
    datasets = {name: _without_superseded(name, dataset, exports) for name, dataset in datasets.items()}
    fixed = with_fixed_splits(datasets, {name: source.split for name, source in recipe.data.items()})
    return {name: _as_asked(name, fixed, recipe) for name in fixed if name in used}


def rubrics_of(recipe: AnyRecipe) -> Path:
    """The first folder that the recipe names, or else the shipped one."""
    return next(filter(None, (getattr(section, "rubrics", None) for _, section in recipe)), shipped("reward"))


def _without_superseded(name: str, dataset: Dataset, exports: Exports) -> Dataset:
    kept = [record for record in dataset.records if not exports.supersede(record)]
    if not (count := len(dataset.records) - len(kept)):
        return dataset
    say(f"{name}: left out {counted(count, 'ranking')} whose better reply is not in a later export")
    counts = {"records": len(kept), "left out: superseded by a later export": count}
    return replace(dataset, records=kept, counts=dataset.counts | counts)


def _for_commercial_use(name: str, dataset: Dataset) -> Dataset:
    """Terms that are not recognised may forbid it. A team's own data states none, and stays."""
    kept, barred = [], defaultdict[str, list[str]](list)
    for record in dataset.records:
        licence = record.source.licence
        if licence and "non_commercial" in licence_conditions(licence):
            barred["non-commercial licence"].append(licence)
        elif licence and "unknown" in licence_conditions(licence):
            barred["licence that is not recognised"].append(licence)
        else:
            kept.append(record)
    for reason, licences in barred.items():
        say(
            f"{name}: left out {counted(len(licences), 'record')} with a {reason} "
            f"({listed(dict.fromkeys(licences))}), because data.{name}.commercial is true"
        )
    if unstated := sum(not record.source.licence for record in kept):
        say(
            f"Warning: {name}: kept {counted(unstated, 'record')} with no licence; "
            "confirm that commercial use is allowed"
        )
    counts = {f"left out: {reason}": len(licences) for reason, licences in barred.items()}
    return replace(dataset, records=kept, counts=dataset.counts | {"records": len(kept)} | counts)


def _as_asked(name: str, datasets: Mapping[str, Dataset], recipe: AnyRecipe) -> Dataset:
    dataset = datasets[name]
    if not (most := recipe.data[name].made):
        return dataset
    others = [record for other in datasets.values() for record in other.records]
    logs = [record for record in others if isinstance(record, Log)]
    made = made_rankings(without_copies(dataset.records, logs), most, rubrics_of(recipe), others)
    if dataset.records and not (made or recipe.data[name].optional):
        raise UserError(
            f"data.{name}.made: no record has a problem in English or Chinese with an answer, "
            "and with worked steps or options; add them"
        )
    say(f"{name}: {len(made)} rankings made")
    return Dataset(list(made), dataset.counts | {"made rankings": len(made)}, dataset.files)


def read_dataset(name: str, paths: Sequence[Path], format: Format, options: Options | None = None) -> Dataset:
    # `annotate pull` writes an empty file for a task that nobody was given.
    filled = [path for path in paths if format != "records" or path.stat().st_size]
    imported = import_files(list(dict.fromkeys(filled)), format, options or Options())
    say(f"{name}: {imported.summary()}")
    counts = {"rows": imported.rows, "records": len(imported.records)}
    counts |= {f"left out: {reason}": count for reason, count in imported.left_out.items()}
    beside = [options.roster, options.problems] if options and paths else []
    files = [path for path in (*paths, *beside) if path and path.exists()]  # A hub's name is no file.
    return Dataset(imported.records, counts, files)


def with_fixed_splits(
    datasets: Mapping[str, Dataset], splits: Mapping[str, Split | None]
) -> dict[str, Dataset]:
    """Each problem is in one split in every source: the strictest that any source fixes it to.

    The split goes into the records' problem keys, which is where every stage looks for it.
    """
    records = [(record, splits.get(name)) for name, data in datasets.items() for record in data.records]
    fixed: dict[str, Split] = {}
    for split in SPLITS:
        claimed = [record for record, given in records if (given or _fixed_earlier(record)) == split]
        if claimed and split != "train":
            reserved = {mark for record in claimed for mark in _marks(record)}
            claimed = [record for record, _ in records if not reserved.isdisjoint(_marks(record))]
        fixed |= {plain_key(record.problem_key): split for record in claimed}

    def moved(record: AnyRecord) -> AnyRecord:
        if (split := fixed.get(plain_key(record.problem_key))) is None:
            return record
        return record.model_copy(update={"problem_key": fixed_key(record.problem_key, split)})

    return {name: replace(data, records=list(map(moved, data.records))) for name, data in datasets.items()}


def _fixed_earlier(record: AnyRecord) -> Split | None:
    """Rankings that were sampled from a fixed source come back from annotation with its split."""
    return record.split if record.problem_key != plain_key(record.problem_key) else None


def _marks(record: AnyRecord) -> set[str]:
    """A copy under another key still has the same question, or the same turns."""
    marks = {plain_key(record.problem_key)}
    if problem := situation_of(record).problem:
        marks.add(problem_key(problem.question))
    if isinstance(record, Log):
        marks.add(dialogue_key(record.model_copy(update={"problem": None, "task": None})))
    return marks


def _matches(folder: Path, pattern: str, name: str, source: DataSource) -> list[Path]:
    if (folder / pattern).is_file():  # Its name may hold brackets.
        return [folder / pattern]
    found = sorted(glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207 (takes absolute patterns too)
    if not (found or source.optional):
        if source.format == "chat" and is_a_hub_name(pattern, folder):
            return [Path(pattern)]
        raise UserError(
            f"data.{name}.files: no file matches {folder / pattern}; "
            "correct it, or give --set data_dir=FOLDER"
        )
    return [folder / match for match in found]
