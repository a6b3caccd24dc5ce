"""The status as tables in either language: for a terminal, and as one HTML page."""

from collections.abc import Iterable, Sequence
from importlib import resources
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Column
from rich.table import Table as TerminalTable

from tutorloop.annotation.items import Queue, Value, gathered
from tutorloop.annotation.panels import panels_of
from tutorloop.annotation.status import Dispute, Named, Status
from tutorloop.annotation.tasks import Question, Terms
from tutorloop.records import Language
from tutorloop.records.files import parse_yaml
from tutorloop.records.maths import to_html
from tutorloop.records.pages import page_template


class Cell(NamedTuple):
    text: str
    href: str | None = None
    wraps: bool = True


class Table(NamedTuple):
    title: str
    note: str
    columns: list[str]
    rows: list[list[Cell]]


def print_status(status: Status, language: Language) -> None:
    console, words = Console(markup=False, emoji=False, highlight=False), _words(language)
    for table in _tables(status, language):
        console.print(table.title, style="bold")
        if not table.rows:
            console.print(words["none"], end="\n\n")
            continue
        kept = [place for place, column in enumerate(table.columns) if column != words["in_argilla"]]
        columns = (Column(table.columns[place], overflow="fold") for place in kept)
        shown = TerminalTable(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for row in table.rows:
            shown.add_row(*(row[place].text for place in kept))
        console.print(shown)
        if len(kept) < len(table.columns):  # An address that a column wraps cannot be clicked or copied.
            for item, *_, link in (row for row in table.rows if row[-1].href):
                console.print(f"{item.text} {link.href}", soft_wrap=True)
        console.print(table.note, end="\n\n")


def page_of(status: Status, queues: Sequence[Queue], terms: Terms, language: Language) -> str:
    """It needs no other file. After the tables comes each item that they name, with its answers."""
    listed = (*status.disputes, *status.to_mend, *status.notes, *status.withdrawn)
    named = {(one.task_version, one.item) for one in listed}
    return page_template(__package__).render(
        language=language,
        words=_words(language),
        tables=_tables(status, language),
        typeset=to_html,
        disputed={(one.task_version, one.item): one.questions for one in status.disputes},
        items=[
            (one, panels_of(one.item, one.form.task, terms, language))
            for one in gathered(queues)
            if one.key in named
        ],
        entered=lambda question, value: _entered(question, value, language),
    )


def _words(language: Language) -> dict[str, str]:
    titles = parse_yaml((resources.files(__package__) / "words.yaml").read_text("utf-8"))
    return {name: title[language] for name, title in titles.items()}


def _tables(status: Status, language: Language) -> list[Table]:
    words = _words(language)

    def table(name: str, columns: str, rows: Iterable[Iterable[object]]) -> Table:
        cells = [[cell if isinstance(cell, Cell) else Cell(str(cell)) for cell in row] for row in rows]
        titles = [words[column] for column in columns.split()]
        if titles[-1] == words["in_argilla"] and not any(row[-1].href for row in cells):
            titles, cells = titles[:-1], [row[:-1] for row in cells]
        return Table(words[name], words.get(f"{name}_note", ""), titles, cells)

    def figure(value: float | None, form: str) -> str:
        return words["unchecked"] if value is None else format(value, form)

    def names(*texts: str) -> Cell:
        return Cell(words["comma"].join(texts), wraps=False)

    def named(one: Named) -> tuple[object, ...]:
        questions = " / ".join(title[language] for title in one.questions.values())
        item = Cell(one.item, f"#{one.task_version}-{one.item}")
        return item, names(one.batch), one.task[language] + words["colon"] + one.begins, questions

    def link(one: Named) -> Cell:
        return Cell(words["open_it"] if one.url else "", one.url)

    def settled(dispute: Dispute) -> str:
        changed = words["comma"].join(dispute.changed_since)
        return (dispute.settled_by or words["open"]) + (changed and words["changed_since"].format(changed))

    withdrawn = [(*named(one)[:3], names(one.annotator)) for one in status.withdrawn]
    return [
        table(
            "progress",
            "batch queue items finished answers_wanted",
            (
                (p.batch, p.queue.removeprefix(f"{p.batch} · "), p.items, p.finished, p.answers_wanted)
                for p in status.progress
            ),
        ),
        table(
            "questions",
            "task question answered_twice alpha",
            (
                (
                    q.form[language],
                    q.title[language],
                    q.items,
                    words["all_the_same"] if q.items and q.alpha is None else figure(q.alpha, ".2f"),
                )
                for q in status.questions
            ),
        ),
        table(
            "annotators",
            "annotator answers answered_twice agreement signs",
            (
                (
                    a.name,
                    a.answers,
                    a.shared,
                    figure(a.agreement, ".0%"),
                    "; ".join(words[f"sign_{s}"] for s in a.signs),
                )
                for a in status.annotators
            ),
        ),
        *([table("not_started", "annotator", zip(status.not_started))] if status.not_started else []),
        table(
            "disputes",
            "item batch begins question answered_by settled_by in_argilla",
            ((*named(d), names(*d.annotators), settled(d), link(d)) for d in status.disputes),
        ),
        table("unused", "reason answers", ((words[f"reason_{r}"], n) for r, n in status.unused.items())),
        table(
            "to_mend",
            "item batch begins question annotator reason in_argilla",
            ((*named(u), names(u.annotator), words[f"reason_{u.reason}"], link(u)) for u in status.to_mend),
        ),
        table(
            "notes",
            "item batch begins annotator note",
            ((*named(n)[:3], names(n.annotator), n.text) for n in status.notes),
        ),
        *([table("withdrawn", "item batch begins annotator", withdrawn)] if withdrawn else []),
    ]


def _entered(question: Question, value: Value, language: Language) -> str:
    if isinstance(value, dict):
        places = sorted(set(value.values()))
        return " > ".join(" = ".join(sorted(k for k in value if value[k] == place)) for place in places)
    return question.choices[value][language] if question.choices else value
