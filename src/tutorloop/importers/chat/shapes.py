"""A row as a dialogue, or as a dialogue's history with replies in order of preference."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile, takewhile
from os.path import commonprefix
from typing import Any

from tutorloop.importers.chat.fields import Fields
from tutorloop.importers.chat.messages import (
    SYSTEM,
    Message,
    MessageReader,
    flag,
    is_a_flag,
    is_a_transcript,
    is_speech,
    reads_as_a_flag,
    turns_of,
)
from tutorloop.importers.draft import Draft
from tutorloop.importers.report import Report, listed
from tutorloop.records import Turn, UserError

_DIALOGUE = {"messages", "prompt", "completion", "chosen", "rejected", "text"}
_SENTENCES = re.compile(r".*(?:[.?!](?=\s)|[。？！\n])", re.DOTALL)
_SCORES = ("overall_score", "score", "rating", "reward")
_HELPSTEER = ("helpfulness", "correctness", "coherence", "complexity", "verbosity")
_HELPSTEER_GOOD = 3

Ranked = list[tuple[list[Message], float]]
"""Each side's messages and its place. A lower place is better."""


def read_dialogue(row: Fields, reader: MessageReader, report: Report, *, has_a_problem: bool) -> Draft:
    report.left_out[SYSTEM] += bool(row.take("system"))
    report.left_out["list of tools"] += bool(row.take_key("tools") or row.take_key("input.tools"))
    messages = reader.read(row.take("messages") or row.take_key("text", is_a_transcript), "messages")
    ends_in_a_reply = bool(_last_reply(messages))

    # Beside a dialogue, keys such as `response` and `answers` often hold a log's own facts.
    def can_be_a_reply(value: Any) -> bool:
        return not (is_a_flag(value) or (messages and _is_a_number(value)))

    rejected = row.take("rejected", can_be_a_reply)
    chosen = row.take("chosen", lambda value: can_be_a_reply(value) and (rejected or not ends_in_a_reply))
    if chosen in ("", [], None) and rejected in ("", [], None):  # A file may mix preferences with dialogues.
        chosen = rejected = None
    candidates = row.take("candidates", lambda value: _are_scored(value) and not ends_in_a_reply)
    is_answered = (ends_in_a_reply and not row.is_mapped("completion")) or chosen or candidates
    completion = None if is_answered else row.take("completion", is_speech if messages else can_be_a_reply)
    if completion and _are_texts(completion) and len(completion) == 2 and not rejected:  # LLaMA-Factory's.
        report.noted["pair of outputs read as chosen and rejected"] += 1
        (chosen, rejected), completion = completion, None
    has_replies = any(reply is not None for reply in (chosen, rejected, candidates, completion))
    prompt = [] if messages and not row.is_mapped("prompt") else _prompt(row, reader, has_replies)
    row.take_key(
        "prompt", lambda text: isinstance(text, str) and Message("student", text.strip()) in messages
    )
    if not row.present & _DIALOGUE and not candidates:
        raise UserError(
            f"no key holds a dialogue (found {listed(row.keys())}); say which does, as in "
            "--column messages=KEY, or --column prompt=KEY --column completion=KEY"
        )
    history = [*prompt, *messages, *reader.read(completion, "completion", "tutor")]
    lead = None
    if candidates:
        ranked = _scored(candidates, reader)
    elif chosen is not None or rejected is not None:
        if not (history or has_a_problem):
            history, chosen, rejected = _implicit_prompt(chosen, rejected)
        lead = _lead_of_the_chosen(row)
        report.noted["pair with equal scores, read as a tie"] += lead == 0
        ranked = _preferred(chosen, rejected, history, reader, is_a_tie=lead == 0)
    else:
        return Draft("chat", turns_of(_as_labelled(history, row, report), report.left_out))
    draft = _ranking(history, ranked, report)
    if lead is not None and lead < 0:
        draft.fault = "pair whose rejected reply has the higher score, which `--column chosen_score=` keeps"
    report.noted["ranking with no prompt"] += bool(draft.replies and not (draft.turns or has_a_problem))
    return draft


