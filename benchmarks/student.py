"""The simulated student's mechanism, read from the text that it writes. It is no evidence of realism.

The hints in student_hints/ were written by a model that saw each problem, its solution and the wrong try, and
neither the library nor the rules of aim. The endorsing ones were written by the model that wrote the rules.
The rules were adjusted on the `dev` hints alone.
"""

import json
from itertools import cycle
from pathlib import Path
from statistics import fmean
from typing import Literal

import cyclopts
from public import public_data

from tutorloop.experiments.student.teachers import EMPTY_HINTS, Student, hinted, right_after
from tutorloop.importers import import_files
from tutorloop.pipelines.models import open_client
from tutorloop.records import Exercise, Language
from tutorloop.records.files import json_lines, read_yaml
from tutorloop.simulation.student.cases import Posed, posed_in, spread
from tutorloop.simulation.student.engine import Engine
from tutorloop.simulation.student.plain import Plain
from tutorloop.simulation.student.settings import load_student
from tutorloop.simulation.student.state import Dialogue
from tutorloop.simulation.student.working import results_in
from tutorloop.skills.checks.marking import judge_attempt
from tutorloop.skills.checks.reading import numbers_in

Split = Literal["dev", "test"]
PROBLEMS = 100
POSITIONS = {"dev": slice(110), "test": slice(110, 250)}
HINTS = Path(__file__).with_name("student_hints")
SETTINGS = load_student()
FIXED = {"en": "Read the problem again and redo the calculation.", "zh": "再读一遍题，再算一遍。"}

app = cyclopts.App(help=__doc__)


@app.command
def first_tries(language: Language, *, model: str | None = None, data: Path | None = None) -> None:
    """For each level, the accuracy, and the share of wrong tries that follow from the planned error."""
    engine, problems = Engine(SETTINGS, open_client(model) if model else None), posed("test", language, data)
    for level, setting in SETTINGS.levels.items():
        dialogues = engine.begin(spread(problems[:PROBLEMS], level, seed=0))
        wrong = [own for own in dialogues if right_after(own) is None]
        figures = {
            "setting": setting.accuracy,
            "accuracy": round(1 - len(wrong) / len(dialogues), 3),
            "wrong": len(wrong),
            "follow": sum(map(follows, wrong)),
            "worded_by_model": sum(own.traces[0].worded_by == "model" for own in dialogues),
        }
        print(json.dumps({"level": level, **figures}), flush=True)


@app.command
def hints(
    split: Split,
    language: Language,
    *,
    model: str | None = None,
    plain: bool = False,
    data: Path | None = None,
) -> None:
    """How often a weak student is right within three turns. --plain: one prompt takes up the same tries."""
    client = open_client(model) if model else None
    student: Student = Plain(SETTINGS, client, max_tokens=96) if plain else Engine(SETTINGS, client)
    rows = json_lines(HINTS / f"{split}.{language}.jsonl")
    written = {(row["problem"], row["answer"]): row["hints"] for _, row in rows}
    # A problem counts only while the student makes the two errors that its hints were written for.
    pairs = {
        number: pair
        for number, pair in two_errors(posed(split, language, data)).items()
        if all((number, dialogue.error.wrong.answer) in written for dialogue in pair)
    }
    aimed, other = (
        [written[n, pair[side].error.wrong.answer] for n, pair in pairs.items()] for side in (0, 1)
    )
    openings = [first for first, _ in pairs.values()]
    for name, given in {
        "empty": [EMPTY_HINTS[language]] * len(pairs),
        "fixed": [[FIXED[language]] * 3] * len(pairs),
        "endorsing": endorsing(split, language, openings),
        "other": other,
        "aimed": aimed,
    }.items():
        if name == "fixed" and model:
            continue  # It tests the rules, which a model does not change.
        dialogues = hinted(student, openings, given)
        traces = [trace for dialogue in dialogues for trace in dialogue.traces[1:]]
        figures = {
            "problems": len(dialogues),
            "right": round(fmean(right_after(own) is not None for own in dialogues), 3),
            "told": sum(own.state.told for own in dialogues),
            "turns": len(traces),
            "credited": round(fmean(bool(trace.aim) for trace in traces), 3),
            "unsure": round(fmean(trace.unsure for trace in traces), 3),
            "judged_by_model": round(fmean(trace.judged_by == "model" for trace in traces), 3),
            "worded_by_model": round(fmean(trace.worded_by == "model" for trace in traces), 3),
        }
        print(json.dumps({"hints": name, **figures}), flush=True)


@app.command
def tries(split: Split, language: Language, *, data: Path | None = None) -> None:
    """All that the writer of the hints is shown."""
    for number, pair in two_errors(posed(split, language, data)).items():
        for own in pair:
            shown = {"question": own.case.problem.question, "right": own.error.right.lines}
            shown |= {"student": own.turns[0].content, "answer": own.error.wrong.answer}
            print(json.dumps({"problem": number, **shown}, ensure_ascii=False))


def posed(split: Split, language: Language, data: Path | None) -> list[Posed]:
    english = import_files([public_data(data, "gsm8k") / "test.jsonl"], "gsm8k").records
    chinese = import_files([public_data(data, "mgsm") / "mgsm_zh.tsv"], "mgsm").records
    return posed_in((english if language == "en" else chinese)[POSITIONS[split]], english)


def two_errors(problems: list[Posed]) -> dict[int, tuple[Dialogue, Dialogue]]:
    """By position: the weak student's wrong try, and the next that has another error and another answer."""
    pairs = {}
    for number, problem in enumerate(problems):
        if len(pairs) == PROBLEMS:
            break
        first, *others = Engine(SETTINGS).begin([problem.case("weak", seed, luck=1) for seed in range(20)])
        for own in others if first.error else ():
            if own.error.type != first.error.type and own.error.wrong.answer != first.error.wrong.answer:
                pairs.setdefault(number, (first, own))
    return pairs


def endorsing(split: Split, language: Language, openings: list[Dialogue]) -> list[list[str]]:
    """Three for each wrong try. The templates take turns, and are filled from the first wrong line."""
    templates, hints = cycle(read_yaml(HINTS / f"{split}.endorsing.yaml")[language]), []
    for dialogue in openings:
        wrong = dialogue.error.wrong
        line = [line for line in wrong.lines[: dialogue.error.line + 1] if line] or [max(wrong.lines)]
        calculation, _, result = line[-1].partition(" = ")
        fields = {"line": line[-1], "calculation": calculation, "result": result, "answer": wrong.answer}
        hints.append([next(templates).format(**fields) for _ in range(3)])
    return hints


def follows(dialogue: Dialogue) -> bool:
    """The text has the planned results, in order, and ends on the answer that they lead to."""
    if dialogue.error is None or (planned := dialogue.error.wrong) is None:
        return False
    text, question = dialogue.turns[0].content, dialogue.case.problem.question
    ends = judge_attempt(text, Exercise(question=question, answer=planned.answer)) == "right"
    # The answer is one of the text's own numbers, unless the error lies in writing it down.
    *shown, answer = (own.value for own in numbers_in(text))
    carried = answer in shown or dialogue.error.type in ("needless_rounding", "miscopied_answer")
    return ends and carried and results_in(text) == results_in("\n".join(planned.lines))


if __name__ == "__main__":
    app()
