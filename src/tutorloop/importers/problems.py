"""Sets of bare problems: GSM8K, its translation MGSM, and CMATH."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import Field

from tutorloop.importers.public_sets import CMATH, GSM8K, MGSM
from tutorloop.importers.rows import Row, Rows
from tutorloop.importers.text import tidy
from tutorloop.records import Problem, UserError
from tutorloop.records.base import Text, language_of
from tutorloop.records.splits import problem_key
from tutorloop.records.text import reading

_CALCULATION = re.compile(r"<<[^<>]*>>")


class _Answered(Row):
    question: Text
    answer: Text


class _Translated(_Answered):
    original: Text


class _Graded(Row):
    question: Text = Field(alias="input")
    answer: Text = Field(alias="golden")
    grade: int | None = None
    reasoning_step: int | None = None
    num_digits: int | None = None


def gsm8k(value: Any, left_out: Counter[str]) -> Iterator[Problem]:
    row = _Answered.model_validate(value)
    working, mark, answer = row.answer.rpartition("####")
    if not mark or not answer:
        raise UserError('answer: it has no result; end it with a line such as "#### 42"')
    steps = tidy(_CALCULATION.sub("", working)).splitlines()
    yield Problem(question=tidy(row.question), steps=tuple(steps), answer=answer, **GSM8K.provenance)


def cmath(value: Any, left_out: Counter[str]) -> Iterator[Problem]:
    row = _Graded.model_validate(value)
    labels = row.model_dump(exclude={"question", "answer"}, exclude_none=True)
    yield Problem(
        question=tidy(row.question), answer=row.answer, language="zh", labels=labels, **CMATH.provenance
    )


def mgsm(value: Any, left_out: Counter[str]) -> Iterator[Problem]:
    row = _Translated.model_validate(value)
    key = problem_key(row.original)
    yield Problem(question=tidy(row.question), answer=row.answer, problem_key=key, **MGSM.provenance)


def mgsm_rows(path: Path) -> Rows:
    """Each problem with its English original, which only its position identifies."""
    lines = list(_tab_separated(path))
    chinese = language_of(" ".join(question for _, question, _ in lines)) == "zh"
    originals = _originals(path, len(lines)) if chinese else lines
    for (where, question, answer), (there, original, expected) in zip(lines, originals, strict=True):
        if answer.replace(",", "") != expected.replace(",", ""):
            raise UserError(f"{where}: the answer differs from that of {there}; keep both files in one order")
        yield where, {"question": question, "answer": answer, "original": original}


def _originals(translation: Path, count: int) -> list[tuple[str, str, str]]:
    path = translation.with_name("mgsm_en.tsv")
    if not path.is_file():
        raise UserError(
            f"{translation}: a translation takes the problem key of its English original; "
            f"put {path.name} in the same folder"
        )
    originals = list(_tab_separated(path))
    if len(originals) != count:
        raise UserError(
            f"{translation}: {count} problems, but {path} has {len(originals)}; "
            "they are paired by position, so keep the same problems in both"
        )
    return originals


def _tab_separated(path: Path) -> Iterator[tuple[str, str, str]]:
    """Each line's place, question and answer. There is no header, and a quotation mark is just text."""
    with reading(path) as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            where, cells = f"{path}, line {number}", line.strip().split("\t")
            if len(cells) != 2 or not re.fullmatch(r"-?\d[\d,.]*", cells[1].strip()):
                raise UserError(f"{where}: write a question, one tab and a number, with no header or quotes")
            yield where, cells[0].strip(), cells[1].strip()
