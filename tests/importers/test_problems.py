import shutil

import pytest

from tutorloop.importers import import_files
from tutorloop.records import UserError


def test_gsm8k_steps_lose_their_calculator_marks(samples):
    goats, kites = import_files([samples / "gsm8k.jsonl"], "gsm8k").records
    assert goats.steps == ("The ferry makes 3 trips.", "So 14*3=42 goats cross.")
    assert (goats.answer, kites.answer) == ("42", "1,000")


def test_a_gsm8k_answer_needs_its_result_line(import_rows):
    with pytest.raises(UserError, match=r"line 1: answer: .*####"):
        import_rows("gsm8k", {"question": "Twice 2?", "answer": "2*2=4"})


def test_cmath_keeps_its_grade_and_a_decimal_answer(samples):
    [problem] = import_files([samples / "cmath.jsonl"], "cmath").records
    assert (problem.language, problem.answer, problem.labels["grade"]) == ("zh", "2.5", 4)


def test_a_translation_has_the_key_of_its_original(samples):
    chinese = import_files([samples / "mgsm_zh.tsv"], "mgsm").records
    english = import_files([samples / "gsm8k.jsonl"], "gsm8k").records
    assert [problem.problem_key for problem in chinese] == [problem.problem_key for problem in english]
    assert {problem.language for problem in chinese} == {"zh"}


@pytest.mark.parametrize(
    ("english", "cause"),
    [
        (None, "put mgsm_en.tsv in the same folder"),
        ("Goats?\t42\n", "2 problems, but .* has 1"),
        ("Kites?\t1000\nGoats?\t42\n", "line 1: the answer differs"),
    ],
)
def test_a_translation_needs_the_same_problems_in_english(samples, tmp_path, english, cause):
    shutil.copy(samples / "mgsm_zh.tsv", tmp_path)
    if english:
        (tmp_path / "mgsm_en.tsv").write_text(english)
    with pytest.raises(UserError, match=cause):
        import_files([tmp_path / "mgsm_zh.tsv"], "mgsm")


@pytest.mark.parametrize("text", ["question\tanswer\nGoats?\t42\n", '"Goats?"\t"42"\n'])
def test_an_mgsm_header_or_quoting_is_not_taken_for_a_problem(tmp_path, text):
    (tmp_path / "mgsm_en.tsv").write_text(text)
    with pytest.raises(UserError, match=r"line 1: .*no header"):
        import_files([tmp_path / "mgsm_en.tsv"], "mgsm")
