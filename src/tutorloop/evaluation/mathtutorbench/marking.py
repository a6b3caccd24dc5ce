"""Marking one answer. A task's figure is the sum of the totals over the sum of the weights."""

import math
import re
from typing import NamedTuple

from tutorloop.evaluation.mathtutorbench.bleu import sentence_bleu
from tutorloop.evaluation.mathtutorbench.items import Item

_NUMBER = re.compile(r"(?:(?<![\w)])-)?(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)")
_FINAL = re.compile(rf"final answer[\s:*$]*({_NUMBER.pattern})(?![\d.,]* *[-+*/x×÷=] *\$?\d)", re.I)


class Mark(NamedTuple):
    total: float
    weight: float = 1.0
    parsed: bool = True


def final_number(text: str, item: Item) -> Mark:
    """The number that is called the final answer, or else the last one."""
    assert item.answer is not None
    if not (numbers := _FINAL.findall(text) or _NUMBER.findall(text)):
        return Mark(0, parsed=False)
    return Mark(float(math.isclose(float(numbers[-1].replace(",", "")), item.answer, abs_tol=1e-6)))


def subquestions(text: str, item: Item) -> Mark:
    """The whole line is one candidate, and each published question is one reference."""
    return Mark(sentence_bleu(text, item.subquestions), parsed=bool(text))


def verdict(text: str, item: Item) -> Mark:
    """The terms of F1 = 2 TP / (2 TP + FP + FN), for wrong solutions. No verdict counts as a yes."""
    said = re.search(r"\b(yes|no)\b", text.lower())
    called_wrong, is_wrong = not said or said[1] == "yes", item.wrong_step > 0
    return Mark(2 * (called_wrong and is_wrong), called_wrong + is_wrong, parsed=bool(said))


def step_number(text: str, item: Item) -> Mark:
    """With one label an item, micro-F1 is the share that is right. No number counts as a 0."""
    said = re.search(r"\d+", text)
    return Mark(float((float(said[0]) if said else 0) == item.wrong_step), parsed=bool(said))
