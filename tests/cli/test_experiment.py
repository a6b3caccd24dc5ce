import json

import pytest

from tests.tutor.scripted import Scripted, endpoint
from tutorloop.experiments.chains.scoring import _key, compare
from tutorloop.experiments.chains.trials import Trial
from tutorloop.records import LessonDesign, LessonPlan, Log

PLAN = LessonPlan(
    form="inquiry",
    objectives=["a"],
    design=LessonDesign(teaching_mode="inquiry", path=["b"], means=["c"], assessment="d"),
)


def test_the_rank_sum_test_matches_a_value_worked_out_by_hand():
    marks = {"chains": [(5, 5), (4, 5), (4, 4)], "simple": [(3, 4), (2, 2), (1, 1)]}
    trials, scores = [Trial(arm="simple", log=None)], {}
    for arm, pairs in marks.items():
        for pair in pairs:
            log = Log(turns=[{"role": "tutor", "content": str(pair)}], lesson_plan=PLAN)
            trials.append(Trial(arm=arm, log=log))
            scores[_key(log)] = [{"dialogue": mark, "form_choice": 3} for mark in pair]
    found = compare(trials, scores)
    # One of the 20 ways to split six lessons is this uneven, in each direction.
    assert (found["dialogue"].u, found["dialogue"].p) == (9, pytest.approx(0.1))
    assert found["dialogue"].means == pytest.approx({"chains": 4.5, "simple": 13 / 6})
    assert (found["form_choice"].p, found["lesson_plan"].text()) == (1, "not scored yet")


@pytest.mark.parametrize("course", ["example-en", "example-zh"])
def test_ten_tasks_are_taught_both_ways_and_judged_blind(tutorloop, tmp_path, course):
    teacher = Scripted(Objectives={"objectives": ["careful aims"]})
    judge = Scripted(Marks=lambda call: {"lesson_plan": 5 if "careful aims" in call.prompt else 2})
    with endpoint(teacher) as teaching, endpoint(judge, ["judge"]) as judging:
        command = [
            "experiment",
            "chains",
            "--model",
            f"{teaching.url}#scripted",
            "--judge",
            f"{judging.url}#judge",
        ]
        command += ["--out", tmp_path / "out", "--course", course, "--json", "--turns"]
        code, out, err = tutorloop(*command, 1)
        assert code == 0, err
        calls = len(teacher.calls)
        assert (tutorloop(*command, 1)[1], len(teacher.calls)) == (out, calls)
        assert "choose another --out" in tutorloop(*command, 2)[2]
    result = json.loads(out)
    assert (result["scored_by"], result["lesson_plan"]["scored"]) == (
        "the model judge",
        {"chains": 10, "simple": 10},
    )
    assert result["lesson_plan"]["p"] < 0.001 < result["dialogue"]["p"]
    assert [len(teacher.asked(name)) for name in ("route_domain", "WholePlan")] == [10, 10]
    blind = (tmp_path / "out/lessons.jsonl").read_text("utf-8") + "".join(call.prompt for call in judge.calls)
    assert not any(word in blind for word in ("chains", "simple", "acting_as", "analysis"))
