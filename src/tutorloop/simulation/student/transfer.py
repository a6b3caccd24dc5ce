"""Whether a student, after a dialogue, solves a similar problem."""

import random

from tutorloop.records import Exercise
from tutorloop.simulation.student.mistakes import mistakes_in
from tutorloop.simulation.student.planning import similar, solution
from tutorloop.simulation.student.settings import StudentSettings
from tutorloop.simulation.student.state import Dialogue, Solution
from tutorloop.simulation.student.wording import said
from tutorloop.simulation.student.working import working_of
from tutorloop.skills.checks.marking import judge_attempt


def solves_similar(dialogue: Dialogue, settings: StudentSettings) -> bool | None:
    """It has other numbers, so a copied answer is no help. None where none can hold the same error."""
    if (found := _with_the_same_error(dialogue, settings)) is None:
        return None
    (problem, right, wrong), case = found, dialogue.case
    chance = random.Random(f"{case.seed} {problem.question}")
    avoids = chance.random() < settings.levels[case.level].transfer * dialogue.state.understanding
    return judge_attempt(said("first_try", right if avoids else wrong, case, chance), problem) == "right"


def _with_the_same_error(
    dialogue: Dialogue, settings: StudentSettings
) -> tuple[Exercise, Solution, Solution] | None:
    if dialogue.error is None or not (kind := settings.errors[dialogue.error.type]).change:
        return None
    for problem in similar(dialogue.case.problem):
        right = working_of(problem)
        for mistake in mistakes_in(right, kind.change, kind.pairs) if right else ():
            if right and mistake.wrong and mistake.line == dialogue.error.line:
                return problem, solution(right), solution(mistake.wrong)
    return None