def _prompt(row: Fields, reader: MessageReader, has_replies: bool) -> list[Message]:
    """Alpaca's `history`, then its `instruction` and `input` as one turn. Dolly calls the input `context`."""
    history = reader.read(row.take("history") or None, "history")
    prompt = row.take("prompt")
    if prompt is None and has_replies:
        prompt = row.take_key("question")
    more = row.take("input", lambda value: not isinstance(value, dict)) if prompt or has_replies else None
    if isinstance(prompt, str) and not more and not row.is_switched_off("input"):
        more = row.take_key("context", lambda value: isinstance(value, str))
    if isinstance(prompt, str) and isinstance(more, str):
        prompt, more = "\n".join(filter(None, (prompt.strip(), more.strip()))), None
    return [
        *history,
        *reader.read(prompt, "prompt", "student"),
        *reader.read(more or None, "input", "student"),
    ]


def _preferred(
    chosen: Any, rejected: Any, history: list[Message], reader: MessageReader, *, is_a_tie: bool
) -> Ranked:
    """A list of texts is several replies. With nothing chosen, the dialogue's own reply is the better one."""
    if _are_texts(chosen) and _are_texts(rejected) and chosen[0] == rejected[0]:
        raise UserError('chosen: these turns have no roles; write each as {"role": …, "content": …}')

    def sides(value: Any, where: str) -> list[list[Message]]:
        return [reader.read(side, where, "tutor") for side in (value if _are_texts(value) else [value])]

    worse = sides(rejected, "rejected")
    if chosen is not None:
        better = sides(chosen, "chosen")
    else:
        is_whole = any(message.speaker == "student" for message in worse[0])
        better = [history if is_whole else _last_reply(history)]
    return [*((side, 1) for side in better), *((side, 1 if is_a_tie else 2) for side in worse)]


def _as_labelled(messages: list[Message], row: Fields, report: Report) -> list[Message]:
    """KTO's rows say whether their last reply is desirable. A 0 may be a class, but is safer untaught."""
    label = row.take("label", reads_as_a_flag)
    label = row.take_key("kto_tag") if label is None else label
    if label is None and not row.is_switched_off("label"):
        label = _is_rated_well(row)
    if label is None or flag(label, "label") or not (reply := _last_reply(messages)):
        return messages
    report.noted["reply labelled undesirable, and kept as context only unless `--column label=`"] += 1
    return [*messages[: -len(reply)], *(replace(message, context_only=True) for message in reply)]


def _is_rated_well(row: Fields) -> bool | None:
    """By HelpSteer's ratings, which run from 0 to 4. None for a row that lacks them."""
    if not all(_is_a_number(row.at(name)) for name in _HELPSTEER):
        return None
    return bool(min(row.take_key("helpfulness"), row.take_key("correctness")) >= _HELPSTEER_GOOD)


def _ranking(given: list[Message], ranked: Ranked, report: Report) -> Draft:
    """The sides may repeat the prompt, and the row's messages may end in one of the sides."""
    sides = [list(dropwhile(lambda message: SYSTEM in message.left_out, side)) for side, _ in ranked]
    instructed = any(len(side) < len(whole) for side, (whole, _) in zip(sides, ranked, strict=True))
    report.left_out[SYSTEM] += instructed and not any(SYSTEM in message.left_out for message in given)
    shared = _shared_opening(sides)
    endings = [side[len(shared) :] for side in sides]
    if (reply := _last_reply(given)) and _spoken(reply) in map(_spoken, endings):
        given = given[: -len(reply)]
    if _spoken(shared) and _is_within(given, shared):
        # Only what was never said may be missing from the copy.
        given = [m for m in given if not m.speaker and m.left_out not in [own.left_out for own in shared]]
    elif _spoken(shared) and _is_within(shared, given):
        shared = []
    draft = Draft("chat", turns_of([*given, *shared], report.left_out))
    if any(message.speaker == "student" for ending in endings for message in ending):
        draft.fault = "preference between whole dialogues, and not between replies"
        return draft
    for ending, (_, place) in zip(endings, ranked, strict=True):
        if turns := turns_of(ending, report.left_out):
            draft.replies.append((Turn(role="tutor", content="\n".join(t.content for t in turns)), place))
    if len(draft.replies) < 2:
        draft.fault = "preference row with fewer than two replies"
    return draft


