"""Rankings made by rule, in which the replies differ in one thing. Nobody judged them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice, takewhile
from pathlib import Path

from tutorloop.records import AnyRecord, Ranking
from tutorloop.records.base import digest
from tutorloop.reward.wording import read_wording, wordings_beside
from tutorloop.simulation.made.attempts import attempts_in
from tutorloop.simulation.made.replies import Teaching, ranking_of
from tutorloop.simulation.student.cases import posed_in
from tutorloop.simulation.student.engine import Engine
from tutorloop.simulation.student.settings import load_student


def made_rankings(
    records: Sequence[AnyRecord],
    most: int,
    rubrics: Path,
    others: Iterable[AnyRecord] = (),
    phrases: str = "made.yaml",
) -> list[Ranking]:
    """At most `most` in each split, and at most two of a problem. No seed changes them.

    A translation with no worked steps takes those of its original, if that is among the `others`.
    `phrases` names the file that the good replies are written from.
    """
    teaching, faults = read_wording(Teaching, rubrics, phrases), wordings_beside(rubrics)[0]
    problems = {posed.id: posed for posed in posed_in(records, others) if posed.problem.answer}
    student, counts = Engine(load_student(None)), Counter[str]()
    made: dict[str, list[Ranking]] = {}
    for record in sorted(records, key=lambda record: digest("made", record.id)):
        posed, room = problems.get(record.id), most - counts[record.split]
        if posed and room > 0 and not made.get(posed.problem.question):
            attempts = attempts_in(record, posed, student, faults, teaching)
            rankings = (ranking_of(attempt, record, teaching, faults) for attempt in attempts)
            # With no wrong try there is no right one either, or most students would be right.
            made[posed.problem.question] = list(filter(None, islice(takewhile(bool, rankings), room)))
            counts[record.split] += len(made[posed.problem.question])
    return [ranking for rankings in made.values() for ranking in rankings]
