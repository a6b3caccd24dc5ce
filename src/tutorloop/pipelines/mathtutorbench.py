"""Any models on MathTutorBench: they answer, the answers are marked, and the figures are saved."""

import gc
import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import PositiveInt, TypeAdapter

from tutorloop.evaluation.mathtutorbench import TaskName
from tutorloop.evaluation.mathtutorbench.items import Item, read_items
from tutorloop.evaluation.mathtutorbench.marking import Mark
from tutorloop.evaluation.mathtutorbench.results import Marks, Results, TaskResult, figures_of, parts_of
from tutorloop.evaluation.mathtutorbench.reward_model import HUB_NAME
from tutorloop.evaluation.mathtutorbench.tasks import MAX_NEW_TOKENS, TASKS
from tutorloop.evaluation.resuming import in_pieces
from tutorloop.pipelines.benchmark_judge import BenchmarkJudge, benchmark_judge
from tutorloop.pipelines.contestants import Contestant, contestants_of
from tutorloop.pipelines.folder import RunFolder
from tutorloop.pipelines.outside import Trial, judge_trial
from tutorloop.pipelines.sessions import any_endpoint, endpoint_session
from tutorloop.records import UserError
from tutorloop.records.base import digest
from tutorloop.records.errors import located
from tutorloop.records.files import write_text
from tutorloop.skills.client import Completion, Request

_COMPLETIONS = TypeAdapter(list[Completion | None])
_WINS = TypeAdapter(list[float | None])

Answers = Mapping[str, Sequence[Completion]]
"""By model, one for each item."""


@dataclass(frozen=True)
class BenchmarkRun:
    """What the user asked for."""

    models: Sequence[str]
    """The first is the baseline."""
    data: Path
    """The folder that `data download` filled."""
    tasks: Sequence[TaskName] = ()
    """With none, all nine are run."""
    limit: int | None = None
    judge: str | None = None
    rubrics: Path | None = None
    registry: str | None = None
    overrides: Sequence[str] = ()
    reuse_answers: bool = False
    """Whether endpoints' answers from a finished benchmark are used again."""

    @property
    def download(self) -> str:
        return f"`tutorloop data download mathtutorbench --out {shlex.quote(str(self.data))}`"


def run_benchmark(asked: BenchmarkRun, out: Path) -> Results:
    """Bad input is refused before any model answers. Work in `out` that no endpoint did is used again."""
    max_tokens = _max_tokens(asked.overrides)
    chosen = {name: task for name, task in TASKS.items() if name in (asked.tasks or TASKS)}
    items = {
        name: read_items(path, task.items_of)[: asked.limit]
        for name, task in chosen.items()
        if (path := asked.data / task.file).is_file()
    }
    if not items:
        files = ", ".join(dict.fromkeys(task.file for task in chosen.values()))
        raise UserError(f"--data {asked.data}: no task can run without {files}; run {asked.download}")
    models = contestants_of(asked.models, asked.registry)
    with located("--judge"):
        judge = benchmark_judge(asked.judge, asked.rubrics, asked.registry, models) if asked.judge else None
    lineages = {model.name: model.problems_trained_on() for model in models}
    known = [problems for problems in lineages.values() if problems is not None]
    trained_on = frozenset[str]().union(*known) if known else None

    folder, lines = out / "mathtutorbench", list[dict[str, Any]]()
    tasks = {name: TaskResult(metric=task.metric, status="not_run") for name, task in chosen.items()}
    named = [*asked.models, asked.judge]
    with RunFolder(folder).locked(), endpoint_session(folder, named, asked.reuse_answers) as session:
        *answered, judged = (session if any_endpoint([name]) else folder / "saved" for name in named)
        completions = {}
        is_judged = any(not TASKS[name].mark for name in items)
        trial = judge_trial(asked.judge if is_judged else None, asked.registry)
        for model, saved in zip(models, answered, strict=True):
            completions[model.name] = _complete(model, items, max_tokens, saved / model.identity, trial)
            gc.collect()  # One model is in memory at a time.
        for name, given in items.items():
            by_model = {model: by_task[name] for model, by_task in completions.items()}
            kept, answers = _answered_by_all(given, by_model)
            marks = {model: _mark(name, kept, own, judge, judged) for model, own in answers.items()}
            tasks[name] = _result(name, kept, answers, marks, judge, trained_on, len(given) - len(kept))
            lines += _lines(name, kept, answers, marks)
        lineage_known = {model: problems is not None for model, problems in lineages.items()}
        results = Results(
            models=list(lineages),
            judge=judge.name if judge else None,
            lineage_known=lineage_known,
            tasks=tasks,
            notes=list(_notes(asked, max_tokens, tasks, judge, lineage_known)),
            answers=(folder / "answers.jsonl").resolve(),
        )
        write_text(results.answers, "".join(f"{json.dumps(line, ensure_ascii=False)}\n" for line in lines))
        write_text(folder / "results.json", results.model_dump_json(indent=2))
    return results


def _max_tokens(overrides: Sequence[str]) -> int:
    tokens = MAX_NEW_TOKENS
    for override in overrides:
        key, _, value = override.partition("=")
        with located(f"--set {override}"):
            if key != "evaluation.max_new_tokens":
                raise UserError("the benchmark fixes every setting but evaluation.max_new_tokens")
            tokens = TypeAdapter(PositiveInt).validate_python(value)
    return tokens


