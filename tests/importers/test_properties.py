"""Generated dialogues survive each parser, and damaged rows never crash one."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tutorloop.importers.text import tidy
from tutorloop.records import UserError
from tutorloop.records.files import read_records, write_records

quick = settings(max_examples=40, derandomize=True, database=None, deadline=None)

speech = st.text("ab羊7:()|, \xa0\t\n", max_size=12)
dialogues = st.lists(st.tuples(st.sampled_from(["tutor", "student"]), speech), min_size=1, max_size=6)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | speech | st.just("half \ud83d an emoji")
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(speech, inner), max_leaves=3)


def said(turns):
    return [(turn.role, turn.content) for turn in turns]


def places(value):
    """Every (container, key) inside a JSON value."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@quick
@given(st.text())
def test_tidying_changes_only_whitespace_and_settles(text):
    assert tidy(text).split() == text.split()
    assert tidy(tidy(text)) == tidy(text)


@quick
@given(dialogues)
def test_every_mathdial_turn_is_kept_or_counted(first_row, import_rows, dialogue):
    prefixes = {"tutor": "Teacher: (focus)", "student": "Odile: "}
    conversation = "|EOM|".join(prefixes[role] + text for role, text in dialogue)
    imported = import_rows("mathdial", first_row("mathdial.jsonl") | {"conversation": conversation})
    kept = said(imported.records[0].turns[1:])
    assert kept == [(role, tidy(text)) for role, text in dialogue if text.strip()]
    assert len(kept) + imported.left_out["empty turn"] == len(dialogue)


@quick
@given(dialogues, st.sampled_from(["\n", " \n ", "\xa0\n\xa0", "\r\n"]))
def test_every_mrbench_turn_is_kept_or_counted(first_row, import_rows, dialogue, gap):
    history = gap.join(f"{role.title()}: {text}" for role, text in dialogue)
    imported = import_rows("mrbench", first_row("mrbench_v3.json") | {"conversation_history": history})
    kept = said(imported.records[0].input.turns)
    assert kept == [(role, tidy(text)) for role, text in dialogue if text.strip()]
    assert len(kept) + imported.left_out["empty turn"] == len(dialogue)


@quick
@given(dialogues)
def test_openai_and_sharegpt_spellings_give_the_same_log(import_rows, dialogue):
    openai = [
        {"role": "assistant" if role == "tutor" else "user", "content": [{"type": "text", "text": text}]}
        for role, text in dialogue
    ]
    sharegpt = [{"from": "gpt" if role == "tutor" else "human", "value": text} for role, text in dialogue]
    assert import_rows("chat", {"messages": openai}) == import_rows("chat", {"conversations": sharegpt})


@pytest.mark.parametrize(
    "name",
    [
        "mathdial.jsonl",
        "bridge.json",
        "mrbench_v2.json",
        "stepverify.json",
        "gsm8k.jsonl",
        "cmath.jsonl",
        "chat.jsonl",
    ],
)
@quick
@given(data=st.data())
def test_a_damaged_row_gives_storable_records_or_a_user_error(
    first_row, import_rows, tmp_path_factory, name, data
):
    row = first_row(name)
    found = list(places(row))
    container, key = found[data.draw(st.integers(0, len(found) - 1))]
    container[key] = data.draw(values)
    records = []
    with suppress(UserError):
        records = import_rows(name.split(".")[0].removesuffix("_v2"), row).records
    path = tmp_path_factory.getbasetemp() / "damaged.jsonl"
    write_records(path, records)
    assert list(read_records(path)) == records
