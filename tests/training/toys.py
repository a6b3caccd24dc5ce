"""Small tasks that a tiny model can learn, and a way to stop it part of the way."""

import pytest

from tutorloop.records import Log, Ranking
from tutorloop.records.files import json_lines, shipped
from tutorloop.records.rubric import read_rubrics

JUDGE = {"kind": "model", "name": "rule"}
GOOD = ["What did you try first?", "Which step comes next?", "Can you check that step?"]
BAD = ["No. The answer is 12.", "Wrong. It is 7.", "That is wrong."]
# A problem key of each split.
KEYS = {"train": "key-0", "dev": "key-5", "test": "key-31"}


def log(number, *replies, split="train", **fields):
    turns = []
    for reply in replies or GOOD[:2]:
        turns += [{"role": "student", "content": f"Is it {number}?"}, {"role": "tutor", "content": reply}]
    return Log(turns=turns, problem_key=KEYS[split], **fields)


def ranking(number, split="train"):
    """Questions beat verdicts, and the two verdicts tie."""
    outputs = [GOOD[number % 3], BAD[number % 3], BAD[(number + 1) % 3]]
    ratings = [{"tone": "encouraging", "guidance": "yes"}, {"tone": "offensive"}, {"tone": "offensive"}]
    return Ranking(
        input={"skill": "reply", "turns": [{"role": "student", "content": f"Is it {number}?"}]},
        candidates=[{"output": output} for output in outputs],
        judgements=[{"annotator": JUDGE, "ranks": [1, 2, 2], "ratings": ratings}],
        problem_key=KEYS[split],
    )


def rubrics():
    return read_rubrics(shipped("reward"))


def rows(job):
    return [row for _, row in json_lines(job.metrics)]


def interrupt(train, make_job, after):
    """Run `train(job)` up to a Ctrl-C after some update, and return a job that resumes it."""

    def listener(row):
        if row["step"] == after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(make_job("broken", listener=listener))
    return make_job("broken")
