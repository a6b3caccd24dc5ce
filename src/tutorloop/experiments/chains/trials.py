"""Teaching each task twice, to a learner whom the same model plays."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Literal, get_args

from tutorloop.records import (
    LearnerProfile,
    LessonDesign,
    LessonPlan,
    Log,
    ReplyInput,
    Source,
    Strict,
    Turn,
    UserError,
)
from tutorloop.records.base import digest
from tutorloop.records.errors import located
from tutorloop.records.files import write_text
from tutorloop.records.progress import progress
from tutorloop.records.teaching import Form
from tutorloop.skills.asking import NoAnswerError
from tutorloop.skills.client import Client
from tutorloop.skills.skill import reply
from tutorloop.skills.untrained import Prompt, Untrained
from tutorloop.tutor.courses.course import CourseTask
from tutorloop.tutor.courses.retrieval import Library
from tutorloop.tutor.lesson import Lesson, Standing
from tutorloop.tutor.loops import inner, middle, outer
from tutorloop.tutor.loops.room import Room
from tutorloop.tutor.loops.skills import Brief, Objectives
from tutorloop.tutor.settings import TutorSettings

Arm = Literal["chains", "simple"]

TASKS = 10
PACKAGE = "tutorloop.experiments.chains"

_AT_ONCE = 10


class WholePlan(Objectives):
    form: Form
    design: LessonDesign


class Trial(Strict):
    arm: Arm
    log: Log | None
    """It holds nothing that shows its arm. None where the model gave no usable plan or first turn."""
    cut_short: bool = False


_plan_at_once = Untrained(Prompt[Brief](PACKAGE, "teacher", "plan_at_once"), WholePlan, 3072)
_play_learner = Untrained(Prompt[Brief](PACKAGE, "learner", "play_learner"), str, 512)


def run_trials(
    out: Path,
    model: tuple[str, str],
    open_client: Callable[[], Client],
    library: Library,
    settings: TutorSettings,
    turns: int,
) -> list[Trial]:
    """`model` is its name and a digest of its address. `turns` is the learner's. Trials in `out` are kept."""
    _claim(
        out,
        {
            "model": model,
            "turns": turns,
            "course": digest(library.course, settings.teaching, settings.domains),
        },
    )
    places = {
        out / "trials" / f"{number}-{arm}.json": (task, arm)
        for (number, task), arm in product(enumerate(_tasks(library), 1), get_args(Arm))
    }
    if missing := [path for path in places if not path.exists()]:
        client = open_client()

        def run(path: Path) -> None:
            task, arm = places[path]
            lesson = Lesson(language=library.course.language, before=Standing(), profile=LearnerProfile())
            room = Room(lesson, library, settings, client, model[0])
            outer.deliver(room, task.model_copy(update={"domain": None}))  # The router is on trial too.
            write_text(path, _trial(arm, room, turns).model_dump_json(indent=2))

        with progress("lessons", len(missing)) as advance, ThreadPoolExecutor(_AT_ONCE) as pool:
            for _ in pool.map(run, missing):
                advance(1)
    return [_stored(path) for path in places]


def _claim(out: Path, setup: dict[str, object]) -> None:
    path, text = out / "setup.json", json.dumps(setup, indent=2)
    if path.exists() and path.read_text("utf-8") != text:
        raise UserError(
            f"{out} holds an experiment with another model, course or settings; choose another --out"
        )
    write_text(path, text)


def _stored(path: Path) -> Trial:
    with located(path):
        return Trial.model_validate_json(path.read_bytes())


def _tasks(library: Library) -> list[CourseTask]:
    """Spread evenly over the domains."""
    seen: Counter[str | None] = Counter()

    def place_in_domain(task: CourseTask) -> int:
        seen[task.domain] += 1
        return seen[task.domain]

    return sorted(library.course.tasks, key=place_in_domain)[:TASKS]


def _trial(arm: Arm, room: Room, turns: int) -> Trial:
    plan, said, cut_short = None, [], True
    with suppress(NoAnswerError):
        for plan, so_far in (_by_chains if arm == "chains" else _by_one_prompt)(room, turns):  # noqa: B007
            said = [Turn(role=turn.role, content=turn.content) for turn in so_far]
        cut_short = False
    if plan is None:
        return Trial(arm=arm, log=None)
    bare = LessonPlan(form=plan.form, objectives=plan.objectives, design=plan.design)
    log = Log(**room.situation(profile=None), lesson_plan=bare, turns=said, source=Source(name="experiment"))
    return Trial(arm=arm, log=log, cut_short=cut_short)


def _by_chains(room: Room, turns: int) -> Iterator[tuple[LessonPlan, list[Turn]]]:
    """Yields after each of the tutor's turns."""
    lesson = room.lesson
    middle.plan(room)
    inner.prepare(room)
    for number in range(turns + 1):
        if number:
            inner.hear(lesson, _learner_says(room, lesson.dialogue.turns))
        inner.speak(room)
        yield lesson.round.plan, lesson.dialogue.turns
        if lesson.dialogue.ending:
            return


def _by_one_prompt(room: Room, turns: int) -> Iterator[tuple[LessonPlan, list[Turn]]]:
    """With the task's own reading, and no analysis, retrieval, router or checker."""
    reading = _reading(room)
    plan = LessonPlan(**dict(room.ask(_plan_at_once, room.brief("middle", profile=None, passages=reading))))
    said: list[Turn] = []
    for number in range(turns + 1):
        if number:
            said.append(Turn(role="student", content=_learner_says(room, said)))
        given = ReplyInput(**room.situation(profile=None), turns=said, passages=reading)
        said.append(Turn(role="tutor", content=room.ask(reply, given)))
        yield plan, said


def _learner_says(room: Room, turns: list[Turn]) -> str:
    return room.ask(_play_learner, room.brief("inner", profile=None, turns=turns, passages=_reading(room)))


def _reading(room: Room) -> list[str]:
    return [passage.text for passage in room.library.course.reading_of(room.lesson.chosen)]
