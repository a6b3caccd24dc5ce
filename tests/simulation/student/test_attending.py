from collections import Counter

import pytest

from tutorloop.records import UserError
from tutorloop.simulation.student.attending import read_tokens, worked_problems
from tutorloop.tutor.courses.reading import read_course


@pytest.mark.parametrize("form", ["{0}\t{1}\n", 'Class 7B\r\n\r\n"{0}","{1}",\r\n', "{1};{0}"])
def test_tokens_are_found_however_the_file_was_saved(tutorloop, tmp_path, form):
    name, token = tutorloop("learners", "add", "王示例 2")[1].strip().split("\t")
    (path := tmp_path / "tokens.csv").write_text(form.format(name, token), "utf-8-sig")
    assert read_tokens(path) == {token: name}
    path.write_text(name, "utf-8")
    with pytest.raises(UserError, match="no token"):
        read_tokens(path)


def test_students_work_the_problems_of_a_bank_that_have_steps(tmp_path):
    bank = tmp_path / "题库.csv"
    bank.write_text("题目,答案,步骤\n每盒6个，7盒有几个？,42,6 × 7 = 42\n3个5是多少？,15,\n", "utf-8")
    (posed,) = worked_problems(read_course(bank, (), Counter()))
    assert (posed.problem.answer, posed.language) == ("42", "zh")
