"""A recipe's data, imported."""

import glob
from dataclasses import dataclass, field
from pathlib import Path

from tutorloop.importers import import_files
from tutorloop.pipelines.recipe import AnyRecipe
from tutorloop.records import AnyRecord, UserError
from tutorloop.records.base import digest
from tutorloop.records.progress import say


@dataclass(frozen=True)
class Dataset:
    records: list[AnyRecord]
    digest: str
    """Of the records, not the bytes: a file saved again with other line endings is the same input."""
    counts: dict[str, int]
    files: list[Path] = field(compare=False)


def read_sources(recipe: AnyRecipe) -> dict[str, Dataset]:
    """Every source that a stage reads."""
    used = {name for names in recipe.sources().values() for name in names}
    datasets = {}
    for name, source in recipe.data.items():
        if name not in used:
            continue
        paths = [
            path
            for pattern in source.files
            for path in _matches(recipe.data_dir, pattern, name, source.optional)
        ]
        # `annotate pull` writes an empty file for a task that nobody was given.
        filled = [path for path in paths if source.format != "records" or path.stat().st_size]
        imported = import_files(list(dict.fromkeys(filled)), source.format)
        say(f"{name}: {imported.summary()}")
        counts = {"rows": imported.rows, "records": len(imported.records)}
        counts |= {f"left out: {reason}": count for reason, count in imported.left_out.items()}
        datasets[name] = Dataset(
            imported.records, digest([digest(r) for r in imported.records]), counts, paths
        )
    if datasets and not any(dataset.files for dataset in datasets.values()):
        raise UserError(f"data: no file matches in {recipe.data_dir}; give --set data_dir=FOLDER")
    return datasets


def _matches(folder: Path, pattern: str, source: str, optional: bool) -> list[Path]:
    if (folder / pattern).is_file():  # Its name may hold brackets.
        return [folder / pattern]
    found = sorted(glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207 (takes absolute patterns too)
    if not (found or optional):
        raise UserError(
            f"data.{source}.files: no file matches {folder / pattern}; "
            "correct it, or give --set data_dir=FOLDER"
        )
    return [folder / name for name in found]
