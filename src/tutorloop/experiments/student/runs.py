"""The three students of `student benchmark`, their teacher and their judge, put together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tutorloop.experiments.student.benchmark import Benchmark, Judge, Report
from tutorloop.experiments.student.judging import real_and_shuffled
from tutorloop.experiments.student.teachers import Student
from tutorloop.pipelines.models import identity, open_client
from tutorloop.pipelines.sessions import any_endpoint, endpoint_session
from tutorloop.records import Log
from tutorloop.records.base import digest
from tutorloop.records.errors import located
from tutorloop.records.files import read_records, write_text
from tutorloop.simulation.student.engine import Engine
from tutorloop.simulation.student.plain import Plain
from tutorloop.simulation.student.settings import load_student
from tutorloop.simulation.student.state import Case


@dataclass(frozen=True)
class Cast:
    """Each is a MODEL."""

    student: str
    teacher: str
    judge: str | None
    registry: str | None


def compare_students(
    cases: Sequence[Case],
    cast: Cast,
    out: Path,
    *,
    real: Path | None,
    turns: int,
    judge_aim: bool,
    library: Path | None,
) -> Report:
    """`real` holds the dialogues on which the judge is tried. The dialogues and the report go to `out`."""
    logs = [record for record in read_records(real) if isinstance(record, Log)] if real else []
    with located(real):
        trial = real_and_shuffled(logs) if real else []
    fine, coarse = load_student(library), load_student(library, coarse=True)

    def pieces(session: Path, *models: str) -> Path:
        names = [identity(name, cast.registry) for name in models]
        return (session if any_endpoint(models) else out / "pieces") / digest(
            names, turns, judge_aim, fine, coarse
        )

    client = cache(lambda name: open_client(name, cast.registry))
    students: dict[str, Student] = {
        "plain": Plain(fine, client(cast.student)),
        "coarse": Engine(coarse, client(cast.student), judge_aim),
        "fine": Engine(fine, client(cast.student), judge_aim),
    }
    with endpoint_session(out, [cast.student, cast.teacher, cast.judge]) as session:
        judge = Judge(client(cast.judge), trial, pieces(session, cast.judge)) if cast.judge else None
        folder = pieces(session, cast.student, cast.teacher)
        bench = Benchmark(students, client(cast.teacher), turns, fine, folder)
        sittings = bench.sit(cases)
        write_text(out / "dialogues.jsonl", "".join(f"{one.model_dump_json()}\n" for one in sittings))
        report = bench.report(sittings, judge)
        write_text(out / "report.json", report.model_dump_json(indent=2))
    return report
