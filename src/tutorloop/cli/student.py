"""`tutorloop student`."""

from collections import Counter
from itertools import cycle
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from tutorloop.cli.chat import typed_lines
from tutorloop.cli.options import AsJson, Count, Library, Root, Settings
from tutorloop.records import UserError
from tutorloop.records.errors import located
from tutorloop.records.progress import progress, say
from tutorloop.records.teaching import StudentLevel

if TYPE_CHECKING:
    from tutorloop.simulation.student.engine import Engine

app = App(name="student", help="The simulated student.", default_parameter=Parameter(negative=()))

_BATCH = 32

Model = Annotated[str | None, Parameter(help="It plays the student. Problems with worked steps need none.")]
Steps = Annotated[Path | None, Parameter(help="Records whose worked steps serve their translations in FILE.")]
Cases = Annotated[Path | None, Parameter(help="Metacognitive cases, whose likely errors join the library.")]
JudgeAim = Annotated[bool, Parameter(help="The model judges every hint's aim, and not only the unsure ones.")]


@app.command
def solve(
    file: Path,
    /,
    *,
    level: StudentLevel,
    model: Model = None,
    steps: Steps = None,
    coarse: bool = False,
    seed: int = 0,
    library: Library = None,
    cases: Cases = None,
    registry: Root = None,
) -> None:
    """Print a JSON line for each problem, with the student's first try as `reply`.

    Parameters
    ----------
    file
        Problem records, as `tutorloop data import` writes them.
    coarse
        Use the four classes of error alone.
    """
    from tutorloop.simulation.student.cases import read_problems, spread

    problems = read_problems(file, steps)
    engine = _engine(model, registry, library, cases, coarse=coarse)
    waiting = spread(problems, level, seed)
    with located(file):
        engine.require_able(waiting)
    with progress("solving", len(waiting)) as advance:
        for start in range(0, len(waiting), _BATCH):
            dialogues = engine.begin(waiting[start : start + _BATCH])
            for problem, dialogue in zip(problems[start:], dialogues, strict=False):
                line = {
                    "id": problem.id,
                    "reply": dialogue.turns[0].content if dialogue.turns else None,
                    "failure": dialogue.failure,
                    "error": dialogue.error and dialogue.error.model_dump(exclude={"sites"}),
                    "trace": dialogue.traces[0].model_dump() if dialogue.traces else None,
                }
                print(dumps(line, ensure_ascii=False), flush=True)
            advance(len(dialogues))


@app.command
def practice(
    file: Path | None = None,
    /,
    *,
    level: StudentLevel = "weak",
    problem: Count | None = None,
    model: Model = None,
    reward: Path | None = None,
    judge_aim: JudgeAim = False,
    steps: Steps = None,
    seed: int | None = None,
    library: Library = None,
    cases: Cases = None,
    registry: Root = None,
) -> None:
    """Tutor a student who has gone wrong. Ctrl-D ends, and shows the debrief.

    Parameters
    ----------
    file
        Problem records. The default is the example problems, in English and Chinese.
    problem
        Its number in the file, from 1. Without it, you choose from a list.
    reward
        The `reward` folder of a run. The debrief then has its view of each of your turns.
    seed
        The same one gives the same error.
    """
    from tutorloop.cli.student_views import choose, debrief_text
    from tutorloop.records.files import shipped
    from tutorloop.simulation.student import practice
    from tutorloop.simulation.student.cases import read_problems
    from tutorloop.simulation.student.working import is_worked

    problems, lines = read_problems(file or shipped("examples") / "problems.jsonl", steps), typed_lines()
    if file is None:  # Some examples are algebra, in which the rules can make no error.
        problems = [posed for posed in problems if model or is_worked(posed.problem)]
    if (chosen := choose(problems, problem, lines)) is None:
        return
    engine = _engine(model, registry, library, cases, judge_aim=judge_aim)
    scorer = practice.open_scorer(reward)
    dialogue = practice.begin(engine, chosen, level, seed)
    say("Write as the teacher. Ctrl-D ends.")
    print(f"{chosen.problem.question}\nStudent: {dialogue.turns[-1].content}", flush=True)
    for line in lines:
        try:
            practice.teach(engine, dialogue, line)
        except UserError as error:
            say(f"No reply: {error}")
            continue
        print(f"Student: {dialogue.turns[-1].content}", flush=True)
        if practice.is_finished(dialogue):
            break
    print(f"\n{debrief_text(practice.debrief(dialogue, scorer), chosen.language)}")


