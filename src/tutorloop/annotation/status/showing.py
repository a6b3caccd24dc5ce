"""The status as tables in either language: for a terminal, and as one HTML page."""

from collections.abc import Iterable, Sequence
from importlib import resources
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table as TerminalTable

from tutorloop.annotation.items import Queue, Value, gathered
from tutorloop.annotation.panels import panels_of
from tutorloop.annotation.status import Named, Status
from tutorloop.annotation.tasks import Question, Terms
from tutorloop.records import Language
from tutorloop.records.files import parse_yaml
from tutorloop.records.pages import page_template


class Table(NamedTuple):
    title: str
    note: str
    columns: list[str]
    rows: list[list[str]]


def print_status(status: Status, language: Language) -> None:
    console, words = Console(markup=False, emoji=False, highlight=False), _words(language)
    for table in _tables(status, language):
        console.print(table.title, style="bold")
        shown = TerminalTable(*table.columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for row in table.rows:
            shown.add_row(*row)
        console.print(*([shown, table.note] if table.rows else [words["none"]]), end="\n\n")


def page_of(status: Status, queues: Sequence[Queue], terms: Terms, language: Language) -> str:
    """It needs no other file. After the tables comes each item that they name, with its answers."""
    named = {one.item for one in status.disputes} | {one.item for one in status.to_mend}
    return page_template(__package__).render(
        language=language,
        words=_words(language),
        tables=_tables(status, language),
        named=named,
        items=[
            (one, panels_of(one.item, one.form.task, terms, language))
            for one in gathered(queues)
            if one.item.id in named
        ],
        entered=lambda question, value: _entered(question, value, language),
    )


def _words(language: Language) -> dict[str, str]:
    titles = parse_yaml((resources.files(__package__) / "words.yaml").read_text("utf-8"))
    return {name: title[language] for name, title in titles.items()}


def _tables(status: Status, language: Language) -> list[Table]:
    words = _words(language)

    def table(name: str, columns: str, rows: Iterable[Iterable[object]]) -> Table:
        cells = [[str(cell) for cell in row] for row in rows]
        return Table(words[name], words.get(f"{name}_note", ""), [words[c] for c in columns.split()], cells)

    def figure(value: float | None, form: str) -> str:
        return words["unchecked"] if value is None else format(value, form)

    def named(one: Named) -> tuple[str, ...]:
        questions = " / ".join(title[language] for title in one.questions.values())
        return one.item, f"{one.task[language]}: {one.begins}", questions

    return [
        table("progress", "queue items finished answers_wanted", (dict(p).values() for p in status.progress)),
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
            "item begins question answered_by settled_by",
            ((*named(d), ", ".join(d.annotators), d.settled_by or words["open"]) for d in status.disputes),
        ),
        table("unused", "reason answers", ((words[f"reason_{r}"], n) for r, n in status.unused.items())),
        table(
            "to_mend",
            "item begins question annotator reason",
            ((*named(u), u.annotator, words[f"reason_{u.reason}"]) for u in status.to_mend),
        ),
        table(
            "notes",
            "item begins annotator note",
            ((*named(n)[:2], n.annotator, n.text) for n in status.notes),
        ),
    ]


def _entered(question: Question, value: Value, language: Language) -> str:
    if isinstance(value, dict):
        places = sorted(set(value.values()))
        return " > ".join(" = ".join(sorted(k for k in value if value[k] == place)) for place in places)
    return question.choices[value][language] if question.choices else value
