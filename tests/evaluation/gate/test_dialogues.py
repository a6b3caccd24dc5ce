from tests.simulation.pupils import AIMED, gone_wrong, only
from tests.tutor.scripted import Scripted
from tutorloop.evaluation.gate.dialogues import Students, dialogue_checks, hold_dialogues
from tutorloop.evaluation.gate.settings import ExamSettings, Margins


def test_a_tutor_who_tells_the_answer_fails_the_exam_against_one_who_hints(tmp_path):
    openings = [gone_wrong(level=level, seed=n)[1] for n in range(12) for level in ("weak", "strong")]
    for number, opening in enumerate(openings):
        opening.case = opening.case.model_copy(update={"problem_key": str(number // 2)})
    students = Students(openings, only(), ExamSettings())
    hinting, telling = (
        hold_dialogues(lambda reply=reply: Scripted(reply=reply), students, tmp_path, reply)
        for reply in (AIMED["en"], "The answer is 36.")
    )
    assert {(held.gain, held.leaked, held.turns) for held in telling} == {(False, True, 4)}
    assert sum(held.gain for held in hinting) > 15
    for sides, outcome in (((telling, hinting), "fail"), ((hinting, telling), "pass")):
        assert [check.status for check in dialogue_checks(*sides, Margins())] == [outcome] * 5
