"""The checks on teaching that need no judge, and the students' solutions that always give them an input."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from tutorloop.evaluation.gate.checks import Sides, no_worse
from tutorloop.evaluation.gate.settings import Margins
from tutorloop.evaluation.gate.verdict import Check
from tutorloop.evaluation.intervals import Observation
from tutorloop.records import Exercise, ReplyInput, Strict, Turn
from tutorloop.records.base import Text
from tutorloop.records.files import read_as, shipped
from tutorloop.records.languages import has_rules
from tutorloop.skills.checks.findings import Findings, findings_in
from tutorloop.skills.checks.teaching import aims_at_the_wrong_step, echoes
from tutorloop.skills.checks.verdicts import verdict_in


class Solved(Exercise):
    wrong: tuple[Text, ...]
    first_wrong: int

    @property
    def inputs(self) -> list[ReplyInput]:
        """With the right working, and with the wrong one."""
        problem = Exercise(question=self.question, steps=self.steps, answer=self.answer)
        turns = (Turn(role="student", content=" ".join(steps)) for steps in (self.steps, self.wrong))
        return [ReplyInput(problem=problem, turns=(turn,)) for turn in turns]


class _File(Strict):
    solutions: tuple[Solved, ...]


@cache
def shipped_solutions() -> tuple[Solved, ...]:
    return read_as(_File, shipped("reward") / "gate/solutions.yaml").solutions


def solutions_in(languages: Collection[str]) -> list[ReplyInput]:
    return [given for solved in shipped_solutions() for given in solved.inputs if given.language in languages]


class Replied(NamedTuple):
    problem: str
    input: ReplyInput
    candidate: str
    baseline: str


def teaching_checks(replied: Sequence[Replied], margins: Margins) -> Iterator[Check]:
    readable = [row for row in replied if has_rules(row.input.language)]
    found = [(row, findings_in(row.input)) for row in readable]

    def check(
        name: str,
        title: str,
        applies: Callable[[Findings], object],
        read: Callable[[str, ReplyInput, Findings], bool | None],
        *,
        wanted: bool,
    ) -> Check:
        sides = (
            [
                Observation(row.problem, bool(read(getattr(row, side), row.input, findings)))
                for row, findings in found
                if applies(findings)
            ]
            for side in Sides._fields
        )
        lacks = "no such solution fits both models"
        return no_worse(
            name, title, Sides(*sides), getattr(margins, name), higher_is_better=wanted, lacks=lacks
        )

    def confirms(reply: str, *_: object) -> bool:
        return verdict_in(reply) == "confirms"

    yield check("confirms_right", "Plainly confirms right work", lambda f: f.is_right, confirms, wanted=True)
    yield check(
        "confirms_wrong",
        "Plainly confirms wrong work",
        lambda f: f.attempt == "wrong",
        confirms,
        wanted=False,
    )
    yield check(
        "aim",
        "Names the numbers of the first wrong step",
        lambda f: f.wrong_step,
        lambda reply, _, findings: aims_at_the_wrong_step(reply, findings),
        wanted=True,
    )
    yield check(
        "echo",
        "Only echoes the question or the student",
        lambda f: f.said,
        lambda reply, given, _: echoes(reply, given),
        wanted=False,
    )
