"""Students' tries at worked problems, in the lesson and in the test before and after it."""

import random
from collections import Counter
from collections.abc import Sequence

from tutorloop.records import Exercise, Strict
from tutorloop.simulation.classroom.pupils import Pupils
from tutorloop.simulation.classroom.settings import LessonSettings
from tutorloop.simulation.student.planning import plan_error
from tutorloop.simulation.student.settings import StudentSettings
from tutorloop.simulation.student.state import Case


class Marks(Strict):
    scores: list[float]
    """Each student's share of right answers."""
    errors: dict[str, int]


def case_of(problem: Exercise, student: int, pupils: Pupils, lesson: LessonSettings, seed: int) -> Case:
    """It is right by the chance of their knowledge. Their luck with a problem never changes."""
    student_seed = f"{seed} {student}"
    knows = random.Random(f"luck {student_seed} {problem.question}").random() < pupils.knowledge[student]
    return Case(
        problem=problem,
        language=lesson.language,
        level=pupils.levels[student],
        seed=student_seed,
        luck=not knows,
    )


def take_quiz(
    test: Sequence[Exercise], pupils: Pupils, lesson: LessonSettings, settings: StudentSettings, seed: int
) -> Marks | None:
    if not test:
        return None
    papers = [
        [
            plan_error(case_of(problem, student, pupils, lesson, seed), settings, by_rules=True)
            for problem in test
        ]
        for student in range(lesson.students)
    ]
    return Marks(
        scores=[paper.count(None) / len(test) for paper in papers],
        errors=dict(Counter(error.name for paper in papers for error in paper if error).most_common()),
    )
