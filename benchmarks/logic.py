"""The logic component's rates, by its rules alone: on written cases, and on public data."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import cyclopts
from checks import diagnosis
from public import public_data

from tutorloop.importers import import_files
from tutorloop.records import Exercise, Log, Ranking, ReplyInput
from tutorloop.skills.checks import check_reply, mark_answer
from tutorloop.tutor.courses.reading import read_course

CASES = Path(__file__).with_name("checks")
Row = tuple[str, int, int]


def main(data_dir: Path | None = None, /, *, cases_only: bool = False) -> None:
    """Print each rate, with its count and its total.

    Parameters
    ----------
    data_dir
        Laid out by `tutorloop data download`, with TAL-SCQ5K's files in tal-scq5k/.
    cases_only
        Leave out the public data.
    """
    for path in sorted(CASES.glob("*.jsonl")):
        _show(path.name, _cases(path))
    if not cases_only:
        data = public_data(data_dir, "gsm8k").parent
        _show("Teachers' turns flagged", _teachers(data))
        _show("MRBench V2 replies flagged as leaks", _mrbench(data))
        _show("Published answers", _answers(data))
        _show("Stepverify", diagnosis.rows(data))


def _show(title: str, rows: Iterator[Row] | list[Row]) -> None:
    print(title)
    for label, count, total in rows:
        print(f"  {label:<58}{count:>6} of {total:<7}{count / total:>7.1%}", flush=True)


def _cases(path: Path) -> Iterator[Row]:
    counts: Counter[tuple[str, bool, bool | None]] = Counter()
    for case in map(json.loads, path.read_text("utf-8").splitlines()):
        check, text = case["check"], case["text"]
        problem = Exercise(question=case["question"], answer=case["key"]) if "key" in case else None
        given = ReplyInput(problem=problem)
        found = mark_answer(text, problem) if check == "mark" else check_reply(text, given)[check]
        counts[check, case["expected"], found] += 1

    def row(label: str, check: str, expected: tuple[bool, ...], found: bool | None) -> Row:
        total = sum(count for key, count in counts.items() if key[0] == check and key[1] in expected)
        return label, sum(counts[check, value, found] for value in expected), total

    yield row("Right answers marked wrong", "mark", (True,), False)
    yield row("Wrong answers marked right", "mark", (False,), True)
    yield row("Answers left undecided", "mark", (True, False), None)
    yield row("Leaks caught", "leak", (True,), True)
    yield row("Fair hints flagged", "leak", (False,), True)
    yield row("False statements caught", "false_arithmetic", (True,), True)
    yield row("Sound statements flagged", "false_arithmetic", (False,), True)


def teachers_turns(data: Path, name: str) -> Iterator[tuple[str, ReplyInput]]:
    pattern = {"mathdial": "*.jsonl", "bridge": "*.json", "talkmoves": "**/*.xlsx"}[name]
    for log in import_files(sorted((data / name).glob(pattern)), name).records:
        for place, turn in enumerate(log.turns if isinstance(log, Log) else ()):
            if turn.role == "tutor":
                earlier = log.turns[max(place - 40, 0) : place]
                yield turn.content, ReplyInput(problem=log.problem, turns=earlier)


def _teachers(data: Path) -> Iterator[Row]:
    for name in ("mathdial", "bridge", "talkmoves"):
        found = [check_reply(text, given) for text, given in teachers_turns(data, name)]
        for check in ("false_arithmetic", "leak"):
            if checked := [faults[check] for faults in found if faults[check] is not None]:
                yield f"{name}: {check}", sum(checked), len(checked)


def _mrbench(data: Path) -> Iterator[Row]:
    found: dict[str, list[bool]] = {"reveals_correct": [], "yes": [], "reveals_wrong": []}
    for ranking in import_files([data / "mrbench" / "MRBench_V2.json"], "mrbench").records:
        assert isinstance(ranking, Ranking)
        for candidate, ratings in zip(ranking.candidates, ranking.judgements[0].ratings, strict=True):
            if (leak := check_reply(str(candidate.output), ranking.input)["leak"]) is not None:
                found[ratings["withholds_answer"]].append(leak)
    labels = ("Reveals the correct answer", "Withholds the answer", "Reveals a wrong answer")
    return ((label, sum(flags), len(flags)) for label, flags in zip(labels, found.values(), strict=True))


def _answers(data: Path) -> Iterator[Row]:
    problems = import_files([data / "gsm8k" / "test.jsonl"], "gsm8k").records
    marks = Counter(
        mark_answer("\n".join(problem.steps), Exercise(question=problem.question, answer=problem.answer))
        for problem in problems
    )
    yield "GSM8K's test solutions, with no final line, marked wrong", marks[False], marks.total()
    yield "The same, left undecided", marks[None], marks.total()

    tasks = read_course(next((data / "tal-scq5k").glob("*.jsonl")), (), Counter()).tasks
    keys = [mark_answer(task.answer, task.problem) is True for task in tasks]
    others = [mark_answer(x, task.problem) is False for task in tasks for x in "ABCDE" if x != task.answer]
    yield "TAL-SCQ5K's keys marked right", sum(keys), len(keys)
    yield "Its other letters, A to E, marked wrong", sum(others), len(others)


if __name__ == "__main__":
    cyclopts.run(main)
