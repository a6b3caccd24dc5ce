"""`tutorloop annotate`: choose cases, send them to teachers, and bring their answers back."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter, validators

from tutorloop.annotation import WORKSPACE, TaskName
from tutorloop.cli import annotation_server
from tutorloop.cli.options import Count, Url, WorkspaceName
from tutorloop.records import Language, UserError
from tutorloop.records.progress import counted, describe, say

if TYPE_CHECKING:
    from tutorloop.annotation.argilla.workspace import Workspace
    from tutorloop.annotation.push import Pushed

app = App(
    name="annotate",
    help="Have teachers label and rank in Argilla.",
    default_parameter=Parameter(negative=()),
)
for command in (annotation_server.up, annotation_server.down, annotation_server.users):
    app.command(command)

Files = Annotated[list[Path], Parameter(name="FILE", help="JSON Lines files of records.")]
Tasks = Annotated[Path | None, Parameter(help="Your copy of the `annotation` folder, from `tutorloop init`.")]


@app.command
def select(
    files: Files,
    /,
    *,
    task: TaskName,
    budget: Count,
    out: Path,
    skill: Literal["reply", "design_lesson", "design_dialogue"] = "reply",
    reward: Path | None = None,
    skip: Annotated[tuple[Path, ...], Parameter(show_default=False)] = (),
) -> None:
    """Choose a diverse batch of cases, or those that a reward model is least sure of.

    Parameters
    ----------
    task
        What teachers will be asked.
    budget
        How many cases to choose.
    out
        The file to write.
    skill
        For the ranking task, whose outputs are ranked.
    reward
        For the ranking task, the `reward` folder of a run.
    skip
        An earlier batch, whose cases are not chosen again. May be repeated.
    """
    from tutorloop.annotation import selection
    from tutorloop.records.files import read_records, write_records

    if reward and task != "ranking":
        raise UserError("a reward model can choose only for --task ranking; leave out --reward")
    if out.resolve() in {path.resolve() for path in (*files, *skip)}:
        raise UserError(f"{out} is also an input, and would be replaced; choose another --out")
    counts: Counter[str] = Counter()
    given, done = ((record for path in paths for record in read_records(path)) for paths in (files, skip))
    if not (pool := selection.pool_of(given, task, skill, done, counts)):
        raise UserError(
            f"there is no case for the {task} task ({describe(counts) or 'no records'}); add logs"
        )
    if reward:
        from tutorloop.reward.scoring import Scorer

        chosen = selection.least_certain(pool, budget, Scorer(reward), counts)
    else:
        chosen = selection.diverse(pool, budget)
    write_records(out, chosen)
    notes = describe(Counter(f"in the {case.split} split" for case in chosen)), describe(counts)
    print(f"{out}: {len(chosen):,} of {len(pool):,} cases", *filter(None, notes), sep="; ")


@app.command
def push(
    files: Files,
    /,
    *,
    task: TaskName,
    overlap: Annotated[float, Parameter(validator=validators.Number(gte=0, lte=1))] = 0.2,
    batch: str | None = None,
    language: Language | None = None,
    suggest: str | None = None,
    replace_guidelines: bool = False,
    tasks: Tasks = None,
    rubrics: Path | None = None,
    url: Url = None,
    workspace: WorkspaceName = WORKSPACE,
) -> None:
    """Send cases to Argilla. Sending them again adds nothing.

    Parameters
    ----------
    task
        What teachers are asked.
    overlap
        The share of items that two teachers answer.
    batch
        The name that its datasets and answers carry. The default is the first file's.
    language
        Of the questions and guidelines. The default is each case's own.
    suggest
        A model that suggests answers to the metacognitive or dialogic task.
    replace_guidelines
        Put the files' guidelines in place of those that a lead has edited in Argilla.
    rubrics
        Your copy of the `reward` folder.
    """
    from tutorloop.annotation.push import push as send
    from tutorloop.annotation.tasks import Definitions
    from tutorloop.records.files import read_records

    if suggest and task not in ("metacognitive", "dialogic"):
        raise UserError("a suggestion would sway a ranking or a rating; leave out --suggest")
    records = [record for path in files for record in read_records(path)]
    definitions, suggester = Definitions(tasks, rubrics), None
    place = _up_to_date(open_workspace(url, workspace))
    if suggest:
        from tutorloop.annotation.suggestions import Suggester
        from tutorloop.pipelines.models import open_client, short_name

        suggester = Suggester(open_client(suggest), short_name(suggest), definitions)
    batch = " ".join((batch or "").split()) or files[0].stem
    _show(
        send(
            records,
            task,
            place,
            definitions,
            batch=batch,
            overlap=overlap,
            language=language,
            suggest=suggester,
            replace_guidelines=replace_guidelines,
        )
    )
    say(f"Teachers sign in at {place.server.url}")
    if not place.server.is_mended():
        say(
            "This Argilla runs without tutorloop's mends, so a Submit that fails loses the answer, and "
            "deleting an account deletes its answers. docs/argilla.md says how to add them."
        )


@app.command
def refer(*, tasks: Tasks = None, url: Url = None, workspace: WorkspaceName = WORKSPACE) -> None:
    """Put the open disputes in a queue that only leads see."""
    from tutorloop.annotation.push import refer_disputes
    from tutorloop.annotation.tasks import Definitions

    _show(refer_disputes(_up_to_date(open_workspace(url, workspace)), Definitions(tasks)))


@app.command
def pull(*, out: Path, url: Url = None, workspace: WorkspaceName = WORKSPACE) -> None:
    """Fetch the submitted answers, as records that training reads.

    Parameters
    ----------
    out
        The folder to fill. Pull into the same one each time, and it keeps what the server loses.
    """
    from tutorloop.annotation.archive import pull_into
    from tutorloop.annotation.argilla.workspace import read_with_settlements

    labels = pull_into(out, read_with_settlements(_up_to_date(open_workspace(url, workspace))))
    for name, records in labels.files.items():
        print(f"{out / name}: {len(records):,} records")
    if unused := Counter(one.why.reason.replace("_", " ") for one in labels.unused):
        say(f"Answers kept in the archive alone: {describe(unused)}. `tutorloop annotate status` has more.")


@app.command
def status(
    *,
    language: Language = "en",
    html: Path | None = None,
    json: bool = False,
    pulled: Path | None = None,
    tasks: Tasks = None,
    url: Url = None,
    workspace: WorkspaceName = WORKSPACE,
) -> None:
    """Show progress, agreement, signs of careless work, and disputes.

    Parameters
    ----------
    language
        Of the tables and the page.
    html
        Also write a page for the lead teacher, with each disputed case in full.
    json
        Print one JSON object.
    pulled
        Read this folder from `pull`, in place of the server.
    """
    from tutorloop.annotation.archive import read_archive
    from tutorloop.annotation.argilla.layout import links_of
    from tutorloop.annotation.argilla.workspace import read_with_settlements

    if pulled:
        queues, teachers, links = read_archive(pulled), None, {}
    else:
        place = open_workspace(url, workspace)
        stored = read_with_settlements(place)
        queues, teachers = [dataset.queue for dataset in stored], place.teachers
        links = links_of(place.server.url, {dataset.id: dataset.queue for dataset in stored})

    from tutorloop.annotation.status import showing, status_of
    from tutorloop.annotation.tasks import Definitions
    from tutorloop.records.files import write_text

    found = status_of(queues, teachers, links)
    if json:
        print(found.model_dump_json(indent=2))
    else:
        showing.print_status(found, language)
    if html:
        write_text(html, showing.page_of(found, queues, Definitions(tasks).terms, language))
        say(f"Page: {html.resolve()}")


def open_workspace(url: str | None, workspace: str) -> "Workspace":
    from tutorloop.annotation.argilla.connection import connect
    from tutorloop.annotation.argilla.workspace import Workspace

    return Workspace.open(connect(url), workspace)


def _up_to_date(workspace: "Workspace") -> "Workspace":
    """Catch up with roles changed through Argilla's API, with erasures, and with a restored backup."""
    workspace.admit_leads()
    if count := sum(place.delete_barred() for place in (workspace, workspace.for_leads()) if place):
        say(f"Deleted {counted(count, 'record')} of learners who were erased or withdrew consent")
    return workspace


def _show(pushed: "Pushed") -> None:
    for name, count in pushed.added.items():
        print(f"{name}: {count:,} added")
    total = counted(sum(pushed.added.values()), "item")
    print(f"{total} added", *filter(None, [describe(pushed.counts)]), sep="; ")
    if pushed.edited:
        say(
            f"The guidelines that were edited in Argilla are kept in {'; '.join(pushed.edited)}. "
            "To use the files' text, push with --replace-guidelines."
        )
