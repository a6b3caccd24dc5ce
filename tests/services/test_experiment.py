import json

from tests.services.school import School
from tests.tutor.scripted import Scripted, endpoint


def test_two_teachers_score_the_chain_experiment_blind(argilla, tutorloop, tmp_path):
    school = School(argilla)
    teachers = {school.account("strict"): 0, school.account("kind"): 1}
    with endpoint(Scripted(Objectives={"objectives": ["careful aims"]})) as model:
        command = ["experiment", "chains", "--model", f"{model.url}#scripted", "--out", tmp_path / "out"]
        command += ["--turns", 1, "--argilla", "--workspace", school.name, "--json"]
        code, out, err = tutorloop(*command)
        assert code == 0, err
        assert json.loads(out)["lesson_plan"]["p"] is None

        for teacher, bonus in teachers.items():
            for stored in school.queues():
                answers = []
                for record in teacher.visible(stored):
                    shown = json.dumps([record["fields"], record["metadata"]])
                    assert not any(word in shown for word in ("chains", "simple", "scripted"))
                    mark = bonus + (4 if "careful aims" in shown else 2)
                    answers.append((record, {"overall": "3", "form_choice": "3", "lesson_plan": str(mark)}))
                teacher.answer(answers)
        result = json.loads(tutorloop(*command)[1])
    assert result["lesson_plan"]["scored"] == {"chains": 10, "simple": 10}
    assert result["lesson_plan"]["means"] == {"chains": 4.5, "simple": 2.5}
    assert result["lesson_plan"]["p"] < 0.001 < result["dialogue"]["p"]
