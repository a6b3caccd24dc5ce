"""`evaluate` and `compare`."""

from collections.abc import Mapping
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from tutorloop.cli.options import AsJson, Flag, Overrides, Root
from tutorloop.cli.tables import print_columns, print_json
from tutorloop.importers import Format
from tutorloop.records import UserError
from tutorloop.records.progress import counted

if TYPE_CHECKING:
    from tutorloop.evaluation.results import Figures


def evaluate(
    models: Annotated[list[str], Parameter(name="MODEL", negative=())],
    /,
    *,
    data: Annotated[list[Path], Parameter(negative=())],
    out: Path,
    format: Format = "records",
    split: Literal["all", "dev", "test"] | None = None,
    reward: str | None = None,
    judge: str | None = None,
    rubrics: Path | None = None,
    record: Flag = False,
    overrides: Overrides = (),
    registry: Root = None,
    json: AsJson = False,
) -> None:
    """Compare models on the tutor turns of a file, with no training. The same command resumes.

    Parameters
    ----------
    models
        Hub names, folders, `NAME@ALIAS` or endpoints. The first is the baseline.
    data
        A file of dialogues. May be repeated.
    out
        The folder for the replies, the verdicts and the report.
    format
        The format of the files.
    split
        The part of the data to use. The default is all of it, unless a model is known to be trained on it.
    reward
        A reward model that scores every reply.
    judge
        A language model, or a reward model's folder. Each later model then takes the gate's checks.
    rubrics
        The folder of the judge's rubric. The default is the shipped one.
    record
        Record the verdicts in the registry, for `models promote`. The first model must be production.
    overrides
        KEY=VALUE for a recipe's `seed`, `evaluation` or `gate`, such as evaluation.prompts=50.
    """
    if missing := [path for path in data if not path.is_file()]:  # Reported before torch loads.
        raise UserError(f"--data {missing[0]}: no such file; check the path")

    from tutorloop.evaluation.gate.standing import announce
    from tutorloop.pipelines import evaluate as evaluation

    asked = evaluation.Comparison(
        models, data, format, split, reward, judge, rubrics, record, registry, overrides
    )
    results = evaluation.evaluate(asked, out)
    if json:
        print_json(results.model_dump(mode="json"))
        return
    _print_figures(results.figures, results.prompts, results.problems)
    for verdict in results.verdicts:
        print(f"\n{announce(verdict, registry) if record else verdict.summary()}")
    print(f"\nReport: {results.report}")


def compare(
    runs: Annotated[list[Path], Parameter(name="RUN", negative=())], /, *, json: AsJson = False
) -> None:
    """Set runs side by side: the settings that differ, the cost, and figures on the prompts they share.

    Parameters
    ----------
    runs
        Two or more run folders. The first is the baseline.
    """
    from tutorloop.pipelines.side_by_side import side_by_side

    found = side_by_side(runs)
    if json:
        print_json(found.model_dump(mode="json"))
        return
    print_columns(
        [
            ["", *found.runs],
            *(
                [key, *(_setting(row[name]) if name in row else "–" for name in found.runs)]
                for key, row in found.settings.items()
            ),
            ["Seconds", *(f"{sum(run.seconds.values()):,.0f}" for run in found.runs.values())],
            ["Tokens trained on", *(f"{run.tokens:,}" for run in found.runs.values())],
            ["Last model", *(run.model or "–" for run in found.runs.values())],
            ["Gate", *((run.gate or "–").replace("_", " ") for run in found.runs.values())],
        ]
    )
    if found.figures:
        print()
        _print_figures(found.figures, found.prompts, found.problems)
    for note in found.notes:
        print(note)


def _setting(value: object) -> str:
    return value if isinstance(value, str) else dumps(value, ensure_ascii=False)


def _print_figures(figures: Mapping[str, "Figures"], prompts: int, problems: int) -> None:
    """Each model's, and then each later model's paired difference from the first."""
    from tutorloop.evaluation.results import MEASURES, difference_key

    first, *later = next(iter(figures.values())).models
    keys = [difference_key(model, first) for model in later]
    rows = [(MEASURES[key], row) for key, row in figures.items()]
    print(f"On {counted(prompts, 'prompt')} from {counted(problems, 'problem')}, with 95% intervals:")
    print_columns(
        [
            ["", first, *later],
            *([measure.title, *map(measure.show, row.models.values())] for measure, row in rows),
        ]
    )
    if later:
        print()
        differences = (
            [measure.title, *(measure.show(row.differences[key], signed=True) for key in keys)]
            for measure, row in rows
            if measure.paired
        )
        print_columns([["Paired difference", *keys], *differences])
