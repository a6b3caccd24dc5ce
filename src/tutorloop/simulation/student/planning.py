"""The controller's choice of error, and where it lies in the working."""

import random
from collections.abc import Iterator

from tutorloop.records import Exercise
from tutorloop.simulation.student.mistakes import Mistake, mistakes_in
from tutorloop.simulation.student.settings import ErrorType, StudentSettings
from tutorloop.simulation.student.state import Case, PlannedError, Site, Solution
from tutorloop.simulation.student.working import Operand, Working, is_numerical, working_of, written
from tutorloop.skills.checks.reading import numbers_in
from tutorloop.skills.checks.spoken import in_symbols
from tutorloop.tutor.courses.retrieval import words


def plan_error(case: Case, settings: StudentSettings, *, by_rules: bool = False) -> PlannedError | None:
    """None is a right first try. `by_rules` passes over errors that only a model's agents can make."""
    chance, level = random.Random(f"{case.seed} {case.problem.question}"), settings.levels[case.level]
    luck = chance.random()
    if (luck if case.luck is None else case.luck) < level.accuracy:
        return None
    right = working_of(case.problem)
    if right and not right.lines and case.luck == 1:  # An error is wanted, and only the agents can make one.
        right = None
    has_numbers = bool(right and right.lines) or is_numerical(case.problem)
    for name, kind in _in_turn(case, settings, chance):
        if kind.needs_numbers and not has_numbers:
            continue
        if not (right and kind.change):
            if not by_rules and (right is None or kind.problem_key):
                return _planned(name, kind, case)
        elif mistakes := mistakes_in(right, kind.change, kind.pairs):
            return applied(name, kind, case, right, chance.choice(mistakes))
    return None


def applied(name: str, kind: ErrorType, case: Case, right: Working, mistake: Mistake) -> PlannedError:
    assert mistake.wrong
    found = {"line": mistake.line, "wrong": solution(mistake.wrong), "right": solution(right)}
    return _planned(name, kind, case).model_copy(
        update=found
        | {
            "sites": _sites(right, mistake.wrong, mistake),
            "telltales": _telltales(right, mistake.wrong, mistake.line),
        }
    )


def solution(working: Working) -> Solution:
    """A line with nothing left to work out is not written down."""
    lines = tuple(str(line) if len(line.terms) > 1 else "" for line in working.lines)
    return Solution(lines=lines, answer=str(working.answer))


def similar(problem: Exercise) -> Iterator[Exercise]:
    """The same problem, with one of its numbers made larger. Its wording is plain, and not for showing."""
    right, text = working_of(problem), in_symbols(problem.question)
    for index, number in (
        enumerate(numbers_in(problem.question)) if right and right.answer.line is not None else ()
    ):
        for value in (
            (2 * number.value, 3 * number.value) if number.value >= 1 and "%" not in number.written else ()
        ):
            assert right
            other = right.with_given(index, value)
            if other and other.answer.value != right.answer.value and other.is_plausible(right):
                question = text[: number.start] + text[number.start :].replace(
                    number.written, written(value), 1
                )
                yield Exercise(
                    question=question, steps=tuple(map(str, other.lines)), answer=str(other.answer)
                )


def _in_turn(case: Case, settings: StudentSettings, chance: random.Random) -> list[tuple[str, ErrorType]]:
    """The agents by their weights, and each one's errors shuffled. A teacher's case of this problem leads."""
    weights = settings.levels[case.level].agents
    order = {agent: chance.expovariate(weight) for agent, weight in weights.items()}
    usable = [
        (name, kind)
        for name, kind in settings.errors.items()
        if kind.agent in order and kind.problem_key in (None, case.problem_key)
    ]
    return sorted(
        usable, key=lambda option: (option[1].problem_key is None, order[option[1].agent], chance.random())
    )


def _planned(name: str, kind: ErrorType, case: Case) -> PlannedError:
    title = kind.name.get(case.language) or next(iter(kind.name.values()))
    return PlannedError(
        type=name,
        category=kind.category,
        agent=kind.agent,
        name=title,
        topics=kind.topics,
        correction=kind.correction,
    )


def _sites(right: Working, wrong: Working, mistake: Mistake) -> tuple[Site, ...]:
    def clauses(operands: list[Operand]) -> str:
        return " ".join(
            right.givens[operand.given].clause for operand in operands if operand.given is not None
        )

    sites = []
    for number, line in enumerate(right.lines):
        both = [line, *wrong.lines[number : number + 1]]
        operands = [operand for version in both for operand in version.operands]
        # A result points at the line that made it, more than at those that use it.
        numbers = {str(operand.value): 0.5 if operand.line is not None else 1.0 for operand in operands}
        numbers |= {str(version.result.value): 1.5 for version in both}
        named = dict.fromkeys(words(f"{line.step} {clauses(operands)}"), 1.0)
        sites.append(
            Site(numbers=numbers, words=named, operands=[str(operand.value) for operand in line.operands])
        )
    answers = {str(working.answer.value): 1.0 for working in (right, wrong)}
    sites.append(Site(numbers=answers, words={}, operands=sites[-1].operands if sites else ()))

    site, about = sites[mistake.line], list(mistake.about)
    sites[mistake.line] = Site(
        numbers=site.numbers | {str(operand.value): 1.5 for operand in about if operand.line is None},
        words=site.words | dict.fromkeys(words(clauses(about)), 1.5),
        operands=site.operands,
    )
    return tuple(sites)


def _telltales(right: Working, wrong: Working, line: int) -> tuple[str, ...]:
    seen, due = (
        {
            operand.value
            for step in working.lines[line : line + 1]
            for operand in (*step.operands, step.result)
        }
        for working in (wrong, right)
    )
    return tuple(sorted(map(str, seen - due - {wrong.answer.value})))
