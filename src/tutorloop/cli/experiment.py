"""`tutorloop experiment`."""

from collections import Counter
from json import dumps
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from tutorloop.annotation import WORKSPACE
from tutorloop.cli.annotate import open_workspace
from tutorloop.cli.options import AsJson, Count, Root, Settings, Url, WorkspaceName
from tutorloop.records import UserError
from tutorloop.records.base import digest
from tutorloop.records.files import write_records
from tutorloop.records.progress import describe, say

app = App(name="experiment", help="Measure the tutor's methods.", default_parameter=Parameter(negative=()))


@app.command
def chains(
    *,
    model: str,
    out: Path,
    judge: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    argilla: bool = False,
    course: str = "example-en",
    turns: Count = 4,
    registry: Root = None,
    settings: Settings = None,
    url: Url = None,
    workspace: WorkspaceName = WORKSPACE,
    json: AsJson = False,
) -> None:
    """Teach ten tasks with the chains and with one simple prompt, score them blind, and compare.

    Parameters
    ----------
    model
        It teaches both ways, and plays the learner.
    out
        The folder for the lessons. Those that it holds already are kept.
    judge
        A model that scores the lessons. May be repeated.
    argilla
        Send each lesson to two teachers. Run the command again to read their scores.
    course
        A folder, a file of problems, or example-en or example-zh.
    turns
        The learner's, in each dialogue.
    """
    if bool(judge) == argilla:
        raise UserError("say who scores the lessons: give either --judge MODEL or --argilla")
    from tutorloop.experiments.chains import scoring
    from tutorloop.experiments.chains.trials import run_trials
    from tutorloop.pipelines.models import open_shared, resolved_name, short_name
    from tutorloop.tutor.courses.reading import find_course, read_course
    from tutorloop.tutor.courses.retrieval import Library
    from tutorloop.tutor.settings import load_settings

    chosen = load_settings(settings)
    library = Library(read_course(find_course(course), chosen.domains, Counter()))
    place = open_workspace(url, workspace) if argilla else None
    judges = [open_shared(name, registry) for name in judge]
    name = resolved_name(model, registry)
    trials = run_trials(
        out, (name, digest(model)), lambda: open_shared(model, registry), library, chosen, turns
    )
    write_records(out / "lessons.jsonl", logs := scoring.blind(trials))
    faults = Counter(
        f"{'cut short' if trial.log else 'failed'} ({trial.arm})"
        for trial in trials
        if trial.cut_short or not trial.log
    )
    if faults:
        say(f"Lessons in which the model gave no usable answer: {describe(faults)}")

    scores = (
        scoring.by_teachers(logs, place, out.resolve().name) if place else scoring.by_models(logs, judges)
    )
    comparisons = scoring.compare(trials, scores)
    scorers = f"the model {', '.join(map(short_name, judge))}" if judge else "teachers in Argilla"
    if json:
        rows = {aspect: comparison.model_dump() for aspect, comparison in comparisons.items()}
        print(dumps({"model": name, "scored_by": scorers, "faults": faults, **rows}, ensure_ascii=False))
        return
    print(f"{name}, scored by {scorers}")
    for aspect, aspect_comparison in comparisons.items():
        print(f"{aspect.replace('_', ' ')}: {aspect_comparison.text()}")
