"""`evaluate` and `compare`."""

from collections.abc import Mapping
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter, validators

from tutorloop.cli.options import AsJson, Flag, Overrides, Root
from tutorloop.cli.tables import print_columns, print_json
from tutorloop.evaluation.mathtutorbench import TaskName
from tutorloop.importers import Format
from tutorloop.records import UserError
from tutorloop.records.progress import counted

if TYPE_CHECKING:
    from tutorloop.evaluation.intervals import Estimate
    from tutorloop.evaluation.mathtutorbench.results import Results
    from tutorloop.evaluation.results import Figures


def evaluate(
    models: Annotated[list[str], Parameter(name="MODEL", negative=())],
    /,
    *,
    data: Annotated[list[Path], Parameter(negative=())],
    out: Path,
    benchmark: Literal["mathtutorbench"] | None = None,
    tasks: Annotated[
        tuple[TaskName, ...], Parameter(negative=(), consume_multiple=True, show_default=False)
    ] = (),
    limit: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None,
    format: Format = "records",
    split: Literal["all", "dev", "test"] | None = None,
    reward: str | None = None,
    judge: str | None = None,
    rubrics: Path | None = None,
    record: Flag = False,
    reuse_answers: Flag = False,
    overrides: Overrides = (),
    registry: Root = None,
    json: AsJson = False,
) -> None:
    """Compare models on the tutor turns of a file, or on a benchmark. The same command resumes.

    Parameters
    ----------
    models
        Hub names, folders, `NAME@ALIAS` or endpoints. The first is the baseline.
    data
        A file of dialogues. May be repeated. For a benchmark, the folder that `data download` filled.
    out
        The folder for the replies, the verdicts and the report.
    benchmark
        Run this benchmark's tasks, with its metrics.
    tasks
        The benchmark's tasks to run. The default is all of them.
    limit
        The most items of each of the benchmark's tasks.
    format
        The format of the files.
    split
        The part of the data to use. The default is all of it, unless a model is known to be trained on it.
    reward
        A reward model that scores every reply.
    judge
        A language model, or a reward model's folder. Each later model then takes the gate's checks.
        For a benchmark, it compares each reply with the teacher's, and may also be a classifier.
    rubrics
        The folder of the judge's rubric. The default is the shipped one.
    record
        Record the verdicts in the registry, for `models promote`. The first model must be production.
    reuse_answers
        Use the endpoints' answers from the last finished command in `--out`. Give it only if their
        models are unchanged.
    overrides
        KEY=VALUE for a recipe's `seed`, `evaluation` or `gate`, such as evaluation.prompts=50.
    """
    if benchmark:
        if format != "records" or split or reward or record:
            raise UserError(
                "--format, --split, --reward and --record do not apply to a benchmark; leave them out"
            )
        if len(data) > 1 or data[0].is_file():
            raise UserError(f"--data: give one folder, the --out of `tutorloop data download {benchmark}`")
        from tutorloop.pipelines.mathtutorbench import BenchmarkRun, run_benchmark

        found = run_benchmark(
            BenchmarkRun(models, data[0], tasks, limit, judge, rubrics, registry, overrides, reuse_answers),
            out,
        )
        if json:
            print_json(found.model_dump(mode="json"))
        else:
            _print_benchmark(found)
        return
    if tasks or limit:
        raise UserError("--tasks and --limit need --benchmark; for a file, use --set evaluation.prompts=N")
    if missing := [path for path in data if not path.is_file()]:  # Reported before torch loads.
        raise UserError(f"--data {missing[0]}: no such file; check the path")

    from tutorloop.evaluation.gate.standing import announce
    from tutorloop.pipelines import evaluate as evaluation

    asked = evaluation.Comparison(
        models, data, format, split, reward, judge, rubrics, record, registry, overrides, reuse_answers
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


def _print_benchmark(results: "Results") -> None:
    from tutorloop.evaluation.intervals import show
    from tutorloop.evaluation.results import difference_key

    def cells(figures: Mapping[str, "Estimate | None"], lacking: str, signed: bool) -> list[str]:
        return [show(figure, 3, signed) if figure else lacking for figure in figures.values()]

    first, *later = results.models
    header = ["Task", "Metric", "Items", *results.models, *(difference_key(model, first) for model in later)]
    rows, counts = [header], [["Answers", *results.models]]
    for name, task in results.tasks.items():
        lacking = "unjudged" if any(task.unjudged.values()) else "–"
        metric = task.metric + ", not comparable" * (task.status == "not_comparable")
        if task.status == "not_run":
            rows.append([name, metric, "not run", *["–"] * (len(header) - 3)])
        for part, figures in task.figures.items():
            if part == "all" or "trained_on" in task.figures:
                title, count = name if part == "all" else f"- {part.replace('_', ' ')}", task.items[part]
                shown = [*cells(figures.models, lacking, False), *cells(figures.differences, lacking, True)]
                rows.append([title, metric, f"{count:,}", *shown])
        too_long = dict.fromkeys(results.models, task.too_long)
        kinds = {"unparsable": task.unparsable, "cut off": task.cut_off, "unjudged": task.unjudged}
        for kind, by_model in (kinds | {"left out as too long": too_long}).items():
            if any(by_model.values()):
                counts.append([f"{name}: {kind}", *(f"{number:,}" for number in by_model.values())])
    print("MathTutorBench, with 95% intervals:")
    print_columns(rows)
    if counts[1:]:
        print()
        print_columns(counts)
    print("", *results.notes, f"\nAnswers: {results.answers}", sep="\n")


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
