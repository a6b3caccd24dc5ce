"""How far teachers agree, and the signs that one of them is not reading."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest
from statistics import fmean, median
from typing import Literal

import evalica
import pandas as pd
from scipy.stats import poisson_binom

from tutorloop.annotation.disputes import marks_of
from tutorloop.annotation.forms import Form, rating_name
from tutorloop.annotation.items import Answer, Answered
from tutorloop.records import Strict
from tutorloop.records.base import Bilingual

Sign = Literal["first_candidate", "one_answer", "takes_suggestions", "cannot_judge", "hurried"]

_FEWEST_ANSWERS = 10  # For any sign but the first, which has a test of its own.
_NEARLY_ALL = 0.95
_BY_CHANCE = 0.005
_HURRIED_SECONDS = 3

_Unit = tuple[tuple[str, str], str, str]
"""What two teachers can agree on: an item's key, a question and a part of it."""


class QuestionAgreement(Strict):
    form: Bilingual
    name: str
    title: Bilingual
    items: int
    """Those that two or more teachers answered."""
    alpha: float | None
    """Krippendorff's. None where nothing was answered twice, or every answer is the same."""


class AnnotatorFigures(Strict):
    name: str
    answers: int
    shared: int
    """Items on which there is another teacher to compare with."""
    agreement: float | None
    """The share of choices and pair orders that are the same as the others'."""
    signs: tuple[Sign, ...]


def question_agreement(answered: Sequence[Answered]) -> list[QuestionAgreement]:
    """A dimension is pooled over the candidates, and a ranking is compared pair by pair."""
    titles: dict[tuple[str, str], tuple[Bilingual, Bilingual]] = {}
    units: dict[tuple[str, str], dict[_Unit, list[float | str]]] = defaultdict(dict)
    for one in answered:
        form, item = one.form, one.key
        for mark in (mark for answer in one.item.answers for mark in marks_of(answer, form)):
            name, title = _pooled(mark.question, form)
            titles[key := (form.title["en"], name)] = form.title, title
            units[key].setdefault((item, mark.question, mark.part), []).append(mark.value)
    figures = []
    for key, (form_title, title) in sorted(titles.items(), key=lambda pair: pair[0][0]):
        shared = {unit: values for unit, values in units[key].items() if len(values) > 1}
        items, agreed = len({unit[0] for unit in shared}), alpha(list(shared.values()))
        figures.append(
            QuestionAgreement(form=form_title, name=key[1], title=title, items=items, alpha=agreed)
        )
    return figures


def alpha(units: Sequence[Sequence[float | str]]) -> float | None:
    """Ordinal for numbers, and otherwise nominal."""
    values = {value for unit in units for value in unit}
    if len(values) < 2:
        return None
    distance: Literal["nominal", "ordinal"] = (
        "nominal" if any(isinstance(v, str) for v in values) else "ordinal"
    )
    return float(evalica.alpha(pd.DataFrame(zip_longest(*units)), distance=distance).alpha)


def annotator_figures(answered: Sequence[Answered]) -> list[AnnotatorFigures]:
    work: dict[str, list[tuple[Answer, Answered]]] = defaultdict(list)
    for one in answered:
        for answer in one.item.answers:
            work[answer.annotator].append((answer, one))
    figures = []
    for name, answers in sorted(work.items()):
        shares = [fmean(same) for answer, one in answers if (same := list(_same_as_others(answer, one)))]
        figures.append(
            AnnotatorFigures(
                name=name,
                answers=len(answers),
                shared=len(shares),
                agreement=fmean(shares) if shares else None,
                signs=tuple(_signs(answers)),
            )
        )
    return figures


def _pooled(question: str, form: Form) -> tuple[str, Bilingual]:
    for name, title in form.dimensions.items():
        if any(question == rating_name(letter, name) for letter in form.letters):
            return name, title
    return question, form.questions[question].title


def _same_as_others(answer: Answer, one: Answered) -> Iterator[bool]:
    values = {mark[:2]: mark.value for mark in marks_of(answer, one.form)}
    for other in (other for other in one.item.answers if other is not answer):
        yield from (
            values[mark[:2]] == mark.value for mark in marks_of(other, one.form) if mark[:2] in values
        )


def _signs(work: Sequence[tuple[Answer, Answered]]) -> Iterator[Sign]:
    def habit(cases: Sequence[bool], share: float = _NEARLY_ALL) -> bool:
        return len(cases) >= _FEWEST_ANSWERS and fmean(cases) >= share

    # The order is random, so A is among the best as often as the best are many.
    rankings = [value for answer, _ in work for value in answer.values.values() if isinstance(value, dict)]
    best = [[letter for letter, rank in ranks.items() if rank == min(ranks.values())] for ranks in rankings]
    chances = [len(letters) / len(ranks) for letters, ranks in zip(best, rankings, strict=True)]
    if best and poisson_binom.sf(sum("A" in letters for letters in best) - 1, chances) < _BY_CHANCE:
        yield "first_candidate"

    patterns: dict[str, Counter[frozenset[object]]] = defaultdict(Counter)
    for answer, one in work:
        if answer.judged:
            patterns[one.form.version][frozenset(marks_of(answer, one.form))] += 1
    if any(
        habit([choice == counts.most_common(1)[0][0] for choice in counts.elements()])
        for counts in patterns.values()
    ):
        yield "one_answer"
    if habit([s.values.items() <= a.values.items() for a, one in work if (s := one.item.suggestion)]):
        yield "takes_suggestions"
    if habit([not answer.judged for answer, _ in work], 0.5):
        yield "cannot_judge"
    gaps = [(b - a).total_seconds() for a, b in pairwise(sorted(answer.submitted for answer, _ in work))]
    if len(gaps) >= _FEWEST_ANSWERS and median(gaps) < _HURRIED_SECONDS:
        yield "hurried"
