"""`tutorloop classroom`."""

from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter

from tutorloop.cli.options import AsJson, Count, Root
from tutorloop.experiments.classroom.labeller.settings import LabellerSettings
from tutorloop.records.files import write_text
from tutorloop.records.progress import say

if TYPE_CHECKING:
    from tutorloop.experiments.classroom.experiment import Experiment

app = App(
    name="classroom",
    help="The simulated classroom, and talk moves.",
    default_parameter=Parameter(negative=()),
)

Lessons = Annotated[Path, Parameter(help="A TalkMoves lesson or a folder of them, or Log records.")]
Lesson = Annotated[str, Parameter(help="A lesson's settings: a file, fractions-en or fractions-zh.")]
Teacher = Annotated[str, Parameter(help="It plays the teacher, and the students unless they have their own.")]
StudentModel = Annotated[str | None, Parameter(help="It plays the students.")]
Out = Annotated[Path, Parameter(help="The folder to fill. The same command resumes.")]
Labeller = Annotated[Path | None, Parameter(help="It reads the report's moves from the text.")]
Habits = Annotated[Path | None, Parameter(help="A file from `classroom fit-habits`.")]
Configs = Annotated[
    Path | None, Parameter(help="A copy of configs, with your classroom and student folders.")
]


@app.command
def train_labeller(
    lessons: Lessons,
    /,
    *,
    out: Path,
    settings: Annotated[LabellerSettings | None, Parameter(name="*")] = None,
) -> None:
    """Tune a classifier of talk moves on the lessons outside the test split."""
    from tutorloop.experiments.classroom import runs
    from tutorloop.experiments.classroom.labeller import folder

    manifest = folder.train_labeller(runs.read_lessons(lessons), settings or LabellerSettings(), out)
    scores = "".join(f"; dev macro-F1 {score:.3f} for {speaker}s" for speaker, score in manifest.dev.items())
    print(f"{out}: {manifest.examples:,} utterances in {manifest.minutes:g} minutes{scores}")


@app.command
def label(model_dir: Path, file: Lessons, /, *, split: Literal["train", "dev", "test"] | None = None) -> None:
    """Print a JSON line for each utterance, with its role, text and move.

    Parameters
    ----------
    split
        Only the lessons of this split.
    """
    from tutorloop.experiments.classroom.labeller.accuracy import macro_f1
    from tutorloop.experiments.classroom.labeller.classifier import MoveLabeller
    from tutorloop.experiments.classroom.runs import read_lessons

    lessons = [lesson for lesson in read_lessons(file) if split in (None, lesson.split)]
    found = MoveLabeller.load(model_dir, {lesson.language for lesson in lessons})[0].label(
        [lesson.turns for lesson in lessons]
    )
    for lesson, moves in zip(lessons, found, strict=True):
        for turn, (role, move) in zip(lesson.turns, moves, strict=True):
            print(dumps({"role": role, "text": turn.content, "move": move}, ensure_ascii=False))
    for speaker, score in macro_f1(lessons, found).items():
        say(f"Macro-F1 for {speaker}s, against the file's own tags: {score:.3f}")


@app.command
def fit_habits(lessons: Lessons, /, *, out: Path) -> None:
    """Count which move follows which, for each band of grades, outside the test split."""
    from tutorloop.experiments.classroom.runs import read_lessons
    from tutorloop.simulation.classroom import habits

    write_text(out, (fitted := habits.fit_habits(read_lessons(lessons))).model_dump_json())
    print(f"{out}: {', '.join(fitted.bands)}")


@app.command
def simulate(
    settings: Lesson,
    /,
    *,
    model: Teacher,
    out: Out,
    seed: int = 0,
    seeds: Count = 1,
    compare: bool = False,
    students: int | None = None,
    student_model: StudentModel = None,
    labeller: Labeller = None,
    habits: Habits = None,
    configs: Configs = None,
    registry: Root = None,
    json: AsJson = False,
) -> None:
    """Simulate a lesson, and write its Log and a report.

    Parameters
    ----------
    seeds
        How many to run, from --seed on. Five or more give intervals.
    compare
        Also run it with no intervention, and without cycles, states and the network in turn.
    students
        In place of the settings' number.
    """
    from tutorloop.experiments.classroom import runs
    from tutorloop.experiments.classroom.experiment import AS_SET, conditions_of
    from tutorloop.simulation.classroom.settings import load_lesson, load_library

    lesson = load_lesson(settings, library := load_library(configs, habits), students=students)
    conditions = conditions_of(lesson) if compare else {AS_SET: lesson}
    cast = runs.Cast(model, student_model or model, registry)
    experiment, tokens = runs.simulate(conditions, range(seed, seed + seeds), library, cast, labeller, out)
    if json:
        figures = {
            name: condition.model_dump(include={"figures", "differences"})
            for name, condition in experiment.conditions.items()
        }
        print(dumps({"conditions": figures, "tokens_per_step": tokens}))
    else:
        print(*_lines(experiment), f"Model tokens for each step: {tokens:,}", out / "report.html", sep="\n")


@app.command
def benchmark(
    data: Lessons,
    /,
    *,
    model: Teacher,
    labeller: Path,
    out: Out,
    lessons: Count | None = None,
    utterances: Count = 150,
    split: Literal["dev", "test"] = "test",
    seed: int = 0,
    no_frames: bool = False,
    student_model: StudentModel = None,
    configs: Configs = None,
    registry: Root = None,
    json: AsJson = False,
) -> None:
    """Simulate held-out real lessons, and compare their talk moves with the real ones.

    Parameters
    ----------
    labeller
        The --out of `classroom train-labeller`.
    lessons
        The most to simulate.
    utterances
        In each simulated lesson.
    no_frames
        Give the model only each move's instruction.
    """
    from tutorloop.evaluation.intervals import show
    from tutorloop.experiments.classroom import runs
    from tutorloop.simulation.classroom.settings import load_library

    cast = runs.Cast(model, student_model or model, registry)
    result = runs.benchmark(
        data,
        labeller,
        load_library(configs),
        cast,
        out,
        split=split,
        lessons=lessons,
        utterances=utterances,
        seed=seed,
        frames=not no_frames,
    )
    if json:
        print(result.model_dump_json())
        return
    for title, figures in (
        {f"{len(result.lessons)} lessons": result.figures}
        | {f"band {b}": measures for b, measures in result.bands.items()}
    ).items():
        print(title.ljust(28), *(arm.ljust(24) for arm in next(iter(figures.values()))))
        for measure, arms in figures.items():
            print(measure.ljust(28), *(show(figure, 3).ljust(24) for figure in arms.values()))
        print()
    for measure, lead in result.lead.items():
        print(f"Classroom less round robin, {measure}: {show(lead, 3, signed=True)}")
    print(f"Heard as planned: {result.as_planned:.0%}. Failed utterances: {result.failures}")


def _lines(experiment: "Experiment") -> list[str]:
    from tutorloop.evaluation.intervals import show

    return [
        f"{name}: {measure} {show(figure, 3)}"
        for name, condition in experiment.conditions.items()
        for measure, figure in condition.figures.items()
    ]
