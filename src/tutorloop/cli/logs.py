"""`tutorloop logs`."""

from pathlib import Path

from cyclopts import App, Parameter

from tutorloop.cli.options import Count, Database, Encoding, Settings
from tutorloop.cli.store import not_the_store, open_store
from tutorloop.records.files import write_records
from tutorloop.records.progress import counted, describe, say

app = App(
    name="logs",
    help="The tutor's dialogues, as logs for annotation.",
    default_parameter=Parameter(negative=()),
)


@app.command(name="export")
def export_logs(
    *,
    out: Path,
    limit: Count | None = None,
    roster: Path | None = None,
    encoding: Encoding = None,
    settings: Settings = None,
    database: Database = None,
) -> None:
    """Write masked logs: the flagged ones first, then those that the tutor rated worst.

    Teachers' better replies are written as rankings, to NAME-better/rankings.jsonl beside NAME.jsonl.
    In a run, they supersede those of earlier exports.

    Parameters
    ----------
    out
        The file to write. It is replaced if it exists.
    limit
        The most logs to write.
    roster
        More names to mask, beside those of the accounts. A "no" in it keeps that learner out.
    settings
        The file that `serve` is given. Its `care` keys set the screen for distress.
    """
    from tutorloop.importers import Report
    from tutorloop.importers.privacy.roster import read_roster
    from tutorloop.importers.report import tallied
    from tutorloop.tutor.better_replies import write_better_replies
    from tutorloop.tutor.exports import export_of
    from tutorloop.tutor.settings import load_settings

    report = Report()
    with open_store(database) as store:
        people = read_roster(roster, encoding, Report()) if roster else ()
        export = export_of(store, report, people, load_settings(settings).care)
        write_records(not_the_store(out, store), logs := export.logs[:limit])
    print(f"{out}: {len(logs):,} logs")
    rankings = write_better_replies(out, export.rankings, export.listing)
    print(f"{rankings}: {counted(len(export.rankings), 'ranking')}")
    if export.replies_left_out:
        say(f"Better replies left out, with their lessons or for a sign: {export.replies_left_out:,}")
    if +report.left_out:
        say(f"Dialogues left out: {describe(report.left_out)}")
    if +report.masked:
        say(f"Masked: {tallied(report.masked)}")
