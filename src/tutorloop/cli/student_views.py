"""What the `student` commands show in a terminal."""

from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.table import Table

from tutorloop.experiments.student.benchmark import Report
from tutorloop.records import Language, UserError
from tutorloop.records.progress import say
from tutorloop.simulation.student.cases import Posed
from tutorloop.simulation.student.practice import Debrief, words_in

_MOST_LISTED = 30


def choose(problems: Sequence[Posed], number: int | None, typed: Iterator[str]) -> Posed | None:
    """None where the input ended first."""
    if number is not None:
        if number > len(problems):
            raise UserError(f"--problem {number}: there are only {len(problems)}")
        return problems[number - 1]
    for place, posed in enumerate(problems[:_MOST_LISTED], 1):
        say(f"{place:>3}. {' '.join(posed.problem.question.split())[:70]}")
    say(asking := f"Type a problem's number, from 1 to {len(problems)}.")
    for line in typed:
        if line.isdecimal() and len(line) < 10 and 1 <= int(line) <= len(problems):
            return problems[int(line) - 1]
        say(asking)
    return None


def debrief_text(debrief: Debrief, language: Language) -> str:
    words = words_in(language)
    lines = [f"{words[name]}: {text}" for name, text in debrief.summary(language).items()]
    for number, exchange in enumerate(debrief.exchanges, 1):
        lines += [f"\n{number}. {exchange.teacher}", *(f"   {note}" for note in exchange.notes(language))]
    return "\n".join(lines)


def show_report(report: Report) -> None:
    for level in dict.fromkeys(row.level for row in report.rows):
        rows = [row for row in report.rows if row.level == level]
        table = Table(level, *(row.student for row in rows), box=None)
        for name in rows[0].measures:
            found = (row.measures[name] for row in rows)
            table.add_row(
                name.replace("_", " "),
                *(f"{figure.value:.2f} ({figure.problems})" if figure else "–" for figure in found),
            )
        table.add_row("left out: no usable answer", *(str(row.failed) for row in rows))
        Console().print(table, "")
    print("In brackets is the number of problems. report.json has the intervals.")
    if trial := report.judge:
        print(
            f"The judge is {'fit' if trial.fit else 'UNFIT, so it gave no marks'}. Of {trial.dialogues} real "
            f"dialogues it found {trial.real_ahead} more coherent than their shuffled twins, "
            f"and {trial.shuffled_ahead} less."
        )
