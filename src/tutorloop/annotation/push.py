"""Sending items to Argilla. Sending them again adds nothing, and touches no answer."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from tutorloop.annotation import TaskName
from tutorloop.annotation.argilla import layout
from tutorloop.annotation.argilla.workspace import Stored, Workspace, read_all
from tutorloop.annotation.cutting import items_of
from tutorloop.annotation.disputes import is_open_dispute
from tutorloop.annotation.forms import Form, Shape, form_for
from tutorloop.annotation.guidelines import as_written, for_a_new_dataset
from tutorloop.annotation.items import Item, Queue, gathered
from tutorloop.annotation.panels import Panels, panels_of
from tutorloop.annotation.tasks import Definitions
from tutorloop.records import AnyRecord, Language, Ranking, UserError
from tutorloop.records.base import digest
from tutorloop.records.errors import located
from tutorloop.records.languages import template_language
from tutorloop.records.progress import describe, progress

Suggest = Callable[[Sequence[tuple[Item, Panels]], Form], list[Item]]
Topic = tuple[TaskName, Language]
"""Queues with the same one have the same guidelines."""


@dataclass(frozen=True)
class Pushed:
    added: dict[str, int]
    """By queue."""
    counts: Counter[str]
    edited: tuple[str, ...] = ()
    """The queues whose guidelines are a lead's, and not the files'."""


def push(
    records: Sequence[AnyRecord],
    task: TaskName,
    workspace: Workspace,
    definitions: Definitions,
    *,
    batch: str,
    overlap: float = 0.2,
    language: Language | None = None,
    suggest: Suggest | None = None,
    replace_guidelines: bool = False,
) -> Pushed:
    """`overlap` is the share that two teachers answer. With no `language`, each item is asked in its own."""
    counts: Counter[str] = Counter()
    items = items_of(records, task, batch, counts)
    if not items:
        found = describe(counts) or "no records"
        raise UserError(f"nothing to push ({found}); `tutorloop annotate select` makes a file for a task")
    twice = set(sorted((item.id for item in items), key=digest)[: round(overlap * len(items))])
    form_of = cache(lambda shape: form_for(shape, definitions))
    groups: dict[tuple[Shape, int], list[Item]] = defaultdict(list)
    for item in items:
        skill = item.record.input.skill if task == "ranking" and isinstance(item.record, Ranking) else None
        shape = Shape(task, language or template_language(item.record.language), skill, len(item.order))
        groups[shape, 2 if item.id in twice else 1].append(item)
    queues = [
        Queue(form=form_of(shape), wanted=wanted, batch=batch, items=members)
        for (shape, wanted), members in groups.items()
    ]
    return _send(queues, workspace, definitions, counts, suggest, replace_guidelines=replace_guidelines)


def refer_disputes(workspace: Workspace, definitions: Definitions) -> Pushed:
    """A finished item leaves everyone's list, so a lead can answer it only in a queue of its own."""
    groups: dict[tuple[str, str], list[Item]] = defaultdict(list)
    forms, everything = {}, read_all(workspace)
    for one in filter(is_open_dispute, gathered(stored.queue for stored in everything)):
        forms[key := digest(one.form)] = one.form
        groups[key, one.item.batch].append(one.item.model_copy(update={"answers": (), "suggestion": None}))
    if not groups or (leads := workspace.for_leads(create=True)) is None:
        return Pushed({}, Counter())
    workspace.admit_leads()
    queues = [
        Queue(form=forms[key], wanted=1, for_leads=True, batch=batch, items=members)
        for (key, batch), members in groups.items()
    ]
    teachers = [stored for stored in everything if not stored.queue.for_leads]
    return _send(queues, leads, definitions, Counter(), None, related=teachers)


def _send(
    queues: Sequence[Queue],
    workspace: Workspace,
    definitions: Definitions,
    counts: Counter[str],
    suggest: Suggest | None,
    *,
    replace_guidelines: bool = False,
    related: Sequence[Stored] = (),
) -> Pushed:
    """New datasets take a lead's edits from those in the workspace, and from the `related` ones."""
    # Every limit is checked before anything is sent.
    for queue in queues:
        layout.check_name(queue)
    shown = [[(item, _panels(item, queue.form, definitions)) for item in queue.items] for queue in queues]
    from_files = {_topic(queue): _guidelines(queue.form, definitions) for queue in queues}

    stored = {s.queue.key: s for s in workspace.queues() if s.queue.items}
    there = {(s.queue.form.version, item.id) for s in stored.values() for item in s.queue.items}
    edited = _update_datasets(workspace, stored.values(), queues, from_files, replace_guidelines)
    if replace_guidelines and (leads := workspace.for_leads()):
        _update_datasets(leads, leads.queues(), queues, from_files, replace_guidelines)
    earlier = [] if replace_guidelines else [*stored.values(), *related]
    added = {}
    for queue, pairs in zip(queues, shown, strict=True):
        form = queue.form
        new = [(item, panels) for item, panels in pairs if (form.version, item.id) not in there]
        counts["already there"] += len(pairs) - len(new)
        if not new:
            continue
        if suggest:
            new = list(zip(suggest(new, form), (panels for _, panels in new), strict=True))
            counts["with no usable suggestion"] += sum(item.suggestion is None for item, _ in new)
        if known := stored.get(queue.key):
            dataset = known.id
        else:
            text = from_files[_topic(queue)]
            guidelines = for_a_new_dataset(
                text, (s.guidelines for s in earlier if _topic(s.queue) == _topic(queue))
            )
            dataset = workspace.create(queue, guidelines)
            if guidelines.is_edited(text):
                edited.append(queue.name)
        with progress(queue.name, len(new)) as advance:
            workspace.add(dataset, new, advance)
        added[queue.name] = len(new)
    return Pushed(added, +counts, tuple(edited))


def _update_datasets(
    workspace: Workspace,
    stored: Iterable[Stored],
    pushed: Sequence[Queue],
    from_files: Mapping[Topic, str],
    replace_guidelines: bool,
) -> list[str]:
    """Give them the pushed tree and the files' guidelines. Returns the names of those that keep a lead's."""
    forms = {(queue.form.version, queue.form.language): queue.form for queue in pushed}
    edited = []
    # An update changes a dataset's time, which tells the latest edit. So they are updated in that order.
    for existing in sorted(stored, key=lambda dataset: dataset.guidelines.changed or datetime.min):
        if (text := from_files.get(_topic(existing.queue))) is None:
            continue
        keep = existing.guidelines.is_edited(text) and not replace_guidelines
        if current := forms.get((existing.queue.form.version, existing.queue.form.language)):
            workspace.update(existing, current, existing.guidelines if keep else as_written(text))
            workspace.reindex(existing)
            if keep:
                edited.append(existing.queue.name)
        elif replace_guidelines:  # An older task version's, whose edit would pass to the next new dataset.
            workspace.update(existing, existing.queue.form, as_written(text))
    return edited


def _topic(queue: Queue) -> Topic:
    return queue.form.task, queue.form.language


def _panels(item: Item, form: Form, definitions: Definitions) -> Panels:
    panels = panels_of(item, form.task, definitions.terms, form.language)
    opening = next(iter(panels.values()))[0].text
    with located(f"nothing was sent: the record {item.record.id}, which begins {opening[:40]!r}"):
        layout.fields_of(panels)
    return panels


def _guidelines(form: Form, definitions: Definitions) -> str:
    text = "\n".join(definitions.guidelines(name, form.language) for name in (form.task, "buttons"))
    with located(f"the guidelines for {form.task} ({form.language})"):
        layout.check_guidelines(text)
    return text