def _complete(
    model: Contestant,
    items: Mapping[TaskName, Sequence[Item]],
    max_tokens: int,
    saved: Path,
    trial: Trial,
) -> dict[TaskName, list[Completion | None]]:
    """None where the model cannot read the prompt. Decoding is greedy, so a repeated prompt is asked once."""
    client = cache(model.open)

    def work(piece: Sequence[Request]) -> list[Completion | None]:
        trial()
        fitting = {place: request for place, request in enumerate(piece) if model.reads(request.messages)}
        answers = dict(zip(fitting, client().complete(list(fitting.values())), strict=True))
        return [answers.get(place) for place in range(len(piece))]

    completions = {}
    for name, given in items.items():
        requests = [Request(TASKS[name].prompt(item), max_tokens, temperature=0, seed=0) for item in given]
        distinct = {digest(request): request for request in requests}
        done = in_pieces(work, list(distinct.values()), _COMPLETIONS, saved, f"{model.name}: {name}")
        by_request = dict(zip(distinct, done, strict=True))
        completions[name] = [by_request[digest(request)] for request in requests]
    return completions


def _answered_by_all(
    items: Sequence[Item], completions: Mapping[str, Sequence[Completion | None]]
) -> tuple[list[Item], Answers]:
    places = [place for place in range(len(items)) if all(own[place] for own in completions.values())]
    answers = {model: [one for place in places if (one := own[place])] for model, own in completions.items()}
    return [items[place] for place in places], answers


def _mark(
    name: TaskName,
    items: Sequence[Item],
    answers: Sequence[Completion],
    judge: BenchmarkJudge | None,
    saved: Path,
) -> list[Mark | None]:
    """An empty reply loses to the teacher's, whatever the judge would make of it."""
    task = TASKS[name]
    replies = [(item, task.answer_in(answer.text)) for item, answer in zip(items, answers, strict=True)]
    if task.mark:
        return [task.mark(text, item) for item, text in replies]
    if judge is None:
        return [None] * len(replies)
    spoken = [(item, text) for item, text in replies if text]
    won = in_pieces(judge.wins, spoken, _WINS, saved / judge.identity, f"judge: {name}")
    marks = iter(None if share is None else Mark(share) for share in won)
    return [next(marks) if text else Mark(0, parsed=False) for _, text in replies]


def _result(
    name: TaskName,
    items: Sequence[Item],
    answers: Answers,
    marks: Marks,
    judge: BenchmarkJudge | None,
    trained_on: frozenset[str] | None,
    too_long: int,
) -> TaskResult:
    task, parts = TASKS[name], parts_of(items, trained_on)
    by_protocol = task.mark or (judge and judge.is_benchmarks_own)
    return TaskResult(
        metric=task.metric,
        status="scored" if by_protocol else "not_comparable" if judge else "unjudged",
        items={part: len(places) for part, places in parts.items()},
        figures={part: figures_of(items, marks, places) for part, places in parts.items()},
        too_long=too_long,
        unparsable={
            model: sum(
                not (mark.parsed if mark else task.answer_in(answer.text))
                for mark, answer in zip(marks[model], own, strict=True)
            )
            for model, own in answers.items()
        },
        cut_off={model: sum(not answer.finished for answer in own) for model, own in answers.items()},
        unjudged={model: own.count(None) for model, own in marks.items()},
    )


def _lines(name: TaskName, items: Sequence[Item], answers: Answers, marks: Marks) -> Iterator[dict[str, Any]]:
    for place, item in enumerate(items):
        shared = {"task": name, "problem": item.problem, "prompt": TASKS[name].prompt(item)}
        for model, own in answers.items():
            mark = marks[model][place]
            yield shared | {"model": model, "text": own[place].text, "mark": mark._asdict() if mark else None}


def _notes(
    asked: BenchmarkRun,
    max_tokens: int,
    tasks: Mapping[TaskName, TaskResult],
    judge: BenchmarkJudge | None,
    lineage_known: Mapping[str, bool],
) -> Iterator[str]:
    def having(status: str) -> str:
        return ", ".join(name for name, task in tasks.items() if task.status == status)

    yield (
        "The data and metrics are MathTutorBench's, but the prompts, the one for its reward model included, "
        "are in tutorloop's words. Wording moves scores, so published figures are only a rough guide: "
        "compare models by running them here."
    )
    if asked.limit:
        yield f"--limit kept at most {asked.limit} of each task's items, so this is not the whole benchmark."
    if max_tokens != MAX_NEW_TOKENS:
        yield f"Answers had at most {max_tokens} tokens, where the benchmark allows {MAX_NEW_TOKENS}."
    if names := having("not_run"):
        yield f"Not run, for lack of data: {names}. Get it with {asked.download}."
    if names := having("unjudged"):
        option = " with --reuse-answers" if any_endpoint(asked.models) else ""
        yield f"Unjudged: {names}. The replies are kept; add --judge {HUB_NAME} or another judge{option}."
    if judge and having("not_comparable"):
        yield (
            f"The judge is {judge.name}, not the benchmark's reward model, so the win rates are not "
            "comparable with published ones."
        )
    elif judge and judge.is_benchmarks_own:
        yield f"The judge is the benchmark's reward model, {judge.name}."
    if any(task.unparsable and max(task.unparsable.values()) for task in tasks.values()):
        yield (
            "An unparsable answer scores 0, except that the protocol reads one as 'wrong' in "
            "solution_correctness, and as 'no mistake' in mistake_location."
        )
    if names := ", ".join(model for model, known in lineage_known.items() if known):
        yield (
            f"'Trained on' means by tutorloop, in the lineage of {names}. "
            "What a base model had read before that is unknown."
        )
    if names := ", ".join(model for model, known in lineage_known.items() if not known):
        yield f"It is unknown which of these problems were in the training of {names}."