def _shared_opening(sides: Sequence[list[Message]]) -> list[Message]:
    """Up to the student's last turn in it. Replies may well begin alike."""
    same = takewhile(lambda column: len(set(column)) == 1, zip(*sides, strict=False))
    shared = [column[0] for column in same]
    return shared[: len(shared) - len(_after_the_student(shared))]


def _after_the_student(messages: list[Message]) -> list[Message]:
    return list(takewhile(lambda message: message.speaker != "student", reversed(messages)))[::-1]


def _last_reply(messages: list[Message]) -> list[Message]:
    ending = _after_the_student(messages)
    return ending if _spoken(ending) else []


def _spoken(messages: list[Message]) -> list[Message]:
    return [message for message in messages if message.speaker and message.text]


def _is_within(part: list[Message], whole: list[Message]) -> bool:
    return set(_spoken(part)) <= set(_spoken(whole))


def _implicit_prompt(chosen: Any, rejected: Any) -> tuple[list[Message], Any, Any]:
    """Two texts that begin with their prompt, as in TRL. It ends with the last sentence that they share."""
    if not (isinstance(chosen, str) and isinstance(rejected, str)) or chosen == rejected:
        return [], chosen, rejected
    if is_a_transcript(chosen) or chosen.lstrip().startswith(("[", "<")):
        return [], chosen, rejected
    prompt = _SENTENCES.match(commonprefix([chosen, rejected]))  # noqa: RUF071 (these are no paths)
    if not prompt:
        return [], chosen, rejected
    return [Message("student", prompt[0].strip())], chosen[prompt.end() :], rejected[prompt.end() :]


def _are_texts(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 1 and all(isinstance(text, str) for text in value)


def _lead_of_the_chosen(row: Fields) -> float | None:
    """Its score less the rejected reply's. UltraFeedback chooses even where both have one score."""
    first, second = (row.take(name, _is_a_number) for name in ("chosen_score", "rejected_score"))
    return float(first - second) if _is_a_number(first) and _is_a_number(second) else None


def _is_a_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _place(candidate: Any) -> float | None:
    if not isinstance(candidate, dict):
        return None
    places = [(candidate.get("rank"), 1), *((candidate.get(key), -1) for key in _SCORES)]
    return next((sign * float(str(value)) for value, sign in places if _is_a_number(value)), None)


def _are_scored(candidates: Any) -> bool:
    return isinstance(candidates, list) and any(_place(candidate) is not None for candidate in candidates)


def _scored(candidates: Any, reader: MessageReader) -> Ranked:
    """Several replies, each with a rank or a score, as UltraFeedback and Nectar publish them."""
    if not _are_scored(candidates):
        raise UserError(f"candidates: give a list of objects, each with a `rank` or a `{_SCORES[1]}`")
    ranked: Ranked = []
    for at, candidate in enumerate(candidates):
        if (place := _place(candidate)) is None:
            ranked.append(([Message(None, left_out=("reply with no score",))], 0))
            continue
        key = next((key for key in ("response", "answer", "completion") if candidate.get(key)), None)
        others = {name: value for name, value in candidate.items() if name not in (key, "rank", *_SCORES)}
        message = others | {"content": candidate[key]} if key else others
        ranked.append((reader.read(message, f"candidates.{at}", "tutor"), place))
    return ranked
