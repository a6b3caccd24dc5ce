"""Answers as the records that training reads."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter, ValidationError

from tutorloop.annotation.disputes import counting_answers, is_open_dispute
from tutorloop.annotation.forms import BETTER, rating_name
from tutorloop.annotation.items import Answer, Answered
from tutorloop.records import (
    AnyRecord,
    DialogicCase,
    DialogueRating,
    Judgement,
    Log,
    MetacognitiveCase,
    Ranking,
    Strict,
)
from tutorloop.records.errors import causes
from tutorloop.records.inputs import OUTPUT_TYPES
from tutorloop.skills.examples import situation_of

Reason = Literal["cannot_judge", "overruled", "not_kept", "disputed", "incomplete", "outside_the_tree"]

_ONE_A_LINE = {"processes", "path", "means"}


class Unused(Strict):
    """An answer, or a part of one, that no record holds. The archive still has it."""

    item: str
    annotator: str
    reason: Reason
    detail: str


@dataclass
class Labels:
    rankings: list[Ranking] = field(default_factory=list)
    cases: list[MetacognitiveCase | DialogicCase] = field(default_factory=list)
    logs: list[Log] = field(default_factory=list)
    unused: list[Unused] = field(default_factory=list)

    @property
    def files(self) -> dict[str, Sequence[AnyRecord]]:
        return {"rankings.jsonl": self.rankings, "cases.jsonl": self.cases, "logs.jsonl": self.logs}


class _Why(NamedTuple):
    reason: Reason
    detail: str = ""


def labels_of(answered: Sequence[Answered]) -> Labels:
    labels = Labels()
    for one in answered:
        record, made = one.item.record, []
        for answer in (*one.item.answers, *one.referred):
            for part in _parts(answer, one):
                if isinstance(part, _Why):
                    labels.unused.append(
                        Unused(item=one.item.id, annotator=answer.annotator, **part._asdict())
                    )
                else:
                    made.append(part)
        if made and isinstance(record, Ranking) and one.form.task == "ranking":
            labels.rankings.append(record.model_copy(update={"judgements": tuple(made)}))
        elif made and isinstance(record, Log) and one.form.task == "rating":
            labels.logs.append(record.model_copy(update={"ratings": (*record.ratings, *made)}))
        else:
            labels.cases += made
    return labels


def _parts(answer: Answer, one: Answered) -> Iterator[Any]:
    """What the answer adds to the labels, and a `_Why` for what it does not."""
    if not answer.judged:
        yield _Why("cannot_judge")
    elif answer not in counting_answers(one):
        yield _Why("overruled")
    else:
        read = {"metacognitive": _analysis, "dialogic": _dialogic, "ranking": _judgement, "rating": _rating}
        try:
            yield from read[one.form.task](answer, one)
        except ValidationError as error:
            yield _incomplete(error)


def _analysis(answer: Answer, one: Answered) -> Iterator[MetacognitiveCase]:
    values = _entered(answer, one, titled="type")
    analysis: dict[str, Any] = {
        name: values[name] for name in ("description", "type", "processes") if name in values
    }
    for name, parts in {"errors": ("error", "correction"), "obstacles": ("obstacle", "remedy")}.items():
        numbers = [q.rpartition("_")[2] for q in one.form.questions if q.startswith(f"{parts[0]}_")]
        pairs = ({p: values[f"{p}_{n}"] for p in parts if f"{p}_{n}" in values} for n in numbers)
        analysis[name] = list(filter(None, pairs))
    yield MetacognitiveCase(analysis=analysis, **_case(answer, one))


def _dialogic(answer: Answer, one: Answered) -> Iterator[DialogicCase | _Why]:
    if is_open_dispute(one):
        yield _Why("disputed")
        return
    if answer.values.get("keep") != "yes":
        yield _Why("not_kept")
        return
    values = _entered(answer, one, titled="variant")
    case = DialogicCase(
        **{name: values[name] for name in ("form", "teaching_mode") if name in values},
        dialogue_plan={name: values[name] for name in ("dialogue_mode", "variant", "path") if name in values},
        turns=dict(one.item.record)["turns"],
        **_case(answer, one),
    )
    mode, variant = case.dialogue_plan.dialogue_mode, answer.values["variant"]
    branch = one.form.tree.get(mode)
    if branch and case.teaching_mode in branch.teaching_modes and variant in branch.variants:
        yield case
    else:
        yield _Why("outside_the_tree", f"{case.teaching_mode} → {mode} → {variant}")


def _judgement(answer: Answer, one: Answered) -> Iterator[Judgement | _Why]:
    form, order, values = one.form, one.item.order, _entered(answer, one)
    letters = [form.letters[order.index(place)] for place in range(len(order))]  # In the record's order.
    ranks = next((value for value in answer.values.values() if isinstance(value, dict)), {})
    ratings = [
        {
            name: values[rating_name(letter, name)]
            for name in form.dimensions
            if rating_name(letter, name) in values
        }
        for letter in letters
    ]
    better = None
    if form.skill and (
        parts := {k.removeprefix(BETTER): v for k, v in values.items() if k.startswith(BETTER)}
    ):
        try:
            better = TypeAdapter(OUTPUT_TYPES[form.skill]).validate_python(parts.get("reply", parts))
        except ValidationError as error:
            yield _incomplete(error, BETTER)
    ranked = ranks.keys() == set(letters)
    if not (ranked or any(ratings) or better):
        yield _Why("incomplete", "rank")
        return
    yield Judgement(
        annotator=answer.labeller,
        ranks=[ranks[letter] for letter in letters] if ranked else None,
        ratings=ratings if any(ratings) else None,
        better=better,
        batch=one.item.batch,
        task_version=form.version,
    )


def _rating(answer: Answer, one: Answered) -> Iterator[DialogueRating]:
    yield DialogueRating(
        annotator=answer.labeller,
        overall=answer.values.get("overall"),
        batch=one.item.batch,
        task_version=one.form.version,
    )


def _entered(answer: Answer, one: Answered, titled: str = "") -> dict[str, Any]:
    """Blank boxes are absent. The `titled` choice is in words, since a model will learn to write it."""
    values: dict[str, Any] = {}
    for name, value in answer.values.items():
        if not isinstance(value, str) or not value.strip():
            continue
        if name == titled and (choices := one.form.questions[name].choices):
            values[name] = choices[value][one.item.record.language]
        elif name.removeprefix(BETTER) in _ONE_A_LINE:
            values[name] = [line for line in value.splitlines() if line.strip()]
        else:
            values[name] = value
    return values


def _case(answer: Answer, one: Answered) -> Mapping[str, Any]:
    item, record = one.item, one.item.record
    labels = {"batch": item.batch, "task_version": one.form.version}
    if item.suggestion:
        labels["suggested_by"] = item.suggestion.model
    return {
        **dict(situation_of(record)),
        **{name: getattr(record, name) for name in ("language", "source", "problem_key")},
        "labeller": answer.labeller,
        "labels": record.labels | labels,
    }


def _incomplete(error: ValidationError, prefix: str = "") -> _Why:
    names = (
        next(part for part in reversed(fault["loc"]) if isinstance(part, str)) for fault in causes(error)
    )
    return _Why("incomplete", ", ".join(prefix + name for name in dict.fromkeys(names)))
