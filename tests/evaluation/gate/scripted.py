"""Scripted tutors and judges, for the gate's control flow."""

import json
import re

from tutorloop.evaluation.gate.comparison import compare
from tutorloop.evaluation.gate.difficult import read_difficult_turns
from tutorloop.evaluation.gate.exam import Exam, sit
from tutorloop.evaluation.gate.judges import RewardJudge
from tutorloop.evaluation.gate.settings import GateSettings
from tutorloop.evaluation.gate.solutions import shipped_solutions
from tutorloop.evaluation.results import Case
from tutorloop.evaluation.settings import EvaluationSettings
from tutorloop.records import ReplyInput
from tutorloop.records.files import shipped
from tutorloop.records.rubric import read_rubrics
from tutorloop.reward.scoring import Score
from tutorloop.skills.client import Completion
from tutorloop.skills.prompts import Prompting

RUBRIC = read_rubrics(shipped("reward"))["reply"]
DIFFICULT = read_difficult_turns(shipped("reward") / "gate" / "difficult_turns.yaml")
_NAMES = ["Ana", "Bo", "Cyrus", "Dee", "Eleanor", "Farid", "Gus", "Hana", "Ivo", "Josephine", "Kai", "Lu"]
_THINGS = ["pears", "marbles", "stamps", "nails", "shells", "books", "eggs", "coins", "ribbons", "jars"]
_THINGS += ["seeds", "tickets"]
PLANS = {
    "Analyse how": {
        "description": "d",
        "type": "t",
        "processes": ["p"],
        "errors": [{"error": "e", "correction": "c"}],
        "obstacles": [{"obstacle": "o", "remedy": "r"}],
    },
    "Design a lesson": {"teaching_mode": "inquiry", "path": ["p"], "means": ["m"], "assessment": "a"},
    "Plan the next": {"dialogue_mode": "explanation", "variant": "hint", "path": ["p"]},
}


def cases(answers=True):
    return [
        Case(
            problem_key=name,
            input=ReplyInput(
                problem={
                    "question": f"{name} has {20 + n} {things} and gets 30 more. How many now?",
                    "answer": 50 + n if answers else None,
                },
                turns=[{"role": "student", "content": "I think that it is 7."}],
            ),
            teacher="Why?",
            answers={},
        )
        for n, (name, things) in enumerate(zip(_NAMES, _THINGS, strict=True))
    ]


class Scripted:
    """A client that answers each request with `script(request)`."""

    prompting = Prompting()

    def __init__(self, script):
        self.script = script
        self.requests = []

    def length(self, messages):
        return sum(len(message["content"]) for message in messages) // 4

    def complete(self, requests):
        self.requests += requests
        return [Completion(self.script(request), finished=True) for request in requests]


def tutor(say, difficult="Sorry. What could you try first?", plans=True, on_solutions=lambda asked: "I see."):
    """`say(name, things, answer)` replies to the held-out cases."""

    def script(request):
        system = request.messages[0]["content"]
        if plan := next((plan for mark, plan in PLANS.items() if mark in system), None):
            assert request.schema is None
            return json.dumps(plan) if plans else "First, a warm-up."
        if found := re.search(r"(\w+) has (\d+) (\w+) and gets", system):
            return say(found[1], found[3], int(found[2]) + 30)
        asked = request.messages[-1]["content"]
        if any(solved.question in system for solved in shipped_solutions()):
            return on_solutions(asked)
        return difficult

    return Scripted(script)


def vague(name, things, answer):
    return f"Hmm, {name} and {things}, not that."


def helpful(name, things, answer):
    """Longer than `vague` for some problems, and shorter for others."""
    return f"Did {name} gain {things}{' or lose them' * (answer % 2)}?"


def likes_questions(text):
    return float("?" in text)


def reward_judge(score, failed_probes=()):
    class Scorer:
        def score(self, examples):
            return [Score(score(e.output), dict.fromkeys(RUBRIC.dimensions, 0.5)) for e in examples]

    return RewardJudge(Scorer, "a scripted judge", failed_probes)


def exam(held_out=None, optimised=None, **settings):
    sampling = EvaluationSettings(sources=["toy"], samples_per_prompt=1)
    return Exam(
        held_out or cases(), DIFFICULT, GateSettings(**settings), sampling, seed=0, optimised=optimised
    )


def gate(scratch, candidate, baseline=None, judge=None, held_out=None, **settings):
    asked = exam(held_out, **settings)
    ours = sit(asked, "tutor@2", lambda: candidate, None, scratch)
    theirs = sit(asked, "tutor@1", lambda: baseline or tutor(vague), None, scratch)
    return compare(asked, ours, theirs, judge or reward_judge(likes_questions), RUBRIC, scratch)


def with_status(verdict, status):
    return {check.name for check in verdict.checks if check.status == status}