@app.command
def attend(
    path: str,
    /,
    *,
    tokens: Path,
    course: str | None = None,
    url: str = "http://127.0.0.1:8000",
    lessons: Count = 1,
    turns: Count = 4,
    library: Library = None,
    settings: Settings = None,
) -> None:
    """Have simulated students take lessons from a running tutor. The three levels take the accounts in turn.

    Parameters
    ----------
    path
        The course, as it was given to `tutorloop course add`.
    tokens
        What `tutorloop learners add` printed.
    course
        Its title, if it was given another.
    turns
        The most that a student takes in one dialogue.
    """
    from tutorloop.simulation.student.attending import Attendee, read_tokens, worked_problems
    from tutorloop.tutor.courses.reading import find_course, read_course
    from tutorloop.tutor.settings import load_settings

    read = read_course(find_course(path), load_settings(settings).domains, Counter())
    engine, worked = _engine(None, None, library, None), worked_problems(read)
    if stuck := len(read.tasks) - len(worked):
        say(f"Students will give up at the tasks with no worked steps: {stuck:,} of {len(read.tasks):,}")
    for (token, name), level in zip(read_tokens(tokens).items(), cycle(engine.settings.levels)):
        student = Attendee(url, token, level, engine, worked)
        for _ in range(lessons):
            say(f"{name} is taking a lesson")
            with located(name):
                print(name, level, student.take_lesson(course or read.title, turns), sep="\t", flush=True)


@app.command
def benchmark(
    file: Path,
    /,
    *,
    model: str,
    out: Path,
    teacher: str | None = None,
    judge: str | None = None,
    real: Path | None = None,
    level: Annotated[tuple[StudentLevel, ...], Parameter(show_default=False)] = ("weak", "average", "strong"),
    problems: Count = 100,
    turns: Count = 6,
    judge_aim: JudgeAim = False,
    steps: Steps = None,
    seed: int = 0,
    library: Library = None,
    registry: Root = None,
    json: AsJson = False,
) -> None:
    """Compare a plainly prompted student with the engine, on its coarse and its fine library.

    Parameters
    ----------
    file
        Problem records, such as GSM8K's or MGSM's.
    model
        It plays all three students.
    out
        The folder for the dialogues and the report. The same command resumes.
    teacher
        The Socratic teacher. The default is the students' model.
    judge
        It marks the four judged measures, if it passes its trial on --real.
    real
        Logs of real dialogues, such as MathDial's.
    level
        May be repeated. The default is all three.
    problems
        How many, from the start of the file.
    turns
        The teacher's, at most.
    """
    from tutorloop.cli.student_views import show_report
    from tutorloop.experiments.student.runs import Cast, compare_students
    from tutorloop.simulation.student.cases import read_problems, spread

    if (judge is None) != (real is None):
        raise UserError("give --judge and --real together: a judge is first tried on real dialogues")
    chosen = read_problems(file, steps, answered=True)[:problems]
    cases = [case for chosen_level in dict.fromkeys(level) for case in spread(chosen, chosen_level, seed)]
    cast = Cast(model, teacher or model, judge, registry)
    report = compare_students(cases, cast, out, real=real, turns=turns, judge_aim=judge_aim, library=library)
    print(report.model_dump_json()) if json else show_report(report)


def _engine(
    model: str | None,
    registry: str | None,
    library: Path | None,
    cases: Path | None,
    *,
    coarse: bool = False,
    judge_aim: bool = False,
) -> "Engine":
    from tutorloop.pipelines.models import open_client
    from tutorloop.simulation.student.engine import Engine
    from tutorloop.simulation.student.settings import load_student

    if model is None and (cases or judge_aim):
        raise UserError(f"{'--cases' if cases else '--judge-aim'} needs a model; give --model")
    settings = load_student(library, coarse=coarse, cases=cases)
    return Engine(settings, open_client(model, registry) if model else None, judge_aim)
