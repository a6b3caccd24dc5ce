"""Forms and items as Argilla's JSON, within its limits."""

import base64
import html
import re
import zlib
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import groupby
from typing import Any

from tutorloop.annotation.forms import Form
from tutorloop.annotation.guidelines import Guidelines
from tutorloop.annotation.items import Item, Links, Queue, Value
from tutorloop.annotation.panels import Panels
from tutorloop.annotation.tasks import Question
from tutorloop.records import UserError
from tutorloop.records.maths import to_html

KEY = "tutorloop"
"""Of our own data, in a dataset's or a record's metadata. Argilla hides the record's from annotators."""

PUSHED_GUIDELINES = "tutorloop_guidelines"
"""In a dataset's metadata, the fingerprint of the guidelines that were pushed."""

_LONGEST_TEXT = 20_000
_LONGEST_HEADING = 20
_MOST_BUBBLES = 500
_LONGEST_GUIDELINES = 10_000
_LONGEST_NAME = 200

METADATA_PROPERTIES = (
    {"name": "batch", "title": "batch", "settings": {"type": "terms"}},
    # A link opens one item by filtering on this.
    {"name": "item", "title": "item", "settings": {"type": "terms"}, "visible_for_annotators": False},
)


def metadata_of(queue: Queue, guidelines: Guidelines) -> dict[str, str | None]:
    return {
        KEY: queue.model_dump_json(exclude={"items", "min_submitted"}),
        PUSHED_GUIDELINES: guidelines.pushed,
    }


def queue_of(dataset: Mapping[str, Any]) -> Queue:
    """Without its items."""
    queue = Queue.model_validate_json(dataset["metadata"][KEY])
    minimum = dataset["distribution"]["min_submitted"]
    return queue if minimum == queue.wanted else queue.model_copy(update={"min_submitted": minimum})


def guidelines_of(dataset: Mapping[str, Any]) -> Guidelines:
    pushed = dataset["metadata"].get(PUSHED_GUIDELINES)
    return Guidelines(dataset["guidelines"] or "", pushed, datetime.fromisoformat(dataset["updated_at"]))


def links_of(url: str, datasets: Mapping[str, Queue]) -> Links:
    """`datasets` are by id. Argilla lists a record by the status of the reader's own answer to it."""
    links: Links = {}
    for dataset, queue in datasets.items():
        for item in queue.items if queue.batch else ():  # Release 0.1.0's have nothing to filter on.
            page = f"{url}/dataset/{dataset}/annotation-mode?metadata=item.{item.id}"
            links |= {answer.id: f"{page}&status=submitted" for answer in item.answers}
            if queue.for_leads and not item.answers:
                links[queue.form.version, item.id] = f"{page}&status=pending"
    return links


def field_settings(form: Form) -> list[dict[str, Any]]:
    """Only a chat field without Markdown can show text exactly. The others render it, or run its scripts."""
    return [
        {
            "name": f"panel_{name}",
            "title": title[form.language],
            "required": False,
            "settings": {"type": "chat", "use_markdown": False},
        }
        for name, title in form.panels.items()
    ]


def question_settings(form: Form) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "title": question.title[form.language],
            "description": question.help[form.language] if question.help else None,
            "required": question.required,
            "settings": _kind(question, form),
        }
        for name, question in form.questions.items()
    ]


def _kind(question: Question, form: Form) -> dict[str, Any]:
    if question.ranks:
        return {"type": "ranking", "options": [{"value": letter, "text": letter} for letter in form.letters]}
    if options := [{"value": v, "text": title[form.language]} for v, title in question.choices.items()]:
        return {"type": "label_selection", "options": options}
    return {"type": "text", "use_markdown": False}


def check_guidelines(text: str) -> None:
    if len(text) > _LONGEST_GUIDELINES:
        raise UserError(f"{len(text):,} characters, and Argilla takes {_LONGEST_GUIDELINES:,}; shorten them")


def check_name(queue: Queue) -> None:
    """Its disputes will need a dataset too, and that one's name is longer."""
    if (over := len(queue.model_copy(update={"for_leads": True}).name) - _LONGEST_NAME) > 0:
        raise UserError(f"the batch's name is {over} characters too long for Argilla; give a shorter --batch")


def shown(*texts: str) -> str:
    """One bubble's HTML, with formulas in MathML. If that is too long for Argilla, they stay in TeX."""
    plain = html.escape("\n\n".join(texts), quote=False)
    if len(plain) > _LONGEST_TEXT:
        return plain
    typeset = "\n\n".join(map(to_html, texts))  # One by one, so that no formula runs across two messages.
    return typeset if "<math" in typeset and len(typeset) <= _LONGEST_TEXT else plain


def _bubbles(texts: Sequence[str]) -> list[str]:
    """A speaker's messages in a row share one if they fit. Argilla would put the second on the other side."""
    together = shown(*texts)
    return [together] if len(together) <= _LONGEST_TEXT else [shown(text) for text in texts]


def fields_of(panels: Panels) -> dict[str, list[dict[str, str]]]:
    fields = {}
    for name, passages in panels.items():
        for number, (heading, text) in enumerate(passages, 1):
            if len(heading) > _LONGEST_HEADING:
                raise UserError(f"the heading {heading!r} is over {_LONGEST_HEADING} characters")
            if (length := len(html.escape(text, quote=False))) > _LONGEST_TEXT:
                raise UserError(
                    f"message {number} of its {name} takes {length:,} characters, and Argilla shows "
                    f"{_LONGEST_TEXT:,}; shorten it, or take the record out"
                )
        bubbles = [
            {"role": heading, "content": content}
            for heading, run in groupby(passages, key=lambda passage: passage.heading)
            for content in _bubbles([passage.text for passage in run])
        ]
        if len(bubbles) > _MOST_BUBBLES:
            raise UserError(
                f"its {name} has {len(passages)} messages, and Argilla shows {_MOST_BUBBLES}; split it"
            )
        fields[f"panel_{name}"] = bubbles
    return fields


def record_of(item: Item, panels: Panels, question_ids: Mapping[str, str]) -> dict[str, Any]:
    """The item travels whole, so any machine can pull it. Packing hides its authors from leads too."""
    packed = base64.b64encode(
        zlib.compress(item.model_dump_json(exclude={"answers", "withdrawn"}).encode())
    ).decode()
    record: dict[str, Any] = {
        "external_id": item.id,
        "fields": fields_of(panels),
        "metadata": {"batch": item.batch, "item": item.id, KEY: packed},
    }
    if item.suggestion:
        agent = f"model: {re.sub(r'[^a-zA-Z0-9_:./-]+', ' ', item.suggestion.model)}"[:200]
        record["suggestions"] = [
            {"question_id": question_ids[name], "value": value, "type": "model", "agent": agent}
            for name, value in item.suggestion.values.items()
        ]
    return record


def item_of(record: Mapping[str, Any]) -> Item | None:
    """None for a record that someone else added."""
    packed = (record.get("metadata") or {}).get(KEY)
    return Item.model_validate_json(zlib.decompress(base64.b64decode(packed))) if packed else None


def values_of(response: Mapping[str, Any]) -> dict[str, Value]:
    values: dict[str, Value] = {}
    for name, given in (response.get("values") or {}).items():
        value = given["value"]
        if isinstance(value, list):
            value = {entry["value"]: entry["rank"] for entry in value if entry.get("rank") is not None}
        if value:
            values[name] = value
    return values
