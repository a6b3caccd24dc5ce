from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.simulation.pupils import SETTINGS, posed
from tutorloop.records import Exercise, UserError
from tutorloop.records.files import shipped
from tutorloop.simulation.student.mistakes import CHANGES, mistakes_in
from tutorloop.simulation.student.planning import similar
from tutorloop.simulation.student.settings import load_student
from tutorloop.simulation.student.working import value_of_terms, working_of

PROBLEMS = [
    posed().problem,
    Exercise(question="Share 3 hours among 12.", steps=["3 × 60 = 180", "180 / 12 = 15"], answer="15"),
    Exercise(question="25% off 80, 4 times, and 7?", steps=["80 × 25% = 20", "7 + 20 × 4 = 87"], answer="87"),
    Exercise(question="Share 20 among 5.", steps=["20 / 5 = 4"], answer="4"),
]


def wrong_workings(name, problem):
    kind = SETTINGS.errors[name]
    return [own.wrong for own in mistakes_in(working_of(problem), kind.change, kind.pairs)]


def test_the_library_has_every_class_and_agent_and_an_example_in_both_languages():
    kinds = SETTINGS.errors.values()
    assert len(kinds) >= 20
    assert len({kind.category for kind in kinds}) == len({kind.agent for kind in kinds}) == 4
    assert {kind.change for kind in kinds} == set(CHANGES)
    assert all(set(kind.name) == set(kind.example) == {"en", "zh"} for kind in kinds)
    assert Counter(kind.category for kind in load_student(coarse=True).errors.values()).total() == 4


@pytest.mark.parametrize("name", SETTINGS.errors)
def test_every_error_can_be_made(name):
    assert any(wrong_workings(name, problem) for problem in PROBLEMS)


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("adds_for_a_loss", ["6 × 8 = 48", "48 + 15 = 63", "63 + 27 = 90"]),
        ("forgets_to_carry", ["6 × 8 = 48", "48 + 15 = 53", "53 - 27 = 26"]),
        ("never_borrows", ["6 × 8 = 48", "48 + 15 = 63", "63 - 27 = 44"]),
        ("misread_number", ["6 × 8 = 48", "48 + 51 = 99", "99 - 27 = 72"]),
        ("stops_too_soon", ["6 × 8 = 48", "48 + 15 = 63"]),
    ],
)
def test_an_error_is_carried_through_to_the_answer(name, lines):
    found = {tuple(map(str, own.lines)): str(own.answer) for own in wrong_workings(name, PROBLEMS[0])}
    assert found[tuple(lines)] == lines[-1].split()[-1]


@given(
    st.lists(st.tuples(st.sampled_from("+-*/"), st.integers(2, 99)), min_size=1, max_size=4),
    st.integers(2, 999),
)
def test_whatever_the_steps_only_the_planned_line_may_be_false_and_the_answer_is_wrong(moves, start):
    value, steps = Fraction(start), []
    for sign, number in moves:
        result = {"+": value + number, "-": value - number, "*": value * number, "/": value / number}[sign]
        if result > 0 and result.denominator == 1:
            steps.append(f"{value} {sign} {number} = {(value := result)}")
    question = f"Begin with {start}, and use {' then '.join(str(number) for _, number in moves)}."
    if right := working_of(Exercise(question=question, steps=steps, answer=str(value))):
        for kind in SETTINGS.errors.values():
            for mistake in mistakes_in(right, kind.change, kind.pairs):
                lines = mistake.wrong.lines
                false = {n for n, own in enumerate(lines) if value_of_terms(own.terms) != own.result.value}
                assert false <= {mistake.line}
                assert lines[: mistake.line] == right.lines[: mistake.line]
                assert 0 < mistake.wrong.answer.value != value


def test_a_similar_problem_has_another_number_and_its_own_answer():
    other = next(similar(PROBLEMS[0]))
    assert (other.question[:22], other.answer) == ("a shop has 12 boxes of", "84")


def test_a_faulty_library_is_refused_with_its_place(tmp_path):
    for path in (shipped("configs") / "student").iterdir():
        (tmp_path / path.name).write_text(path.read_text("utf-8").replace("no_carry", "carry"), "utf-8")
    with pytest.raises(UserError, match=r"errors\.yaml.*forgets_to_carry.*no change has this name"):
        load_student(tmp_path)


def test_where_the_last_step_cannot_be_read_the_student_can_only_stop_short():
    problem = Exercise(question="Take 8 and 35.", steps=["8 × 35 = 280", "so x is 720"], answer="720")
    assert [name for name in SETTINGS.errors if wrong_workings(name, problem)] == ["stops_too_soon"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("60: 100", '"+": 100', "other_constant of numbers"), ("|写的?答案", "||", "it matches every hint")],
)
def test_pairs_and_patterns_that_cannot_work_are_refused(tmp_path, old, new, message):
    for path in (shipped("configs") / "student").iterdir():
        (tmp_path / path.name).write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(UserError, match=message):
        load_student(tmp_path)
