"""`tutorloop course`."""

from collections import Counter
from pathlib import Path
from typing import Literal

from cyclopts import App, Parameter

from tutorloop.cli.options import Database, Encoding, Settings
from tutorloop.cli.store import open_store
from tutorloop.records import UserError
from tutorloop.records.progress import say

app = App(
    name="course", help="Add, list and remove the tutor's courses.", default_parameter=Parameter(negative=())
)


@app.command(name="add")
def add_course(
    path: str,
    /,
    *,
    title: str | None = None,
    reveal_after: int | Literal["never"] | None = None,
    embeddings: str | None = None,
    encoding: Encoding = None,
    settings: Settings = None,
    database: Database = None,
) -> None:
    """Add a course, or replace the one of the same title.

    Parameters
    ----------
    path
        A folder with a course.yaml, a problem bank (a spreadsheet or JSON), or example-en or example-zh.
    title
        In place of the course's own.
    reveal_after
        How many wrong answers come before the tutor may give the right one.
    embeddings
        A sentence encoder that finds passages beside BM25: a hub name or a folder.
    """
    from tutorloop.importers.report import tallied
    from tutorloop.tutor.courses.reading import find_course, read_course
    from tutorloop.tutor.loops.marks import is_checkable
    from tutorloop.tutor.settings import load_settings

    left_out, noted = Counter[str](), Counter[str]()
    if embeddings and Path(embeddings).is_dir():
        embeddings = str(Path(embeddings).resolve())
    changes = {"title": title, "reveal_after": reveal_after, "embeddings": embeddings}
    domains = load_settings(settings).domains
    read = read_course(find_course(path), domains, left_out, encoding, changes, noted)
    with open_store(database, create=True) as store:
        replaced = store.courses.put(read)
    print(f"{'Replaced' if replaced else 'Added'} {read.summary}")
    if +left_out:
        say(f"Left out: {tallied(left_out)}")
    if +noted:
        say(f"Noted: {tallied(noted)}")
    if read.missing_keys:
        say(read.missing_keys)
    if worded := [task.answer for task in read.tasks if task.answer and not is_checkable(task.problem)]:
        say(f"The model, and not a rule, will mark answers such as {worded[0]!r} ({len(worded):,} in all).")


@app.command(name="list")
def list_courses(*, database: Database = None) -> None:
    """List the courses."""
    with open_store(database) as store:
        for course in store.courses.all():
            print(course.summary)


@app.command
def remove(title: str, /, *, database: Database = None) -> None:
    """Take a course off the list. Its lessons and mastery are kept, and return with it."""
    with open_store(database) as store:
        if not store.courses.remove(title):
            raise UserError(f"no course is called {title!r}; `tutorloop course list` shows the titles")
    print(f"Removed {title}")
