import io
import json
import re
import shutil

import pytest

from tests import tiny
from tests.project import sets
from tests.simulation.pupils import AIMED, QUESTIONS, STEPS, only
from tests.training.toys import log
from tests.tutor.scripted import Scripted, endpoint
from tutorloop.records import Log, Problem
from tutorloop.records.files import shipped, write_records


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for language, steps in (("en", STEPS), ("zh", ())):
        own = {"language": language, "steps": steps, "answer": "36", "problem_key": "pens"}
        write_records(
            tmp_path / language, [Problem(question=QUESTIONS[language] + "!" * n, **own) for n in range(10)]
        )
    library = shutil.copytree(shipped("configs") / "student", tmp_path / "library")
    one = only().model_dump(mode="json")["errors"]
    (library / "errors.yaml").write_text(json.dumps({"fine": one, "coarse": one}))


def test_solve_prints_a_first_try_for_each_problem_with_a_real_model_or_none(files, base, tutorloop):
    code, out, _ = tutorloop("student", "solve", "en", "--level", "weak", "--model", base)
    lines = [json.loads(line) for line in out.splitlines()]
    assert (code, len(lines), sum(line["error"] is None for line in lines)) == (0, 10, 3)
    assert all(line["error"]["wrong"]["answer"] in line["reply"] for line in lines if line["error"])
    assert tutorloop("student", "solve", "en", "--level", "weak")[1] == out

    code, out, err = tutorloop("student", "solve", "zh", "--level", "strong")
    assert (code, out, "10 of 10 problems lack worked steps" in err) == (2, "", True)
    out = tutorloop("student", "solve", "zh", "--level", "strong", "--steps", "en")[1]
    assert ["答案是" in json.loads(line)["reply"] for line in out.splitlines()] == [True] * 10


def test_practice_ends_in_a_debrief_with_the_reward_models_view(files, finished, tutorloop, monkeypatch):
    typed = ["eleven", "2", "Are you sure?", "x" * 3000, *[AIMED["en"]] * 5]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(typed)))
    code, out, err = tutorloop(
        "student", "practice", "en", "--library", "library", "--reward", finished / "run/reward"
    )
    talk, _, debrief = out.partition("The hidden error: ")
    assert (code, "limit is 2000" in err, "Adds where" in talk) == (0, True, False)
    assert "✗ 63 + 27 = 90; ✓ 63 - 27 = 36" in debrief
    assert "You found it: In your turn 2" in debrief
    assert debrief.count("Reward model: ") == debrief.count("Understanding: ") == talk.count("Student: ") - 1


def test_practice_needs_no_file_and_no_model(tutorloop, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    code, out, _ = tutorloop("student", "practice", "--problem", 2)
    assert (code, "You found it: Not in this dialogue" in out) == (0, True)


def counting(number):
    return Log(
        turns=[{"role": ("student", "tutor")[n % 2], "content": f"<{n}> of {number}"} for n in range(8)]
    )


def in_order(call):
    numbers = re.findall(r"<(\d)>", call.prompt)
    return {"coherence": 9 if numbers == sorted(numbers) else 2, "role_fit": 7}


@pytest.mark.parametrize(("marks", "fit"), [(in_order, True), ({"coherence": 8}, False)])
def test_the_benchmark_compares_three_students_and_an_unfit_judge_gives_no_marks(
    files, tutorloop, tmp_path, marks, fit
):
    def yielding(call):
        return "It is 36." if "Teacher:" in call.prompt else "6 + 8 = 14. It is 14."

    write_records(tmp_path / "real", [counting(number) for number in range(12)])
    model = Scripted(
        reply=yielding, Socratic={"question": AIMED["en"], "student_understands": False}, Marks=marks
    )
    with endpoint(model) as server:
        options = ["--model", server.url, "--judge", server.url, "--real", "real", "--library", "library"]
        command = ["student", "benchmark", "en", *options, "--level", "weak", "--turns", 3, "--out", "out"]
        report, calls = json.loads(tutorloop(*command, "--json")[1]), len(model.asked("reply"))
        shown = tutorloop(*command)[1]  # The first has finished, so the endpoint is asked again.
    assert (len(model.asked("reply")), report["judge_is_fit"], "UNFIT" in shown) == (2 * calls, fit, not fit)
    plain, coarse, fine = (
        {name: own and own["value"] for name, own in row["measures"].items()} for row in report["rows"]
    )
    assert [own["right_after_empty_hints"] for own in (plain, coarse, fine)] == [1, 0, 0]
    assert (plain["first_try_accuracy"], plain["turns_to_understanding"], plain["errors_thinker"]) == (
        0,
        1,
        None,
    )
    assert (fine["first_try_accuracy"], fine["errors_thinker"]) == pytest.approx((0.3, 0.7))
    assert (plain["wrong_calculations"], fine["wrong_calculations"]) == pytest.approx((1, 7 / 30))
    assert fine["turns_to_understanding"] >= 2
    assert fine.get("role_fit") == (7 if fit else None)


def test_a_judge_is_not_used_untried(files, tutorloop, tmp_path):
    command = ["student", "benchmark", "en", "--model", "absent", "--out", "out", "--judge", "absent"]
    assert "--real" in tutorloop(*command)[2]
    write_records(tmp_path / "real", [log(1)])
    assert "at least 10 real dialogues" in tutorloop(*command, "--real", "real")[2]


def test_a_recipe_spars_with_students_and_its_gate_examines_on_them(project, base, tutorloop):
    other = tiny.save(project / "other", initializer_range=0.2)
    values = [
        "data.problems={files: [problems.jsonl]}",
        *("ppo.sources=[problems]", "ppo.rollouts=1", "ppo.student={turns: 2}"),
        "evaluation.sources=[logs, problems]",
        f"judge={{sources: [rankings], frozen: true, negatives: 0, backbone: {other}}}",
        "judge.probes={on_failure: warn, dialogues: 2}",
        "gate={planning_problems: 0, difficult_tokens: 2, students: {turns: 2, max_new_tokens: 4}}",
    ]
    assert tutorloop("run", "recipe.yaml", "--out", "run", *sets(*values))[0] == 0
    checks = {
        own["name"]: own for own in json.loads((project / "run/gate/verdict.json").read_bytes())["checks"]
    }
    assert {"students.gain", "students.gain.weak", "students.leak", "students.turns"} <= set(checks)
    assert checks["students.turns"]["candidate"]["value"] == 2
